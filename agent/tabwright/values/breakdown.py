"""This module reads a value as measures by labels, which is what a sentence about it speaks of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from tabwright.values.compare import is_number, is_table
from tabwright.values.format import INFINITIES, YEARS, format_value
from tabwright_common.roles import name_suggests
from tabwright_datasets.reading.words import is_total_label
from tabwright_sandbox.guest.why.periods import Period, read_period

ROWS_READ = 10_000


@dataclass(frozen=True, slots=True)
class Breakdown:
    labels: list[tuple[str, ...]]
    """These name each row. A row of totals is left out."""
    measures: dict[str, list[float | None]]
    name: str = ""
    """This heads the labels."""

    @property
    def moments(self) -> list[Period] | None:
        """Give each row's period, if the rows are periods."""
        is_dated = re.search(r"(?i)^(index)?$|year|month|date|period|fy|[年月期]", self.name)
        if not is_dated and all(label[0].isdigit() for label in self.labels):
            return None  # Store 2001 is no year.
        found = [moment_of(label[0]) if len(label) == 1 else None for label in self.labels]
        return list(filter(None, found)) if found and all(found) else None

    @property
    def period_columns(self) -> list[str]:
        """These measures are headed by periods. The earliest comes first."""
        dated = {name: moment for name in self.measures if (moment := moment_of(name))}
        return sorted(dated, key=dated.__getitem__) if len(dated) > 1 else []

    def whole_periods(self, ends: date | None) -> list[int]:
        """Give the rows in the order of their periods, without one within which the data `ends`."""
        periods = self.moments or []
        # Months are often labelled by their first or last days.
        if all(1 in (p.start.day, p.end.day) and (p.end - p.start).days == 1 for p in periods):
            periods = [read_period(f"{period.start:%Y-%m}") or period for period in periods]
        rows = sorted(range(len(periods)), key=periods.__getitem__)
        return [row for row in rows if not (ends and periods[row].start < ends < periods[row].end)]


def moment_of(label: str) -> Period | None:
    period = read_period(label.removeprefix("FY")) if len(label) < 30 else None
    return period if period and period.start.year in YEARS else None


def breakdowns(form: Any, name: str = "") -> Iterator[Breakdown]:
    """Give one for each table and each record of numbers, however deep it stands in a value."""
    if is_table(form):
        if found := _of_table(form["columns"], form["rows"]):
            yield found
    elif isinstance(form, dict):
        numbers = [[key, item] for key, item in form.items() if is_number(item)]
        if len(numbers) > 1 and (found := _of_table(["", name], numbers)):
            yield found
        for key, item in form.items():
            yield from breakdowns(item, key)
    elif isinstance(form, list):
        for item in form:
            yield from breakdowns(item, name)


def _of_table(names: list[str], rows: list[list[Any]]) -> Breakdown | None:
    rows = [row for row in rows if not (row and is_total_label(str(row[0])))]
    labels, measures = {}, {}
    for place, (name, *cells) in enumerate(zip(names, *rows, strict=True)):
        cells = [None if cell in INFINITIES else cell for cell in cells]
        filled = [cell for cell in cells if cell is not None]
        is_key = any(name_suggests(role, name) for role in ("identifier", "year", "calendar"))
        is_key |= not place and all(type(cell) is int for cell in filled)
        if filled and all(map(is_number, filled)) and not (is_key and len(names) > 1):
            measures[name] = cells
        elif not any(isinstance(cell, bool) for cell in filled) or not place:
            labels[name] = list(map(format_value, cells))
    if not (labels and measures):
        return None
    return Breakdown(list(zip(*labels.values(), strict=True)), measures, next(iter(labels)))
