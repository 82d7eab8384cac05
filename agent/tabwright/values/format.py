"""These functions write a value in JSON form as text. Everything that shows one calls them.

A number's unit is one that a file states, such as "$" or "kg", or one of the constants here.
"""

import json
import math
import re
import statistics
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from tabwright.values.compare import is_number, is_table

MISSING = "(missing)"
CODE, QUANTITY, FRACTION = "identifier", "quantity", "fraction"
"""A code, such as an id or a year, is never grouped. A fraction is written in per cent."""
CURRENCY_SIGN = re.compile(r"(US|HK|[ACR])?\$|[€£¥￥₹₩]")
INFINITIES = ("Infinity", "-Infinity")
MOST_PLACES = 6
YEARS = range(1800, 2201)
_MOMENT = re.compile(r"^(\d{4}-\d\d-\d\d)T(00:00:00$|(?=\d\d:\d\d))")


def format_value(
    form: Any, *, rounded: bool = False, digits: int = 12, missing: str = MISSING, unit: str = ""
) -> str:
    """A number keeps `digits` digits, which hides the noise of floats. Prose has it `rounded`."""

    def inner(item: Any) -> str:
        return format_value(item, rounded=rounded, digits=digits, missing=missing, unit=unit)

    if form is None:
        return missing
    if is_table(form):
        return "; ".join(" ".join(map(inner, row)) for row in form["rows"])
    if isinstance(form, dict):
        return "; ".join(f"{key}: {inner(item)}" for key, item in form.items())
    if isinstance(form, list):
        return ", ".join(map(inner, form))
    if rounded and is_number(form):
        return format_number(form, unit)
    if isinstance(form, float):
        digits = max(digits, min(len(f"{abs(form):.0f}") + 2, 17))
        return repr(float(f"{form:.{digits}g}")).removesuffix(".0")
    if isinstance(form, str):
        return _MOMENT.sub(lambda match: match[1] if match[2] else f"{match[1]} ", form)
    return json.dumps(form) if isinstance(form, bool) else str(form)


def format_number(number: float, unit: str = "", places: int | None = None) -> str:
    """Write a number as people do: grouped, rounded, and with its unit."""
    if unit == CODE or not _is_ordinary(number):
        return format_value(number, digits=12 if unit == CODE else 4)
    places = places_for([number], unit) if places is None else places
    if unit == FRACTION:
        number, unit = number * 100, "%"
    may_be_code = not unit and not places and abs(number) < 10_000
    # A half goes up, as in a spreadsheet, and not to the even digit.
    size = Decimal(f"{abs(number):.15g}").quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    text = f"{size:{',' * (not may_be_code)}f}"
    if number and not text.strip("0."):
        text = f"{abs(number):.2g}"
    sign = "-" * (number < 0)
    if CURRENCY_SIGN.fullmatch(unit):
        return f"{sign}{unit}{text}"
    return f"{sign}{text}{' ' * (unit != '%')}{unit.replace(QUANTITY, '')}".rstrip()


def format_percent(share: float, places: int = 0) -> str:
    """Write a fraction in per cent. Rounding never makes it none or all."""
    least = 10.0 ** -(places + 2)
    if 0 < share < least / 2 or 1 - least / 2 <= share < 1:
        sign, edge = ("<", least) if share < least else (">", 1 - least)
        return sign + format_number(edge, FRACTION, places)
    return format_number(share, FRACTION, places)


def places_for(numbers: Sequence[float], unit: str = "", kept: int = 0) -> int:
    """Choose the decimals that some numbers share. Up to `kept` were meant, and all stay."""
    sizes = [abs(n) * (100 if unit == FRACTION else 1) for n in numbers if n and _is_ordinary(n)]
    if not sizes:
        return 0
    written = max(len(f"{size:.{_noise_from(size)}f}".rstrip("0").split(".")[1]) for size in sizes)
    is_percent = unit in (FRACTION, "%")
    if written > kept:
        typical = statistics.median_low(sizes)
        digits = 2 if is_percent else 3 if kept <= 2 else 4
        wanted = digits - 1 - math.floor(math.log10(typical))
        written = min(written, max(wanted, 1 if is_percent else 0 if typical >= 1e5 else 2))
    return 2 if written == 1 and CURRENCY_SIGN.fullmatch(unit) else min(written, MOST_PLACES + 2)


def format_column(
    cells: Sequence[Any], *, missing: str = MISSING, unit: str = "", kept: int = 0
) -> list[str]:
    """A column's numbers get the same decimals and grouping, so that they line up."""
    numbers = list(filter(is_number, cells))
    places = places_for(numbers, unit, kept)
    if not unit:
        # A year that has a gap in its column is a float too.
        unit = CODE if all(number in YEARS for number in numbers) else QUANTITY
    return [
        format_number(cell, unit, places)
        if is_number(cell)
        else format_value(cell, rounded=True, missing=missing)
        for cell in cells
    ]


def format_moment(moment: str) -> str:
    """Write an ISO time in this computer's zone, which it names."""
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M %Z}"


def text_width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def _is_ordinary(number: float) -> bool:
    return not number or 1e-7 <= abs(number) < 1e15


def _noise_from(size: float) -> int:
    """Give the decimal place after which a float of this size holds only noise."""
    return max(11 - math.floor(math.log10(size)), 2)
