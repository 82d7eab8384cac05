"""This module knows common units, and finds them in a question and in a column's name."""

import functools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from .question import words_of


class Unit(NamedTuple):
    symbol: str
    dimension: str
    size: float
    spelling: str


_TABLE: dict[str, dict[str, tuple[float, str]]] = {
    "mass": {
        "mg": (0.001, "mg|milligrams?|毫克"),
        "g": (1, "g|grams?|克"),
        "kg": (1000, "kgs?|kilo(?:gram)?s?|千克|公斤"),
        "t": (1e6, "tonnes?|tons?|吨"),
        "oz": (28.35, "oz|ounces?|盎司"),
        "lb": (453.6, "lbs?|pounds?|磅"),
        "斤": (500, "斤"),
    },
    "area": {
        "km²": (1e6, r"km2|km²|sq\.? ?km|square kilomet(?:er|re)s?|平方公里|平方千米"),
        "m²": (1, r"m2|m²|sq\.? ?m|square met(?:er|re)s?|平方米"),
        "ft²": (0.0929, r"sq\.? ?ft|square f(?:ee|oo)t"),
        "ha": (1e4, "ha|hectares?|公顷"),
        "acres": (4047, "acres?|英亩"),
    },
    "speed": {
        "km/h": (1, "km/h|kph|kmh|kilomet(?:er|re)s per hour"),
        "mph": (1.609, "mph|miles per hour"),
        "m/s": (3.6, "m/s|met(?:er|re)s per second"),
        "knots": (1.852, "knots|kts"),
    },
    "length": {
        "mm": (0.001, "mm|millimet(?:er|re)s?|毫米"),
        "cm": (0.01, "cm|centimet(?:er|re)s?|厘米"),
        "m": (1, "m|met(?:er|re)s?|米"),
        "km": (1000, "kms?|kilomet(?:er|re)s?|千米|公里"),
        "in": (0.0254, "inch(?:es)?|英寸"),
        "ft": (0.3048, "ft|feet|英尺"),
        "mi": (1609.3, "mi|miles?|英里"),
    },
    "time": {
        "ms": (0.001, "ms|milliseconds|毫秒"),
        "s": (1, "s|secs?|seconds|秒"),
        "min": (60, "mins?|minutes|分钟"),
        "h": (3600, "h|hrs?|hours|小时"),
        "days": (86400, "days|天"),
        "weeks": (604800, "weeks"),
        "months": (2629800, "months|个月"),
        "years": (31557600, "years|yrs"),
    },
    "volume": {
        "ml": (0.001, "ml|millilit(?:er|re)s?|毫升"),
        "l": (1, "l|lit(?:er|re)s?|升"),
        "gal": (3.785, "gal|gallons?|加仑"),
    },
    "data": {
        "bytes": (1, "bytes|字节"),
        "KB": (1e3, "kb|kilobytes?"),
        "MB": (1e6, "mb|megabytes?"),
        "GB": (1e9, "gb|gigabytes?"),
    },
    "energy": {
        "Wh": (1, "wh"),
        "kWh": (1e3, "kwh|千瓦时"),
        "MWh": (1e6, "mwh"),
        "GWh": (1e9, "gwh"),
    },
    "temperature": {"°C": (1, "°c|℃|celsius|摄氏度"), "°F": (5 / 9, "°f|℉|fahrenheit|华氏度")},
    "scale": {
        "×1,000,000,000": (1e9, "billions?|bn|十亿元?"),
        "×100,000,000": (1e8, "亿元?"),
        "×1,000,000": (1e6, "millions?|mn|百万元?"),
        "×10,000": (1e4, "万元?"),
        "×1,000": (1e3, "thousands?|'?000s?|千元"),
        "×1": (1, "dollars|euros|yuan|元"),
        "%": (0.01, "%|per ?cent"),
        "cents": (0.01, "cents"),
    },
}
UNITS = tuple(
    Unit(symbol, dimension, size, spelling)
    for dimension, units in _TABLE.items()
    for symbol, (size, spelling) in units.items()
)
BY_SYMBOL = {unit.symbol: unit for unit in UNITS}
_ANY = "(?:" + "|".join(f"({unit.spelling})" for unit in UNITS) + ")(?![a-z²/]|\\d)"
_QUANTITY = rf"(?<![a-z\d.,])(\d[\d,]*(?:\.\d+)?)[ -]?(?:degrees )?{_ANY}"
_REQUEST = (
    r"(?:\b(?:in|into|converted to|number of|how many) (?:degrees )?|多少个?|单位[:：为是]? ?"
    rf"|[以按用](?=.{{1,4}}[为计表])|换算[成为]|[(（]){_ANY}"
)
_BODY = frozenset({"age", "sex", "gender", "bmi", "年龄", "性别"})


def _unit(match: re.Match[str]) -> Unit:
    groups = match.groups()[-len(UNITS) :]
    return next(unit for unit, text in zip(UNITS, groups, strict=True) if text)


def quantities(question: str) -> Iterator[tuple[float, Unit]]:
    """Give each number that has a unit, as in "more than 70,000 g"."""
    for match in re.finditer(_QUANTITY, question.lower()):
        yield float(match[1].replace(",", "")), _unit(match)


def requested(question: str) -> set[Unit]:
    """Give the units in which an answer is wanted, as in "how tall, in metres?"."""
    return {_unit(match) for match in re.finditer(_REQUEST, question.lower())}


@functools.lru_cache(maxsize=256)
def _named(text: str) -> Unit | None:
    """Give the one unit in a name such as `weight_kg`. A rate such as `price_per_kg` has none."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", text).lower()
    if re.search(r"\bper\b(?! ?cent)|每", spaced):
        return None
    found = [
        _unit(match)
        for match in re.finditer(rf"(?<![a-z/'])(?<!\d){_ANY}", spaced)
        # A short one is a unit only at the end, and a Chinese one only in brackets or alone.
        if (len(match[0]) > 3 and match[0].isascii())
        or (
            not spaced[match.end() :].strip(")]） ")
            and (
                match[0].isascii()
                or len(match[0]) > 1
                or not spaced[: match.start()][-1:].isalpha()
            )
        )
    ]
    scaled = [unit for unit in found if unit.symbol != "×1"] or found
    return scaled[0] if len(set(scaled)) == 1 else None


def unit_of(name: str, table: pd.DataFrame) -> Unit | None:
    """Give the unit that the reader found for a column, or that its name or its size tells."""
    stated = json.loads(table.attrs.get("units", "{}")).get(name, "")
    if unit := _named(stated) or _named(name):
        return unit
    # People's heights are rarely labelled, and can be in only one unit.
    is_height = words_of(name) in (["height"], ["身高"]) and table[name].dtype.kind in "iuf"
    if is_height and any(not _BODY.isdisjoint(words_of(other)) for other in table.columns[:100]):
        usual = table[name].iloc[:5_000].median()
        units = (BY_SYMBOL["cm"], BY_SYMBOL["m"])
        return next((unit for unit in units if 1.3 < usual * unit.size < 2.2), None)
    return None
