"""An open model that runs in this process, on llama.cpp."""

from tabwright.models.local.model import LocalModel

__all__ = ["LocalModel"]
