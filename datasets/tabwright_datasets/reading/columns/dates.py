"""This module reads dates written as text, and whether the day or the month comes first."""

import re
from dataclasses import dataclass

import pandas as pd

from tabwright_common.words import MONTH

from ..helpers import to_date
from ..months import WORD, in_english
from ..recipe import Recipe
from .numbers import shapes_of

LARGE = 100_000
# Stand for the day and the month until their order is known.
FIRST, SECOND = "{0}", "{1}"
ISO = re.compile(r"9999-99-99(?:[T ]99:99(?::99(?:\.9{1,9})?)?(?P<zone> ?(?:Z|[-+]99(?::?99)?))?)?")
WEEKDAY = r"(?:(?P<weekday>(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?),? )?"
TIME = (
    r"(?:(?P<gap>T|,? +|(?<=日))(?P<time>99?:99(?::99(?:\.9{1,9})?)?|99?[时時点]99?分(?:99?秒)?)"
    r"(?P<half> ?[ap]m)?(?P<zone> ?(?:Z|UTC|GMT|[-+]99:?99))?)?"
)
NAME = rf"(?P<month>{MONTH})"
DAYS = [
    (r"9999(?P<s>[-/.]|\. )99?(?P=s)99?\.?", ["%Y", "%m", "%d"]),
    (r"9999 ?[年년] ?99? ?[月월] ?99? ?[日号일]", ["%Y", "%m", "%d"]),
    (r"99?(?P<s>[-/.]|\. )99?(?P=s)9999\.?", [FIRST, SECOND, "%Y"]),
    (r"99?(?P<s>[-/])99?(?P=s)99|99\.99\.99", [FIRST, SECOND, "%y"]),
    (rf"99?(?:st|nd|rd|th|\.)?[-/ ]?{NAME}[.,]?[-/ ]?9999", ["%d", "%Y"]),
    (rf"99?[-/ ]{NAME}[-/ ]99", ["%d", "%y"]),
    (rf"{NAME}\.?[- ]99?(?:st|nd|rd|th)?,?[- ]9999", ["%d", "%Y"]),
    (rf"9999[-/ ]{NAME}[-/ ]99?", ["%Y", "%d"]),
]
RESPELLINGS = (
    (r" *[(（]?(?:星期|周|週)[一二三四五六日天][)）]?| *[(（][月火水木金土日][)）]", ""),
    (r" *(?:上午|午前|오전) *([0-9:]+)$", r" \1 AM"),
    (r" *(?:下午|午後|오후) *([0-9:]+)$", r" \1 PM"),
    (r" ([ap])\. ?m\.$", r" \1m"),
    (r"^[A-Z][a-z]{2} ([A-Z][a-z]{2}) +([0-9]+) ([0-9:]{8}) ([0-9]{4})$", r"\2 \1 \4 \3"),
)


@dataclass(frozen=True, slots=True)
class DateStyle:
    formats: list[str]
    # The values of `dayfirst` under which every value is a date; empty if order is no question.
    orders: list[bool]
    has_zone: bool = False
    mixes_zones: bool = False

    def resolved(self, dayfirst: bool) -> list[str]:
        order = ("%d", "%m") if dayfirst else ("%m", "%d")
        return [form.format(*order) for form in self.formats]


def _fill(shape: str, fields: list[str]) -> str:
    remaining = iter(fields)
    return re.sub("9+", lambda _: next(remaining), shape)


