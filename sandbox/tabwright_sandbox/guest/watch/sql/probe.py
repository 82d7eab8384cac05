"""This module runs the watcher's own queries, beside the code's and within a time limit."""

import contextlib
import itertools
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import duckdb
import pandas as pd

from ...sql import connection
from ..record.disk import DiskTable

WHOLE = 250_000
"""Up to this many rows are checked in full."""
SAMPLE = 48_000
QUICK_SECONDS = 0.5
"""A query over more rows is run again in parts only if it took less than this."""
_EXACT_SECONDS = 2.0
_SHARE_IF_SLOW = 0.2
_LIMIT_SECONDS = 10.0


class TooCostly(Exception):
    """Following a query would take far longer than the query did."""


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Probe:
    """It has a cursor of its own, since the code may be midway through fetching on another."""

    def __init__(self, seconds: float, words: Collection[str] | None) -> None:
        """A sample holds only the columns among the `words`, or all if there are none."""
        self.is_quick = seconds < QUICK_SECONDS
        self.frames: dict[str, pd.DataFrame] = {}
        self._cursor, self._words = connection().cursor(), words
        self._spare = _EXACT_SECONDS if self.is_quick else seconds * _SHARE_IF_SLOW
        self._deadline = time.monotonic() + max(_LIMIT_SECONDS, seconds)
        self._numbers = itertools.count()

    def close(self) -> None:
        self._cursor.close()

    @contextlib.contextmanager
    def _within(self, seconds: float) -> Iterator[None]:
        if seconds <= 0:
            raise TooCostly
        timer = threading.Timer(seconds, self._cursor.interrupt)
        timer.start()
        try:
            yield
        except (duckdb.InterruptException, duckdb.OutOfMemoryException):
            raise TooCostly from None
        finally:
            timer.cancel()
            timer.join()

    def columns(self, query: str) -> list[str]:
        return list(self._cursor.sql(f"FROM ({query})").columns)

    def frame(self, query: str) -> pd.DataFrame:
        with self._within(self._deadline - time.monotonic()):
            frame: pd.DataFrame = self._cursor.sql(query).df()
        return frame

    def row(self, query: str) -> Sequence[Any]:
        with self._within(self._deadline - time.monotonic()):
            return self._cursor.sql(query).fetchall()[0]

    def count(self, tail: str) -> int:
        return int(self.row(f"SELECT count(*) FROM (SELECT 1 {tail})")[0])

    def count_if_cheap(self, tail: str) -> int | None:
        start = time.monotonic()
        try:
            with self._within(self._spare):
                query = f"SELECT count(*) FROM (SELECT 1 {tail})"
                return int(self._cursor.sql(query).fetchall()[0][0])
        except TooCostly:
            return None
        finally:
            self._spare -= time.monotonic() - start

    def name(self, frame: pd.DataFrame) -> str:
        """Give a name by which queries read a DataFrame, also those run later for `rows_of`."""
        name = self._register(frame)
        self.frames[name] = frame
        return name

    def _register(self, rows: Any) -> str:
        name = f"__rows_{next(self._numbers)}"
        self._cursor.register(name, rows)
        return name

    def keep(self, query: str) -> str:
        """Run a query once, and give one that reads its rows again."""
        name = f"__kept_{next(self._numbers)}"
        with self._within(self._deadline - time.monotonic()):
            self._cursor.execute(f"CREATE TEMP TABLE {name} AS {query}").fetchall()
        return f"FROM {name}"

    def narrowed(self, query: str, held: Collection[str] | None = None) -> str:
        """Give a select list with the query's columns, which is null where the code names none."""
        relation = self._cursor.sql(f"FROM ({query})")
        return ", ".join(
            f"CAST({quote(name) if self._is_read(name, held) else 'NULL'} AS {kind}) {quote(name)}"
            for name, kind in zip(relation.columns, relation.types, strict=True)
        )

    def _is_read(self, name: str, held: Collection[str] | None = None) -> bool:
        is_named = self._words is None or name.lower() in self._words
        return is_named and (held is None or name in held)

    def sample(self, data: pd.DataFrame | DiskTable, rows: int) -> str:
        """Give a query for about `SAMPLE` rows of a table, the same ones each time."""
        # An odd stride is less likely to fall in step with a pattern in the rows.
        stride = rows // SAMPLE + 1 | 1
        if isinstance(data, pd.DataFrame):
            return f"FROM {self._register(data.iloc[::stride].copy())}"
        whole = f"FROM {data.scan}"
        columns = self.columns(whole)
        read = [name for name in columns if self._is_read(name)] or columns[:1]
        if (spread := data.spread(read, SAMPLE)) is not None and spread.num_columns:
            return (
                f"SELECT {self.narrowed(whole, spread.column_names)} FROM {self._register(spread)}"
            )
        chosen = f"hash(file_index, file_row_number) % {stride} = 0"
        return self.keep(f"SELECT {self.narrowed(whole)} {whole} WHERE {chosen}")
