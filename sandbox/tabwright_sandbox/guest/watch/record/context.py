"""This module defines what checks know besides the operation in hand."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tabwright_common.spelling import bare_name

from .graph import Op, Site


class CheckContext:
    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = tables
        self.source = ""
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