def format_of_shape(shape: str) -> str | None:
    if len(shape) > 60 or shape.count("9") < 3 or not re.search("9[^9]+9", shape):
        return None
    for day, fields in DAYS:
        if match := re.fullmatch(f"{WEEKDAY}(?P<day>{day}){TIME}", shape, re.IGNORECASE):
            parts = match.groupdict(default="")
            form = _fill(parts["day"], fields)
            if month := parts.get("month"):
                form = form.replace(month, "%b" if len(month) == 3 else "%B")
            if weekday := parts["weekday"]:
                lead = shape[len(weekday) : match.start("day")]
                form = ("%a" if len(weekday) == 3 else "%A") + lead + form
            hour = "%I" if parts["half"] else "%H"
            form += parts["gap"] + _fill(parts["time"], [hour, "%M", "%S", "%f"])
            form += re.sub(r"\S+", "%p", parts["half"])
            return form + re.sub(r"\S+", lambda z: "%Z" if z[0][0] in "UG" else "%z", parts["zone"])
    return "ISO8601" if ISO.fullmatch(shape) else None


def date_style(values: pd.Series) -> DateStyle | None:
    """Give how the values are written, or None unless every one is a date."""
    shapes = shapes_of(values).unique().tolist()
    iso = [ISO.fullmatch(shape) for shape in shapes]
    if all(iso):
        zoned = {bool(match and match["zone"]) for match in iso}
        formats = ["ISO8601"]
    else:
        found = {format_of_shape(shape) for shape in shapes}
        if None in found:
            return None
        formats = sorted(filter(None, found))
        zoned = {form.lower().endswith("%z") for form in formats}
    if len(zoned) > 1 or (True in zoned and len(formats) > 1):
        return None
    has_zone = True in zoned
    mixes = has_zone and values.str.extract(r"(Z|UTC|GMT|[-+][\d:]+)$")[0].nunique() > 1
    style = DateStyle(formats, [], has_zone, mixes)
    if not any(FIRST in form for form in formats):
        return style if _parse(values, style, False) is not None else None
    readings = {first: _parse(values, style, first) for first in (True, False)}
    valid = {first: dates for first, dates in readings.items() if dates is not None}
    if len(valid) == 2 and valid[True].equals(valid[False]):
        return style
    return DateStyle(formats, list(valid), has_zone, mixes) if valid else None


def respelt(values: pd.Series) -> tuple[str, pd.Series]:
    """Give code that puts the words of dates into English, and the values after it."""
    code = ""
    for pattern, replacement in RESPELLINGS:
        changed = values.str.replace(pattern, replacement, regex=True)
        if not changed.equals(values):
            code += f".str.replace({pattern!r}, {replacement!r}, regex=True)"
            values = changed
    seen = sorted(
        {word for shape in shapes_of(values).unique() for word in re.findall(WORD, shape)}
    )
    words = {word: english for word in seen if (english := in_english(word)) is not None}
    if words:
        code += f".str.replace({WORD!r}, lambda w: {words!r}.get(w[0], w[0]), regex=True)"
        code += ".str.replace(' +', ' ', regex=True).str.strip(' ,')"
        values = values.str.replace(WORD, lambda w: words.get(w[0], w[0]), regex=True)
        values = values.str.replace(" +", " ", regex=True).str.strip(" ,")
    return code, values


def _parse(values: pd.Series, style: DateStyle, dayfirst: bool) -> pd.Series | None:
    formats = style.resolved(dayfirst)
    try:
        if len(formats) > 1:
            return to_date(values, formats)
        return pd.to_datetime(values, format=formats[0], utc=style.has_zone)
    except (ValueError, OverflowError):
        return None


def arrow_date_code(text: str) -> str:
    """On a large column of ISO dates, this is ten times as fast as pd.to_datetime."""
    return f"{text}.astype('timestamp[us][pyarrow]').astype('datetime64[us]')"


def date_code(recipe: Recipe, text: str, style: DateStyle, dayfirst: bool) -> str:
    formats = style.resolved(dayfirst)
    if len(formats) > 1 or (len(recipe.frame) > LARGE and not style.has_zone):
        return f"{recipe.helper(to_date)}({text}, {formats!r})"
    utc = ", utc=True" if style.mixes_zones else ""
    return f"pd.to_datetime({text}, format={formats[0]!r}{utc})"
