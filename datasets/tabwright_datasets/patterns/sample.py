"""This module holds the rows that are searched, and reads columns as the steps' code will."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..profile.shapes import CLOCK_TEXT, EPOCH_UNITS
from ..table import Column, Table
from .records import BANDS, Figure, Lookup, Split, Timeline

MOST_ROWS = 200_000


class Sample:
    """It has all the rows of a table but its totals, or of a large one a seeded sample."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._arrow = _mapped(table)
        rows = np.delete(np.arange(len(self._arrow)), list(table.layout.total_rows))
        self.share = min(MOST_ROWS / max(len(rows), 1), 1)
        if self.share < 1:
            rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
        self._rows = rows
        self._cells: dict[str, Any] = {}
        self._groups: dict[Split, Any] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def cells(self, column: Column) -> Any:
        """Give a column without its likely codes for missing."""
        if column.name not in self._cells:
            cells = self._arrow[column.name].take(self._rows).to_pandas()
            if column.type == "number":
                cells = cells.astype("float64").replace([np.inf, -np.inf], np.nan)
            if column.type != "date":
                cells = cells.mask(cells.isin([code for code, _ in column.sentinels]))
            self._cells[column.name] = cells
        return self._cells[column.name]

    def values(self, figure: Figure) -> Any:
        """Give each row's part in a figure."""
        if figure.column is None:
            return pd.Series(np.ones(len(self)))
        cells = self.cells(figure.column)
        if figure.statistic == "rate":
            return 100 * cells.dropna().eq(figure.event).astype("float64").reindex(cells.index)
        return cells

    def groups(self, split: Split) -> Any:
        """Give the number of each row's group, in the groups' order, or -1 if it has none."""
        if split not in self._groups:
            keys = self._looked_up(split.column, split.lookup)
            if split.by == "band":
                keys = np.ceil(BANDS * keys.rank(pct=True))
            elif split.by == "hour" and split.column.type == "text":
                keys = keys.str.extract(CLOCK_TEXT, expand=False).astype("float64")
            elif split.by == "hour":
                keys = keys // 100 % 24
            self._groups[split] = pd.factorize(keys, sort=split.is_ordered)[0]
        return self._groups[split]

    def _looked_up(self, column: Column, lookup: Lookup | None) -> Any:
        if lookup is None:
            return self.cells(column)
        key = lookup.join.right_column
        known = _mapped(lookup.table).select([key, column.name]).to_pandas().dropna().set_index(key)
        keys = self._arrow[lookup.join.left_column].take(self._rows).to_pandas()
        cells = keys.map(known[column.name])
        return cells.mask(cells.isin([code for code, _ in column.sentinels]))

    def times(self, timeline: Timeline) -> Any:
        cells = self.cells(timeline.column)
        if timeline.format in EPOCH_UNITS:
            unit: Any = timeline.format
            return pd.to_datetime(cells, unit=unit)
        if timeline.format:
            cells = 100 * cells + self.cells(timeline.month) if timeline.month else cells
            texts = cells.round().astype("Int64").astype("str")
            return pd.to_datetime(texts, format=timeline.format, errors="coerce")
        times = pd.to_datetime(cells).dt.tz_localize(None)
        codes = pd.to_datetime([str(code) for code, _ in timeline.column.sentinels])
        return times.mask(times.isin(codes))


def _mapped(table: Table) -> Any:
    return pa.ipc.open_file(pa.memory_map(str(table.profiled_path))).read_all()


@dataclass(frozen=True, slots=True)
class Subject:
    """This is a column that the table's owner may want explained."""

    figure: Figure
    """It is the typical value: a mean, a median or a rate."""
    weight: float
    """It is 1 for the column that matters most."""
    adds_up: bool = False
    is_running: bool = False
    """It only ever grows, as a running total does."""
    runs_within: Split | None = None
    """Each of these groups has a running total of its own."""

    @property
    def name(self) -> str:
        return self.figure.column.name if self.figure.column else ""

    @property
    def total(self) -> Figure:
        """This is its total if that means something, and else its typical value."""
        return Figure("sum", self.figure.column) if self.adds_up else self.figure
