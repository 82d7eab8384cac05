"""This module decides what each column is good for, judged from its profile."""

import calendar
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from tabwright_common.roles import name_suggests

from ..table import CellValue, Column, Table
from . import shapes

MAX_CATEGORIES = 50
# Periods, each with its length and the longest span that it suits, in days.
PERIODS = {
    "min": (1 / 1440, 0.125),
    "h": (1 / 24, 3),
    "D": (1, 92),
    "W": (7, 240),
    "M": (31, 6 * 366),
    "Q": (92, 15 * 366),
}
MOST_WEEKS = 160
YES = frozenset({"1", "1.0", "true", "yes", "y", "ja", "oui", "sí", "si", "sim", "да", "是", "有"})
_PERIOD_IN_NAME = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-/年]\d\d?(?:-\d\d)?)?(?!\d)|(?<!\d)\d\d?(?=月)|\bq[1-4]\b"
    rf"|\b(?:{'|'.join(filter(None, (*calendar.month_name, *calendar.month_abbr)))})\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Roles:
    """Each list has its most telling column first."""

    measures: list[Column] = field(default_factory=list)
    categories: list[Column] = field(default_factory=list)
    times: list[Column] = field(default_factory=list)
    """These are dates and years."""
    texts: list[Column] = field(default_factory=list)
    clocks: list[Column] = field(default_factory=list)
    """These are times of day."""
    stamps: list[Column] = field(default_factory=list)
    """These are dates that are held as numbers, such as 20250131."""
    series: list[Column] = field(default_factory=list)
    """These measures are one figure with a column for each period, the earliest first."""
    positions: list[Column] = field(default_factory=list)
    """These numbers say when, as -600 or a day of the year do. They are never summed up."""

    @classmethod
    def of(cls, table: Table) -> Self:
        roles = cls()
        for column in table.columns:
            if column.distinct is None or column.distinct > 1:
                roles._list_for(column, table).append(column)
        roles.series.extend(_series_among(roles.measures))
        roles.measures.sort(key=lambda column: -roles.importance(column, table))
        roles.categories.sort(
            key=lambda c: (not is_group(c), name_suggests("identifier", c.name), c.type != "text")
        )
        roles.times.sort(key=lambda c: (c.type != "date", c.missing > table.rows / 5))
        # A time that is always there was planned. One with gaps is a result, and explains nothing.
        roles.clocks.sort(key=lambda column: column.missing)
        return roles

    def importance(self, column: Column, table: Table) -> float:
        """Guess how much the table's owner cares about a measure or a flag. About 1 is usual."""
        name, distinct = column.name, column.distinct or table.rows
        is_outcome = name_suggests("outcome", name)
        is_money = name_suggests("amount", name) or has_currency(column, table)
        score: float = 1 + max(
            2.6 * name_suggests("takings", name) * is_additive(column),
            2 * (is_outcome or (is_money and not name_suggests("rate", name))),
            1.2 * (name_suggests("level", name) or is_money),
            1 * (name_suggests("count", name) or name_suggests("tally", name)),
            0.6 * name_suggests("rate", name),
        )
        # What a table was made to show tends to stand last, or else first.
        score += 0.7 * (column is table.columns[-1]) + 0.6 * (column is table.columns[0])
        if column.type != "number" or distinct == 2:
            score += 3 * is_outcome + (column is table.columns[-1])
        elif distinct < min(10, table.rows / 3):
            score -= 0.4
        else:
            # Amounts vary in proportion to their size, and conditions vary around a level.
            variation = (column.std or 0) / abs(column.mean or 1)
            score += 0.3 * (distinct > min(100, table.rows / 2)) + 0.6 * min(variation, 1)
        if column in self.series:
            score = score + 1 if column is self.series[-1] else score / 3
        is_aside = name_suggests("circumstance", name) or name_suggests("running", name)
        if is_aside or shapes.goes_round(column, table) or shapes.is_axis(column, table):
            score *= 0.4
        return score * (1 - 0.7 * column.missing / max(table.rows, 1))

    def _list_for(self, column: Column, table: Table) -> list[Column]:
        repeats = (column.distinct or table.rows) <= 0.7 * (table.rows - column.missing)
        is_named = name_suggests("identifier", column.name) or _is_glued_id(column)
        if column.type == "date":
            return self.times
        if column.type == "other" or _is_coordinate(column, table):
            return []
        if column.type != "number":
            if shapes.is_clock(column, table):
                return self.clocks
            is_text = column.type == "text" and not is_named
            return self.categories if repeats else self.texts if is_text else []
        low, high = shapes.ends_of(column)
        # No chart can part these: long codes, or one value with rounding noise.
        if (size := max(abs(low), abs(high))) > 1e150 or high - low < 1e-12 * size:
            return []
        if name_suggests("year", column.name) and 1000 <= low <= high <= 2200:
            return self.times
        is_whole = bool(shapes.whole_numbers(column, table))
        labels = self.categories if repeats and is_whole else []
        if is_named or ((low, high, column.distinct) == (0, 1, 2) and table.rows > 4):
            return labels
        if is_additive(column) or has_currency(column, table):
            is_number_of = name_suggests("kind", column.name) and shapes.is_serial(column, table)
            return labels if is_number_of else self.measures
        if shapes.stamp_format(column, table):
            return self.stamps
        if any(name_suggests(role, column.name) for role in ("level", "rate", "outcome")):
            return self.measures
        if shapes.is_run_of_years(column, table):
            return self.times
        if is_whole and name_suggests("moment", column.name):
            return self.positions
        if shapes.is_clock(column, table):
            return self.clocks
        is_label = (
            name_suggests("calendar", column.name)
            or (is_whole and name_suggests("kind", column.name))
            or shapes.is_serial(column, table)
            or shapes.is_long_code(column, table)
            or shapes.is_numbering(column, table)
        )
        return labels if is_label else self.measures


