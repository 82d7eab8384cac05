"""This module defines what checks know besides the operation in hand."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from tabwright_common.spelling import bare_name

from .disk import DiskTable
from .graph import Op, Site

KEPT_CELLS = 3_000_000
"""So much is held over a kernel's life, for a later cell to list an earlier step's rows."""


class Tables(Mapping[str, pd.DataFrame]):
    """These are the loaded tables. One that stays on disk is here with only its first rows."""

    def __init__(
        self, frames: Mapping[str, pd.DataFrame], on_disk: Mapping[str, DiskTable]
    ) -> None:
        self.in_memory, self.on_disk = frames, on_disk
        self._tables: dict[str, pd.DataFrame | DiskTable] = {**frames, **on_disk}

    def __getitem__(self, name: str) -> pd.DataFrame:
        table = self._tables[name]
        return table.head if isinstance(table, DiskTable) else table

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def rows(self) -> int:
        return sum(t.rows if isinstance(t, DiskTable) else len(t) for t in self._tables.values())


class CheckContext:
    def __init__(self, tables: Tables) -> None:
        self.tables, self.on_disk = tables, tables.on_disk
        self.table_ops: dict[str, Op] = {}
        self.source = ""
        self.cells: dict[int, str] = {}
        """It holds the code of each cell so far."""
        self.room: float = KEPT_CELLS
        self._first: dict[Site | None, int] = {}

    def first_time(self, op: Op) -> bool:
        """Tell whether this is the first pass to ask, of a loop that may make many."""
        return self._first.setdefault(op.site, op.order) == op.order

    def loaded(self, op: Op, column: Any = None) -> Any:
        """Give the column as it was loaded, from the operation's own table or one joined to it."""
        column = op.column if column is None else column
        own = [self.tables[op.table]] if op.table and op.table in self.tables else []
        for table in (*own, *self.tables.values()) if column is not None else ():
            same = (name for name in table.columns if bare_name(name) == bare_name(column))
            name = column if column in table.columns else next(same, None)
            if name is not None and isinstance(found := table[name], pd.Series):
                return found
        return None
