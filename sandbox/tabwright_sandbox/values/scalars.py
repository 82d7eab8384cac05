"""This module holds the tree's tagged single values, as Python objects and as JSON."""

import datetime as dt
import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from tabwright_sandbox.values.limits import MAX_INTEGER_BITS

ValueType = Literal["number", "text", "boolean", "date", "list", "record", "table"]


def _decimal(text: str) -> Decimal:
    number = Decimal(text)
    if not number.is_finite() or abs(number.adjusted()) * 10 // 3 > MAX_INTEGER_BITS:
        raise ValueError("a decimal is out of range")
    return number


def _fraction(text: str) -> Fraction:
    # Fraction's own parser takes exponents, with which a short text can cost any time.
    numerator, denominator = text.split("/")
    return Fraction(int(numerator), int(denominator))


def _duration(text: str) -> dt.timedelta:
    return dt.timedelta(microseconds=int(text) // 1000)


def _moment(text: str) -> dt.datetime:
    if not re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.+-]+", text):
        raise ValueError("a time is not in ISO form")
    return dt.datetime.fromisoformat(text)


# For each tag: the type of answer, and the parser, which is also the check.
SCALARS: dict[str, tuple[ValueType, Callable[[str], Any]]] = {
    "int": ("number", int),
    "float": ("number", {"nan": None, "inf": math.inf, "-inf": -math.inf}.__getitem__),
    "decimal": ("number", _decimal),
    "fraction": ("number", _fraction),
    "missing": ("number", {"NA": None, "NaT": None}.__getitem__),
    "timestamp": ("date", _moment),
    "datetime": ("date", _moment),
    "date": ("date", dt.date.fromisoformat),
    "time": ("text", dt.time.fromisoformat),
    "duration": ("text", _duration),
    "period": ("text", str),
    "interval": ("text", str),
    "complex": ("text", str),
}


def scalar_python(node: dict[str, Any]) -> Any:
    return SCALARS[node["t"]][1](node["v"])


def scalar_json(node: dict[str, Any]) -> Any:
    tag, text = node["t"], node["v"]
    if tag in ("timestamp", "datetime"):
        return text.removesuffix("T00:00:00")
    if tag == "duration":
        return duration_text(int(text))
    parsed = scalar_python(node)
    if isinstance(parsed, Decimal | Fraction):
        # Past 2**53 a float has no fraction either, and an integer loses fewer digits.
        whole = int(parsed)
        return whole if parsed == whole or abs(whole) > 2**53 else float(parsed)
    if isinstance(parsed, dt.date | dt.time):
        return parsed.isoformat()
    return float_json(parsed) if isinstance(parsed, float) else parsed


def float_json(number: float) -> float | str | None:
    """JSON has no infinity, and null would call it missing."""
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    return None if math.isnan(number) else number


def duration_text(nanoseconds: int) -> str:
    """Write a text such as "3 days" or "-1 day 01:30:00", where the sign applies to the whole."""
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    days, seconds = divmod(seconds, 86_400)
    parts = [f"{days} day{'s' * (days != 1)}"] if days or not nanoseconds else []
    if seconds or fraction:
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        parts.append(clock + f".{fraction:09}".rstrip("0").rstrip("."))
    return "-" * (nanoseconds < 0) + " ".join(parts)
