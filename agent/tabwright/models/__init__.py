"""Adapters for language models: hosted ones through their SDKs, Ollama, and one in-process."""

from tabwright.models.choice import open_model

__all__ = ["open_model"]
