"""A quick look at single cells, for finding headers and footers."""

import functools
import re
from typing import Literal

Kind = Literal["empty", "number", "date", "text"]

PANDAS_MISSING = (
    *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)
# In a column of numbers or dates, these mean that there is no value.
MISSING = {
    *(marker.lower() for marker in PANDAS_MISSING),
    *("-", "--", "---", "–", "—", "——", "－", "−", ".", "..", "...", "…", "?", "/", "\\n", "nat"),
    *("n.a.", "n.a", "n.d.", "n/d", "k.a.", "nil", "missing", "(null)", "(blank)", "not available"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "0000-00-00", "н/д"),
    *("0000-00-00 00:00:00", "无", "無", "暂无", "空", "缺失", "未知", "なし", "不明"),
}
CURRENCY = (
    r"(?:US|HK|NT|AU|CA|NZ|[ACRS])?\$|[€£¥￥₹₩₽₺₪฿₫₴元円원]|zł|Kč|kr\.?|Ft|руб\.?|"
    r"USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|HKD|TWD|INR|SEK|NOK|DKK|PLN|RUB|BRL"
)
MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
NUMBER = re.compile(
    rf"[-+−(]? ?(?:{CURRENCY})? *[-+−(]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[eE][-+]?\d+)?"
    rf"(?:%|{CURRENCY})?[-)]?|[$€£¥] *-|[-+]?(?i:inf|infinity)"
)
DATE = re.compile(
    r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}(?:\D.{0,25})?|\d{1,2}:\d\d[-+:\d. apmz]*|"
    rf"\d{{1,2}}[- ](?:{MONTH})[- ,]+\d{{2,4}}.{{0,15}}|(?:{MONTH}) \d{{1,2}},? \d{{4}}.{{0,15}}",
    re.IGNORECASE,
)


def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    return "text" if len(cell) > 50 else _kind_of_short(cell)


@functools.lru_cache(maxsize=8192)
def _kind_of_short(cell: str) -> Kind:
    if cell.lower() in MISSING:
        return "empty"
    if DATE.fullmatch(cell):
        return "date"
    return "number" if NUMBER.fullmatch(cell) else "text"


def show(cells: list[str]) -> str:
    """A row, as a note quotes it."""
    text = ", ".join(filter(None, map(str.strip, cells)))
    return repr(text if len(text) <= 80 else text[:80] + "…")
