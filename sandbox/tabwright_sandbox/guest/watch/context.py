"""What checks know besides the operation in hand."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .graph import Op, Site


class Context:
    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = tables
        self.source = ""
        self._first: dict[Site | None, int] = {}

    def first_time(self, op: Op) -> bool:
        """Whether this is the first pass to ask, of a loop that may make many."""
        return self._first.setdefault(op.site, op.order) == op.order

    def loaded(self, op: Op, column: Any = None) -> Any:
        """The column as it was loaded, from the operation's own table or one joined to it."""
        column = op.column if column is None else column
        for name in (op.table or "", *self.tables):
            if name in self.tables and column in self.tables[name].columns:
                found = self.tables[name][column]
                return found if isinstance(found, pd.Series) else None
        return None
