"""This module decides what each column is good for, judged from its profile."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from tabwright_common.roles import name_suggests

from ..table import Column, Table

MAX_CATEGORIES = 50
# Periods, each with the longest span in days that it suits.
PERIODS = (("min", 0.125), ("h", 3), ("D", 92), ("W", 240), ("M", 6 * 366), ("Q", 15 * 366))


@dataclass(frozen=True, slots=True)
class Roles:
    """Each list has its most telling column first."""

    measures: list[Column]
    categories: list[Column]
    times: list[Column]
    texts: list[Column]

    @classmethod
    def of(cls, table: Table) -> Self:
        roles = cls([], [], [], [])
        for column in table.columns:
            if column.distinct is not None and column.distinct < 2:
                continue
            filled = table.rows - column.missing
            repeats = column.distinct is not None and column.distinct <= 0.7 * filled
            if column.type == "date" or is_year(column):
                roles.times.append(column)
            elif column.type == "number" and not _is_label(column, table):
                roles.measures.append(column)
            elif column.type != "other" and repeats:
                roles.categories.append(column)
            elif column.type == "text" and not name_suggests("identifier", column.name):
                roles.texts.append(column)
        roles.measures.sort(
            key=lambda c: (not name_suggests("amount", c.name), not is_additive(c), _few(c))
        )
        roles.categories.sort(key=lambda c: (not is_group(c), name_suggests("identifier", c.name)))
        roles.times.sort(key=lambda c: (c.type != "date", c.missing > table.rows / 5))
        return roles


def is_additive(column: Column) -> bool:
    return (
        name_suggests("amount", column.name) or name_suggests("count", column.name)
    ) and not name_suggests("rate", column.name)


def is_group(column: Column) -> bool:
    return (column.distinct or 0) <= MAX_CATEGORIES


def is_year(column: Column) -> bool:
    low, high = column.minimum, column.maximum
    is_number = isinstance(low, int | float) and isinstance(high, int | float)
    return is_number and name_suggests("year", column.name) and 1000 <= low <= high <= 2200  # type: ignore[operator]


def period_of(column: Column) -> str:
    """Choose a period fine enough to show a shape, and no finer than the dates themselves."""
    try:
        low, high = (datetime.fromisoformat(str(end)) for end in (column.minimum, column.maximum))
    except ValueError:
        return "Y"
    days = (high - low).total_seconds() / 86_400
    gap = days / max((column.distinct or 2) - 1, 1)
    lengths = {"min": 1 / 1440, "h": 1 / 24, "D": 1, "W": 7, "M": 31, "Q": 92}
    suitable = (name for name, most in PERIODS if days <= most and gap <= 1.5 * lengths[name])
    return "M" if column.sentinels else next(suitable, "Y")


def _few(column: Column) -> bool:
    return (column.distinct or 0) < 10


def _is_label(column: Column, table: Table) -> bool:
    """Tell whether a number names something, so that its mean says nothing."""
    low, high = column.minimum, column.maximum
    if name_suggests("identifier", column.name) or name_suggests("calendar", column.name):
        return True
    if isinstance(low, int | float) and isinstance(high, int | float):
        size = max(abs(low), abs(high))
        # No histogram can part these: long codes, or one value with rounding noise.
        if size > 1e150 or high - low < 1e-12 * size:
            return True
    if not (isinstance(low, int) and isinstance(high, int)) or is_additive(column):
        return False
    is_serial = column.unique and table.rows > 4 and high - low < 1.2 * table.rows
    return is_serial or ((low, high) == (0, 1) and table.rows > 4)
