"""What checks know besides the operation in hand."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .graph import Op


class Context:
    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = tables
        self.source = ""

    def loaded(self, op: Op, column: Any = None) -> Any:
        """The column as it was loaded, from the operation's own table or one joined to it."""
        column = op.column if column is None else column
        for name in (op.table, *self.tables):
            if name in self.tables and column in self.tables[name].columns:
                found = self.tables[name][column]
                return found if isinstance(found, pd.Series) else None
        return None
