"""File to table to profile. Importing this package loads neither pandas nor pyarrow."""

from .describing import Outline, outline
from .editing import accept_fixes, init_dictionary, remember
from .errors import DataError
from .fixes import Fix, propose_fixes
from .loading import load
from .options import ReadOptions
from .places import Place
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
    "Table",
    "accept_fixes",
    "init_dictionary",
    "load",
    "outline",
    "propose_fixes",
    "remember",
]
