"""This module sets DuckDB up in a kernel, once its code or one of its tables calls for it.

DuckDB starts threads, which do not survive a fork, so only a kernel ever connects. DataFrames need
no setting up: DuckDB finds them among the variables of the frame that calls it.
"""

import ast
import contextlib
import functools
import io
import os
import resource
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from tabwright_common.parquet import parquet_scan
from tabwright_common.sql import quoted

from ..protocol.limits import MIB

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# DuckDB's limit covers its operators, but not its readers' buffers or the frames made of results.
_SHARE_OF_FREE_MEMORY = 0.6
_LEAST_MEMORY_BYTES = 32 * MIB
_BYTES_PER_THREAD = 128 * MIB
_MAX_THREADS = 16
_QUIET = "SET enable_progress_bar = false"


@dataclass(frozen=True, slots=True)
class Room:
    """This is what a kernel's queries may use."""

    memory_bytes: int = 1 << 30
    resident_bytes: int = 0
    """This much is taken before the kernel starts, by the libraries and the tables."""
    spill_folder: str = ""
    spill_bytes: int = 0

    @property
    def query_bytes(self) -> int:
        free = self.memory_bytes - self.resident_bytes
        return max(int(free * _SHARE_OF_FREE_MEMORY), _LEAST_MEMORY_BYTES)


@dataclass(frozen=True, slots=True)
class ParquetFiles:
    """These are the files of a table that stays on disk: `path` itself, or those below it."""

    path: str
    files: tuple[str, ...]

    def scan(self) -> str:
        """Give the SQL that reads them."""
        return parquet_scan(self.path, self.files)


room = Room()
"""A kernel sets it before any code runs."""

on_disk: dict[str, "TableOnDisk"] = {}
"""These are the kernel's tables on disk by name, from the time that its first cell starts."""

_views: set[str] = set()


class TableOnDiskError(AttributeError, TypeError):
    """The code used a table on disk as if it were a DataFrame."""


class TableOnDisk:
    """This stands for a table that is too large for pandas. SQL reads it by any variable's name.

    Each one is also a DuckDB relation, which is how DuckDB comes to accept it.
    """

    __slots__ = ()
    _OFFERED = frozenset({"name", "path", "columns", "rows", "shape", "dtypes", "types", "head"})
    name: str
    path: str
    columns: list[str]
    rows: int
    _query: str

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, len(self.columns)

    def head(self, n: int = 5) -> Any:
        return connection().sql(f"{self._query} LIMIT {int(n)}").df()

    def __len__(self) -> int:
        return self.rows

    def __repr__(self) -> str:
        return f"<TableOnDisk {self.name}, with the columns {', '.join(self.columns)}>"

    __str__ = __repr__

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_") or name in TableOnDisk._OFFERED:
            return super().__getattribute__(name)
        raise AttributeError(name)

    def __getattr__(self, _: str) -> NoReturn:
        self._refuse()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TableOnDiskError(reduce_first(self.name))

    __getitem__ = __setitem__ = __delitem__ = __iter__ = __array__ = _refuse


def reduce_first(table: str) -> str:
    """Tell what to do instead of using pandas on a table on disk."""
    return (
        f"{table} is too large for pandas, and stays on disk. Filter, join and aggregate it in "
        f'SQL, and use pandas on the small result: duckdb.sql("SELECT ... FROM {table} '
        'GROUP BY ...").df()'
    )


