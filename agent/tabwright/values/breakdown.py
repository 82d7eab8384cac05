"""This module reads a value as measures by labels, which is what a sentence about it speaks of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tabwright.values.compare import is_number, is_table
from tabwright.values.format import YEARS, format_value
from tabwright.values.spellings import as_moment
from tabwright_common.roles import name_suggests
from tabwright_datasets.reading.words import is_total_label

ROWS_READ = 10_000
_YEAR_OR_QUARTER = re.compile(r"(?:FY ?)?(\d{4})(?:年|[- ]?Q([1-4])|[- ]?H([12]))?", re.I)
Moment = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Breakdown:
    labels: list[tuple[str, ...]]
    """These name each row. A row of totals is left out."""
    measures: dict[str, list[float | None]]

    @property
    def moments(self) -> list[Moment] | None:
        """Give each row's period, if the rows are periods."""
        found = [moment_of(label[0]) if len(label) == 1 else None for label in self.labels]
        return list(filter(None, found)) if found and all(found) else None

    @property
    def period_columns(self) -> list[str]:
        """These measures are headed by periods. The earliest comes first."""
        dated = {name: moment for name in self.measures if (moment := moment_of(name))}
        return sorted(dated, key=dated.__getitem__) if len(dated) > 1 else []


def moment_of(label: str) -> Moment | None:
    if match := _YEAR_OR_QUARTER.fullmatch(label.strip()):
        month = 3 * int(match[2] or 0) + 6 * int(match[3] or 0)
        return (int(match[1]), month, 0) if int(match[1]) in YEARS else None
    moment = as_moment(label) if len(label) < 30 else None
    return (moment.year, moment.month, moment.day) if moment else None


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
    labels, measures = [], {}
    for place, (name, *cells) in enumerate(zip(names, *rows, strict=True)):
        filled = [cell for cell in cells if cell is not None]
        is_key = any(name_suggests(role, name) for role in ("identifier", "year", "calendar"))
        is_key |= not place and all(type(cell) is int for cell in filled)
        if filled and all(map(is_number, filled)) and not (is_key and len(names) > 1):
            measures[name] = cells
        elif not any(isinstance(cell, bool) for cell in filled) or not place:
            labels.append(list(map(format_value, cells)))
    return Breakdown(list(zip(*labels, strict=True)), measures) if labels and measures else None
