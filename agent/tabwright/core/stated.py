"""This module finds what the files themselves state about an answer: its units and its totals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tabwright.records.solution import Solution, StatedTotal, StatedUnit
from tabwright.values.compare import numbers_in
from tabwright_datasets import Dataset, Table
from tabwright_sandbox.protocol.execution import cells_name

ROWS_COMPARED, MOST_TOTALS = 200, 12


def with_stated(solution: Solution, used: dict[str, list[str]], dataset: Dataset) -> Solution:
    """`used` has the columns that the answer read of each table."""
    units: dict[str, dict[str, None]] = {}
    totals: list[StatedTotal] = []
    for table in dataset.tables:
        layout, columns = table.layout, used.get(table.name, ())
        for name in filter(layout.units.__contains__, columns):
            units.setdefault(layout.units[name], {})[name] = None
        if layout.unit and cells_name(table.name) in used:
            units.setdefault(layout.unit, {})[table.name] = None
        if columns and layout.stated_totals and solution.value:
            numbers = set(numbers_in(solution.value.preview(ROWS_COMPARED)))
            totals += _added_up(table, columns, numbers)
    return replace(
        solution,
        units=tuple(StatedUnit(unit, tuple(names)) for unit, names in units.items()),
        stated_totals=tuple(sorted(totals, key=lambda total: total.agrees)[:MOST_TOTALS]),
    )


def _added_up(table: Table, columns: Sequence[str], numbers: set[float]) -> Iterator[StatedTotal]:
    """However the code got there, a number that equals the sum of a total's parts is that sum."""
    layout = table.layout
    for total, added_up in zip(layout.stated_totals, layout.added_up, strict=True):
        column, stated, address, _, _ = total
        is_given = any(math.isclose(n, added_up, rel_tol=1e-9, abs_tol=0.005) for n in numbers)
        if column in columns and added_up and is_given:
            place = f"{layout.sheet}!{address}" if layout.sheet else address
            yield StatedTotal(column, place, stated, added_up)
