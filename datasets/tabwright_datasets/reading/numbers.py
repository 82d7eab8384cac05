"""Numbers written as text: marks, currency, percents and accounting negatives."""

import re
from dataclasses import dataclass, field

import pandas as pd

from .cells import CURRENCY

SPACES = " \u00a0\u202f\u2009"
# A shape is a value with each digit replaced by 9, so that a column has only a few.
SHAPE = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s?(?P<before>{CURRENCY})?\s*(?P<inner>[-+−(])?\s?"
    rf"(?P<body>[.,]?9(?:[9.,'’{SPACES}]*9)?\.?)(?P<power>[eE][-+]?9+)?"
    rf"\s?(?P<after>%|{CURRENCY})?(?P<close>[-)])?(?:\s?(?P<last>{CURRENCY}))?"
)
BODIES = {
    ".": re.compile(rf"(?:9*|9{{1,3}}(?:[,'’{SPACES}]999)+|99?(?:,99)+,999)(?:\.9*)?"),
    ",": re.compile(rf"(?:9*|9{{1,3}}(?:[.'’{SPACES}]999)+)(?:,9+)?"),
}
INFINITY = {"inf", "+inf", "-inf", "infinity", "-infinity"}
CODE = r"0\d+|\+\d[\d ]{8,}|\d{20,}|0\d*(?: \d+)+"
POINT_CURRENCIES = {"$", "US$", "£", "¥", "￥", "元", "円", "원", "₩", "₹", "USD", "GBP", "RMB"}


@dataclass(slots=True)
class NumberStyle:
    # The decimal marks under which every value is a number.
    marks: set[str]
    units: set[str] = field(default_factory=set)
    characters: set[str] = field(default_factory=set)
    has_bare: bool = False
    has_trailing_minus: bool = False

    @property
    def proven_mark(self) -> str | None:
        return next(iter(self.marks)) if len(self.marks) == 1 else None

    @property
    def is_ambiguous(self) -> bool:
        return len(self.marks) == 2 and bool(self.characters & {".", ","})


def shapes_of(values: pd.Series) -> pd.Series:
    return values.str.replace("[0-9]", "9", regex=True)


def is_number_shape(shape: str) -> bool:
    return _style_of_shape(shape) is not None


def _style_of_shape(shape: str) -> NumberStyle | None:
    if shape.lower() in INFINITY:
        return NumberStyle({".", ","})
    match = SHAPE.fullmatch(shape) if len(shape) < 60 else None
    if not match or shape.count("(") != shape.count(")"):
        return None
    signs = [match["open"], match["sign"], match["inner"], match["close"] == "-"]
    marks = {mark for mark, body in BODIES.items() if body.fullmatch(match["body"])}
    if not marks or sum(map(bool, signs)) > 1 or match["body"].endswith("."):
        return None
    units = set(filter(None, match.group("before", "after", "last")))
    return NumberStyle(marks, units, set(shape), not units, match["close"] == "-")


def number_style(values: pd.Series) -> NumberStyle | None:
    """How the values are written, or None unless every one is a number."""
    style = NumberStyle({".", ","})
    for shape in shapes_of(values).unique():
        one = _style_of_shape(shape)
        if one is None:
            return None
        style.marks &= one.marks
        style.units |= one.units
        style.characters |= one.characters
        style.has_bare |= one.has_bare
        style.has_trailing_minus |= one.has_trailing_minus
    if style.is_ambiguous:
        # No one groups thousands after a zero.
        for mark in ".,":
            if values.str.contains(rf"^\D*0[{mark}]").any():
                style.marks = {mark}
                break
    return style if style.marks else None


def number_code(text: str, style: NumberStyle, mark: str) -> str:
    """Removes only what the column was seen to hold, so that a surprise raises an error."""
    grouping = "," if mark == "." else "."
    extras = [re.escape(unit) for unit in sorted(style.units, key=lambda u: (-len(u), u))]
    loose = style.characters & set(f"'’{SPACES}")
    if style.units or style.characters & {".", ","} - {mark} or mark == ",":
        loose.add(grouping)
    if loose:
        extras.append(f"[{''.join(sorted(loose))}]")
    if extras:
        text += f".str.replace({'|'.join(extras)!r}, '', regex=True)"
    if mark == ",":
        text += ".str.replace(',', '.')"
    for dash in sorted(style.characters & {"−", "–"}):
        text += f".str.replace({dash!r}, '-')"
    if "(" in style.characters or style.units - {"%"}:
        text += r".str.replace(r'^\((.*)\)$', r'-\1', regex=True)"
    if style.has_trailing_minus:
        text += r".str.replace(r'^(.*)-$', r'-\1', regex=True)"
    return f"pd.to_numeric({text})"
