"""File to table to profile. Importing this package loads neither pandas nor pyarrow."""

from .errors import DataError
from .loading import load
from .options import ReadOptions
from .outlining import Outline, outline
from .table import Column, Dataset, Dictionary, Join, Note, Table

__all__ = [
    "Column",
    "DataError",
    "Dataset",
    "Dictionary",
    "Join",
    "Note",
    "Outline",
    "ReadOptions",
    "Table",
    "load",
    "outline",
]
