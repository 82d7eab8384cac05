"""This package turns files into profiled tables. Importing it loads no pandas or pyarrow."""

from .catalog.places import Place
from .describing import Outline, outline
from .dictionary.editing import accept_fixes, init_dictionary, remember
from .dictionary.fixes import Fix, propose_fixes
from .errors import DataError
from .loading import load
from .options import ReadOptions
from .readers import Reader
from .table import Column, Dataset, Dictionary, Join, Note, Table

__all__ = [
    "Column",
    "DataError",
    "Dataset",
    "Dictionary",
    "Fix",
    "Join",
    "Note",
    "Outline",
    "Place",
    "ReadOptions",
    "Reader",
    "Table",
    "accept_fixes",
    "init_dictionary",
    "load",
    "outline",
    "propose_fixes",
    "remember",
]
