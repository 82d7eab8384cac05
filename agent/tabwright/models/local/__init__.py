"""This package runs an open model in this process, on llama.cpp."""

from tabwright.models.local.model import LocalModel

__all__ = ["LocalModel"]