def is_additive(column: Column) -> bool:
    name = column.name
    adds = any(name_suggests(role, name) for role in ("amount", "takings", "count", "tally"))
    # In a long table, a bare "value" may be anything.
    adds &= name.strip().lower() != "value"
    return adds and not any(name_suggests(role, name) for role in ("rate", "level", "running"))


def is_group(column: Column) -> bool:
    return (column.distinct or 0) <= MAX_CATEGORIES


def has_currency(column: Column, table: Table) -> bool:
    return bool(re.search(r"[$€£¥￥₹₩元]", table.layout.units.get(column.name, "")))


def yes_of(column: Column) -> CellValue:
    """Give the value that means "yes" in a column of two values, if it has one."""
    values = (value for value, _ in column.frequent if column.distinct == 2)
    is_flag = column.type != "number" or shapes.ends_of(column) == (0, 1)
    return next((v for v in values if is_flag and str(v).strip().lower() in YES), None)


def period_of(column: Column) -> str:
    """Choose a period fine enough to show a shape, and no finer than the dates themselves."""
    try:
        low, high = (datetime.fromisoformat(str(end)) for end in (column.minimum, column.maximum))
    except ValueError:
        return "Y"
    days = (high - low).total_seconds() / 86_400
    return "M" if column.sentinels else period_for(days, column.distinct or 2)


def period_for(days: float, moments: int) -> str:
    """Choose the period for so many different moments, which span so many days."""
    gap = days / max(moments - 1, 1)
    # A month has four or five of such dates, and its total would jump for that alone.
    if days % 7 == 0 and 7 <= gap < 7.5:
        return "W" if moments <= MOST_WEEKS else "Q" if days <= PERIODS["Q"][1] else "Y"
    suitable = (name for name, (one, most) in PERIODS.items() if days <= most and gap <= 1.5 * one)
    return next(suitable, "Y")


def _is_glued_id(column: Column) -> bool:
    """A name such as OBJECTID is one word, and PAID ends alike."""
    is_whole = all(isinstance(end, int) for end in (column.minimum, column.maximum))
    return column.unique and is_whole and bool(re.search(r"(?i)(?<!pa)(?<!b)id$", column.name))


def _is_coordinate(column: Column, table: Table) -> bool:
    """Exports of maps repeat their coordinates as x and y."""
    if column.name.lower() not in ("x", "y"):
        return name_suggests("coordinate", column.name)
    return any(name_suggests("coordinate", name) for name in table.column_names)


def _series_among(measures: list[Column]) -> list[Column]:
    """Find the most columns whose names differ only in a year, a quarter or a month."""
    alike: dict[str, list[Column]] = {}
    for column in measures:
        if (rest := _PERIOD_IN_NAME.sub("\0", column.name)) != column.name:
            alike.setdefault(rest, []).append(column)
    most = max(alike.values(), key=len, default=[])
    # Years may run backwards. Within one the file's order holds, as it need not start in January.
    most.sort(key=lambda column: re.findall(r"(?:19|20)\d\d", column.name))
    return most if len(most) > 2 else []
