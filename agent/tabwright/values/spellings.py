"""This module reads numbers, truth values, dates and lists, as people type them."""

import ast
import datetime as dt
import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

TRUTH = dict.fromkeys(("true", "yes", "是", "是的", "对", "真", "有"), True) | dict.fromkeys(
    ("false", "no", "否", "不是", "假", "没有"), False
)
_MONEY = r"(?:[$€£¥]|usd|eur|gbp|cny|rmb|元)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?){_MONEY}? ?(?P<inner>-?)(?P<digits>\.?\d[\d,.' ]*?)"
    rf"(?P<power>e[-+]?\d{{1,3}})? ?(?P<unit>[%万亿]?) ?{_MONEY}?"
)
_POWERS = {"": 0, "%": -2, "万": 4, "亿": 8}
# The digits, the marks that group them, and the decimal mark.
_STYLES = (
    (re.compile(r"\d*\.?\d+|[1-9]\d{0,2}([,' ]\d{3})+(\.\d+)?"), "[,' ]", "."),
    (re.compile(r"\d+,\d+|[1-9]\d{0,2}([.' ]\d{3})+(,\d+)?"), "[.' ]", ","),
)
_CLOCK = r"(?:[ t]+(\d\d?):(\d\d)(?::(\d\d))?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?{_CLOCK}")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_CLOCK}")
_MONTH = re.compile(r"(\d{4}) ?(?:[-/](0[1-9]|1[0-2])|年 ?(\d\d?) ?月)")
_WORDED = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y", "%B %Y", "%b %Y")


@dataclass(frozen=True, slots=True)
class Number:
    value: Decimal
    """It keeps the digits as they were written. 12% is 0.12."""
    is_percent: bool = False


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def as_boolean(text: str) -> bool | None:
    return TRUTH.get(folded(text))


def as_number(text: str) -> Number | None:
    if len(text) > 100 or not (match := _NUMBER.fullmatch(folded(text).replace("−", "-"))):
        return None
    for pattern, groups, mark in _STYLES:
        if pattern.fullmatch(match["digits"]):
            digits = re.sub(groups, "", match["digits"]).replace(mark, ".")
            sign = "-" if "-" in (match["sign"], match["inner"]) else ""
            power = int((match["power"] or "e0")[1:]) + _POWERS[match["unit"]]
            return Number(Decimal(f"{sign}{digits}e{power}"), match["unit"] == "%")
    return None


def proven_marks(texts: Iterable[str]) -> set[str]:
    """Give the decimal marks of those texts that are a number in only one style."""
    digits = (match["digits"] for text in texts if (match := _NUMBER.fullmatch(folded(text[:100]))))
    marked = (text for text in digits if re.search("[.,]", text))
    fits = ([mark for style, _, mark in _STYLES if style.fullmatch(text)] for text in marked)
    return {marks[0] for marks in fits if len(marks) == 1}


def in_point_style(text: str) -> str:
    """Respell what was written with a decimal comma, but would be read with a point."""
    if re.fullmatch(r"\D{0,4}[1-9]\d{0,2}[.,]\d{3}\D{0,4}", text) and as_number(text):
        return text.replace(".", "") if "." in text else text.replace(",", ".")
    return text


def as_moment(text: str, *, dayfirst: bool = False) -> dt.datetime | None:
    """A month is its first day. `dayfirst` settles only what could be read both ways."""
    if len(text) > 40 or not re.search(r"\d{4}", text := folded(text)):
        return None
    orders: list[tuple[Any, ...]] = []
    if match := _YEAR_FIRST.fullmatch(text):
        orders = [match.groups()]
    elif match := _MONTH.fullmatch(text):
        orders = [(match[1], match[2] or match[3], 1)]
    elif match := _YEAR_LAST.fullmatch(text):
        first, second, year, *clock = match.groups()
        orders = [(year, first, second, *clock), (year, second, first, *clock)]
    for parts in reversed(orders) if dayfirst else orders:
        with suppress(ValueError):
            numbers: list[Any] = [int(part or 0) for part in parts]
            return dt.datetime(*numbers)
    if re.match(r"\d{4}-\d\d-\d\d[t ]", text):
        with suppress(ValueError):
            return dt.datetime.fromisoformat(text.upper())
    elif re.search("[a-z]{3}", text):
        words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|[,.]", "", text)
        for form in _WORDED:
            with suppress(ValueError):
                return dt.datetime.strptime(words, form)
    return None


def as_collection(text: str) -> list[Any] | dict[str, Any] | None:
    if not text.startswith(("[", "{", "(")):
        return None
    straight = text.translate(str.maketrans("“”‘’，：", "\"\"'',:"))
    for spelling in (text, straight):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                found = json.loads(json.dumps(parse(spelling), default=list), parse_constant=str)
                return found if isinstance(found, list | dict) else None
    return None
