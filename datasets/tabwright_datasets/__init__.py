"""This package turns files into profiled tables. Importing it loads no pandas or pyarrow."""

from .catalog.places import Place as Place
from .dataset import Dataset as Dataset, Document as Document
from .describing import Outline as Outline, outline as outline, profiles as profiles
from .dictionary.editing import (
    accept_fixes as accept_fixes,
    init_dictionary as init_dictionary,
    remember as remember,
)
from .dictionary.fixes import Fix as Fix, propose_fixes as propose_fixes
from .errors import DataError as DataError
from .loading import load as load
from .options import ReadOptions as ReadOptions
from .placing import Room as Room
from .readers import Reader as Reader
from .table import (
    Column as Column,
    Dictionary as Dictionary,
    Join as Join,
    Note as Note,
    Table as Table,
)
