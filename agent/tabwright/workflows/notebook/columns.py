"""What each column is good for, judged from its profile."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from tabwright_datasets import Column, Table

IDENTIFIER = re.compile(
    r"(^| )(id|no|nr|key|code|sku|zip|postcode|phone|index|isbn|uuid)$|^(id|unnamed) "
    r"|(编号|序号|编码|代码|单号|工号|学号|电话|手机号?|邮编)$"
)
AMOUNT = re.compile(
    r"\b(amount|revenue|sales|profit|total|spend|cost|income|value|umsatz)\b|金额|销售额|收入|利润|成本|费用"
)
COUNT = re.compile(r"\b(quantity|qty|units|count|clicks|visits|orders)\b|数量|销量|人数|次数")
RATE = re.compile(
    r"\b(rate|ratio|share|percent|pct|price|avg|average|mean|per|unit)\b|%|率|比|均|单价"
)
CALENDAR = re.compile(r"^(month|quarter|week|weekday|day|hour|月|月份|季度)$")
YEAR = re.compile(r"(^| )(year|yr|jahr)$|^(年|年份|年度)$")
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
            filled, name = table.rows - column.missing, _words(column)
            repeats = column.distinct is not None and column.distinct <= 0.7 * filled
            if column.type == "date" or is_year(column):
                roles.times.append(column)
            elif column.type == "number" and not _is_label(column, table):
                roles.measures.append(column)
            elif column.type != "other" and repeats:
                roles.categories.append(column)
            elif column.type == "text" and not IDENTIFIER.search(name):
                roles.texts.append(column)
        roles.measures.sort(key=lambda c: (not _matches(AMOUNT, c), not is_additive(c), _few(c)))
        roles.categories.sort(key=lambda c: (not is_group(c), _matches(IDENTIFIER, c)))
        roles.times.sort(key=lambda c: (c.type != "date", c.missing > table.rows / 5))
        return roles


def is_additive(column: Column) -> bool:
    return (_matches(AMOUNT, column) or _matches(COUNT, column)) and not _matches(RATE, column)


def is_group(column: Column) -> bool:
    return (column.distinct or 0) <= MAX_CATEGORIES


def is_year(column: Column) -> bool:
    low, high = column.minimum, column.maximum
    is_number = isinstance(low, int | float) and isinstance(high, int | float)
    return is_number and _matches(YEAR, column) and 1000 <= low <= high <= 2200  # type: ignore[operator]


def period_of(column: Column) -> str:
    """Fine enough to show a shape, and no finer than the dates themselves."""
    try:
        low, high = (datetime.fromisoformat(str(end)) for end in (column.minimum, column.maximum))
    except ValueError:
        return "Y"
    days = (high - low).total_seconds() / 86_400
    gap = days / max((column.distinct or 2) - 1, 1)
    lengths = {"min": 1 / 1440, "h": 1 / 24, "D": 1, "W": 7, "M": 31, "Q": 92}
    suitable = (name for name, most in PERIODS if days <= most and gap <= 1.5 * lengths[name])
    return "M" if column.sentinels else next(suitable, "Y")


def _words(column: Column) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    return " ".join(re.split(r"[\s_.:#()/-]+", spaced.lower())).strip()


def _matches(pattern: re.Pattern[str], column: Column) -> bool:
    return bool(pattern.search(_words(column)))


def _few(column: Column) -> bool:
    return (column.distinct or 0) < 10


def _is_label(column: Column, table: Table) -> bool:
    """A number that names something, so that its mean says nothing."""
    low, high = column.minimum, column.maximum
    if _matches(IDENTIFIER, column) or _matches(CALENDAR, column):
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
