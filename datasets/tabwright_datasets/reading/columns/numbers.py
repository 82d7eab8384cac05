"""This module reads numbers written as text: marks, currency, percents and accounting negatives."""

import re
from dataclasses import dataclass, field

import pandas as pd

from tabwright_common.words import SCALES

from ..cells import CURRENCY, SCALE

SPACES = " \u00a0\u202f\u2009"
# A shape is a value with each digit replaced by 9, so that a column has only a few.
SHAPE = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s?(?P<before>{CURRENCY})?\s*(?P<inner>[-+−(])?\s?"
    rf"(?P<body>[.,]?9(?:[9.,'’{SPACES}]*9)?\.?)(?:[eE][-+]?9+|\s?(?P<scale>{SCALE}))?"
    rf"\s?(?P<after>%|{CURRENCY})?(?P<close>[-)])?(?:\s?(?P<last>{CURRENCY}))?"
)
BODIES = {
    ".": re.compile(rf"(?:9*|9{{1,3}}(?:[,'’{SPACES}]999)+|99?(?:,99)+,999)(?:\.9*)?"),
    ",": re.compile(rf"(?:9*|9{{1,3}}(?:[.'’{SPACES}]999)+)(?:,9+)?"),
}
INFINITY = {"inf", "+inf", "-inf", "infinity", "-infinity"}
CODE = r"0\d+|\+\d[\d ]{8,}|\d{20,}|0\d*(?: \d+)+"
OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
IP_ADDRESS = rf"{OCTET}(?:\.{OCTET}){{3}}"
IDENTIFIER = re.compile(
    r"(?i:(?:^|[\W_])(?:id|zip|sku|isbn|phone|tel|no|nr|version)$|code|postal)|[a-z]I[dD]$|"
    r"编号|编码|代码|电话|邮编|身份证|版本|号码?$"
)
# In a column of codes, 12E3 is not 12000, 1.10 is not 1.1, and 1.2E+17 has lost its last digits.
ROUNDED_CODE = r"\d(?:\.\d+)?E\+(?:1[1-9]|2\d)"
NUMBER_LIKE_CODE = rf"\d+[eE]\d+|{ROUNDED_CODE}"
DOTTED_CODE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:version|code)$|版本|编号|编码|代码")
GROUPED = r"-?[1-9]\d{0,2}\.\d{3}"
POINT_CURRENCIES = {"$", "US$", "£", "¥", "￥", "元", "円", "원", "₩", "₹", "USD", "GBP", "RMB"}
SPELLINGS = (
    *("$ US$ USD", "€ EUR", "£ GBP", "¥ ￥ 元 CNY RMB", "¥ ￥ 円 JPY", "₹ Rs Rs. INR", "zł PLN"),
    *("°C ℃", "h hr hour", "min minute", "s sec second", "yr year", "kg KG", "l L", "ml mL"),
)


@dataclass(slots=True)
class NumberStyle:
    # The decimal marks under which every value is a number.
    marks: set[str]
    units: set[str] = field(default_factory=set)
    characters: set[str] = field(default_factory=set)
    has_bare: bool = False
    has_trailing_minus: bool = False
    scales: set[str] = field(default_factory=set)

    @property
    def proven_mark(self) -> str | None:
        return next(iter(self.marks)) if len(self.marks) == 1 else None

    @property
    def is_ambiguous(self) -> bool:
        return len(self.marks) == 2 and bool(self.characters & {".", ","})


def are_one_unit(units: set[str]) -> bool:
    """Tell whether all are spellings of one unit, as € and EUR are, or day and days."""
    singular = {unit.removesuffix("s") if len(unit) > 2 else unit for unit in units}
    return len(singular) < 2 or any(singular <= set(same.split()) for same in SPELLINGS)


def holds_number_like_codes(name: str, cells: pd.Series) -> bool:
    pattern = NUMBER_LIKE_CODE + (r"|\d+\.[1-9]0" if DOTTED_CODE_NAME.search(name) else "")
    return bool(IDENTIFIER.search(name) and cells.str.fullmatch(pattern).any())


def hints_at_thousands(cells: pd.Series) -> bool:
    """Whoever writes 850 beside 1.200, or only 1.200 and 3.500, may be grouping thousands."""
    grouped = cells[cells.str.contains(".", regex=False)]
    is_round = grouped.str.endswith("0")
    return bool(is_round.all() or (is_round.any() and len(grouped) < len(cells)))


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
    style = NumberStyle(marks, units, set(shape), not units, match["close"] == "-")
    if match["scale"]:
        style.marks, style.scales = marks & {"."}, {match["scale"]}
    return style


def number_style(values: pd.Series) -> NumberStyle | None:
    """Give how the values are written, or None unless every one is a number."""
    style = NumberStyle({".", ","})
    for shape in shapes_of(values).unique():
        one = _style_of_shape(shape)
        if one is None:
            return None
        style.marks &= one.marks
        style.units |= one.units
        style.scales |= one.scales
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
    """Remove only what the column was seen to hold, so that a surprise raises an error."""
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
    for scale in filter(style.scales.__contains__, SCALES):
        text += f".str.replace({scale!r}, 'e{SCALES[scale]}')"
    for dash in sorted(style.characters & {"−", "–"}):
        text += f".str.replace({dash!r}, '-')"
    if "(" in style.characters or style.units - {"%"}:
        text += r".str.replace(r'^\((.*)\)$', r'-\1', regex=True)"
    if style.has_trailing_minus:
        text += r".str.replace(r'^(.*)-$', r'-\1', regex=True)"
    return f"pd.to_numeric({text})"