@functools.cache
def connection() -> "DuckDBPyConnection":
    """Give the connection behind `duckdb.sql`. The first call imports DuckDB and opens it."""
    import duckdb

    memory, cores = room.query_bytes, len(os.sched_getaffinity(0))
    opened = duckdb.connect(
        config={
            "memory_limit": f"{memory}B",
            "threads": max(1, min(cores, _MAX_THREADS, memory // _BYTES_PER_THREAD)),
            "temp_directory": room.spill_folder,
            "max_temp_directory_size": f"{room.spill_bytes}B",
            # The system caches the files already, outside the memory limit.
            "enable_external_file_cache": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    # So that a query gives the same days wherever it is run again.
    opened.execute(f"SET GLOBAL TimeZone = 'UTC'; {_QUIET}")
    opened.execute("SET GLOBAL parquet_metadata_cache = true")
    # A spill file may be larger than any that the scratch folder may hold.
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    duckdb.set_default_connection(opened)

    _adapt(duckdb, opened)
    return opened


def in_code_frame(call: Callable[[], Any]) -> Any:
    """Call DuckDB as the code would. A view looks for its DataFrames in the calling frame."""
    return eval("_call()", vars(sys.modules["__main__"]), {"_call": call})


def _adapt(duckdb: Any, opened: "DuckDBPyConnection") -> None:
    # This is the query that `fetchone` was last called on, with its further rows.
    fetching: list[Any] = [None, None]

    def connect(*_: object, **__: object) -> "DuckDBPyConnection":
        """Every connection shares the one database, with its views and its limits."""
        return opened.cursor().execute(_QUIET)

    def fetchone(relation: Any) -> Any:
        """DuckDB 2 has dropped it, but it is how nearly every model takes a single value."""
        if relation is not fetching[0]:
            fetching[:] = relation, None
            return next(iter(in_code_frame(relation.limit(1).fetchall)), None)
        fetching[1] = fetching[1] or iter(in_code_frame(relation.fetchall)[1:])
        return next(fetching[1], None)

    def as_text(relation: Any) -> str:
        """What a model prints to look at the data should hide no column."""
        with contextlib.redirect_stdout(io.StringIO()) as text:
            in_code_frame(relation.show)
        return text.getvalue().removesuffix("\n")

    # Closing the default connection would let DuckDB open another, without limits.
    vars(duckdb).update(connect=connect, cursor=connect, close=lambda **_: None)
    relation = duckdb.DuckDBPyRelation
    relation.fetchone = fetchone
    relation.show = functools.partialmethod(relation.show, max_width=100_000, max_col_width=200)
    relation.__str__ = relation.__repr__ = as_text


def rest() -> None:
    """Give back the memory that queries have freed, which an idle kernel would keep."""
    if connection.cache_info().currsize:
        # Setting the limit is what makes DuckDB do so. It fails if the code has closed it.
        with contextlib.suppress(Exception), connection().cursor() as own:
            own.execute(f"SET memory_limit = '{room.query_bytes}B'")


def prepare(code: str, tree: ast.Module, namespace: dict[str, Any]) -> None:
    """Call before each cell. `ParquetFiles` among the variables become tables on disk."""
    waiting = {name: item for name, item in namespace.items() if type(item) is ParquetFiles}
    if not waiting and "duckdb" not in code:
        return
    import duckdb

    connection()
    namespace.setdefault("duckdb", duckdb)
    namespace.update(_open_tables(waiting))
    # A view would hide the variable, after `df = duckdb.sql(...).df()`.
    for name in _views & _bound_names(tree):
        connection().execute(f"DROP VIEW IF EXISTS {quoted(name)}")
        _views.remove(name)


def _open_tables(waiting: Mapping[str, ParquetFiles]) -> dict[str, TableOnDisk]:
    opened: dict[int, TableOnDisk] = {}
    for name, files in waiting.items():
        query = f"SELECT * FROM {files.scan()}"
        connection().execute(f"CREATE OR REPLACE VIEW {quoted(name)} AS {query}")
        _views.add(name)
        # `df` comes after the table that it is a second name of.
        if id(files) not in opened:
            relation: Any = connection().sql(query)
            facts = {"name": name, "path": files.path, "rows": len(relation), "_query": query}
            facts["__slots__"] = ()
            relation.__class__ = type("TableOnDisk", (TableOnDisk, type(relation)), facts)
            opened[id(files)] = on_disk[name] = relation
    return {name: opened[id(files)] for name, files in waiting.items()}


def _bound_names(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
    return names
