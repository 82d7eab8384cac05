"""These functions take a quick look at single cells, for finding headers and footers."""

import functools
import re
from typing import Literal

from tabwright_common.missing import MISSING_WORDS
from tabwright_common.text import shorten
from tabwright_common.words import MONTH, SCALES

from .months import names_a_day

Kind = Literal["empty", "number", "date", "text"]

CURRENCY = (
    r"(?:US|HK|NT|AU|CA|NZ|[ACRS])?\$|[€£¥￥₹₩₽₺₪฿₫₴元円원]|zł|Kč|kr\.?|Ft|руб\.?|"
    r"[美港日欧]元|грн\.?|Rs\.?|"
    r"USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|HKD|TWD|INR|SEK|NOK|DKK|PLN|RUB|BRL"
)
SCALE = "|".join(SCALES)
NUMBER = re.compile(
    rf"[-+−(]? ?(?:{CURRENCY})? *[-+−(]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[eE][-+]?\d+)?"
    rf"(?:{SCALE})?(?:%|{CURRENCY})?[-)]?|[$€£¥] *-|[-+]?(?i:inf|infinity)"
)
DATE = re.compile(
    r"\d{1,4}[-/.年년] ?\d{1,2}[-/.月월] ?\d{1,4}(?:\D.{0,25})?|\d{1,2}:\d\d[-+:\d. apmz]*|"
    rf"\d{{1,2}}[- ](?:{MONTH})[- ,]+\d{{2,4}}.{{0,15}}|(?:{MONTH}) \d{{1,2}},? \d{{4}}.{{0,15}}|"
    rf"[a-z]{{3}} (?:{MONTH}) +\d\d? [\d:]{{8}} \d{{4}}",
    re.IGNORECASE,
)


def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    return "text" if len(cell) > 50 else _kind_of_short(cell)


@functools.lru_cache(maxsize=8192)
def _kind_of_short(cell: str) -> Kind:
    if cell.lower() in MISSING_WORDS:
        return "empty"
    if DATE.fullmatch(cell) or names_a_day(cell):
        return "date"
    return "number" if NUMBER.fullmatch(cell) else "text"


def show(cells: list[str]) -> str:
    text = ", ".join(filter(None, map(str.strip, cells)))
    return repr(shorten(text, 80))
