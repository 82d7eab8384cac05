"""This module finds the units and scales that titles, headers and cell formats state."""

import re

from ..cells import CURRENCY
from ..columns.affixes import MEASURES

SCALE = (
    r"thousands?|millions?|billions?|trillions?|lakhs?|crores?|tausend|millionen|milliarden|"
    r"milliers|milliards|miles de \w+|millones|milhões|mio\.?|mrd\.?|tsd\.?|тыс\.?|млн\.?|млрд\.?"
)
MONEY = (
    rf"(?:(?<![a-z])(?-i:{CURRENCY})(?![a-z])|"
    r"(?:us |u\.s\. )?dollars|euros?|pounds|yuan|yen|руб\w*)"
)
SIGN = r"(?:(?:US|HK|[AC])?\$|[€£¥₹]|\b(?-i:USD|EUR|GBP|CHF|CNY|RMB|JPY|CAD|AUD|INR|SEK))"
THOUSANDS = r"['’]?000['’]?s?(?![\d,.]\d|\d)"
HAN = (
    r"(?:[百千]?万|[十百]?亿|千|百萬|萬|億)"
    r"(?:美元|港元|元|円|人次|人|吨|户|平方米|千瓦时|件|台|公顷)"
)
SCALED = re.compile(
    rf"{SIGN} ?(?:in )?(?:{THOUSANDS}|(?:{SCALE}|mn|bn|mm|[kmb])(?!\w))|"
    r"\b(?-i:[TkM](?:EUR|CHF|SEK|USD|€))|"
    rf"(?:(?<=\bin )|(?<=\ben )|(?<=[(\[])|(?<=, )|(?<=в )|^)(?:{SCALE})(?!\w)"
    rf"(?: (?:of |d['’]|de )?(?:\w+ ){{0,2}}?{MONEY})?|"
    rf"(?:(?<=\bin )|(?<=[(\[])|^)(?:{THOUSANDS}|1[ ,.]?000s?(?= {MONEY}|[)\]]))(?: {MONEY})?|"
    rf"(?<![\d.]){HAN}",
    re.IGNORECASE,
)
DECLARED = re.compile(
    r"(?:\bunits?(?: of measure(?:ment)?)?|\beinheit|\bunité|\bunidad|"
    r"(?:(?<![\u4e00-\u9fff])|(?<=金额)|(?<=货币)|(?<=计量)|(?<=表))(?:单位|單位|単位))"
    r"\s*[:：]\s*(?!.{0,20}(?:公司|局|中心|学校|医院))([^;；()（）:：]{1,40}?)\s*(?:$|[;；()（）]|\s\S+[:：])",
    re.IGNORECASE,
)
MEASURE = rf"{MONEY}|%|per ?cent(?:age)?|(?-i:{MEASURES})(?:/\w{{1,3}})?|tonnes|tons|人次"
# "Unit:" and 单位 may also name a department.
NAMES_A_UNIT = re.compile(
    rf"\b(?:{MEASURE}|{SCALE}|numbers?|persons|index)\b|[%$€£¥\d]|^[^a-z]*[^a-z部处科室厂院所组队]$",
    re.IGNORECASE,
)
UNSCALED = re.compile(
    rf"[(\[（]\s*(?:in )?({MEASURE})\s*[)\]）]|(?:\bin|,| /) ({MEASURE})\s*$|\s({SIGN}|%)$",
    re.IGNORECASE,
)
# A table's scale is not that of its years, codes, rates and shares.
UNSCALED_NAME = re.compile(
    r"%|\b(?:per ?cent\w*|share|rate|ratio|per|year|id|no|code|rank|index|notes?)\b|"
    r"率|比|序号|编[号码]|行\s*次|年份|代码",
    re.IGNORECASE,
)
FORMAT_TEXT = re.compile(r'\[\$([^\]-]+)[^\]]*\]|\[[^\]]*\]|"([^"]*)"|[_*].|\\(.)|([$€£¥￥₹₩])')


def stated_unit(text: str) -> str | None:
    text = " ".join(text.split())[:400]
    if (found := DECLARED.search(text)) and NAMES_A_UNIT.search(found[1]):
        return found[1]
    if found := SCALED.search(text):
        return found[0]
    found = UNSCALED.search(text)
    return next(filter(None, found.groups())) if found else None


def is_money(unit: str) -> bool:
    return re.search(f"{SIGN}|{MONEY}", unit, re.IGNORECASE) is not None


def format_unit(number_format: str) -> str | None:
    """Give the currency or unit that a number format shows beside each value."""
    section = number_format.split(";")[0]
    rest = FORMAT_TEXT.sub("", section)
    if "%" in rest:
        return "fraction, shown as %"
    # Commas after the digits scale only what is shown, so a K or M there is not the value's.
    if not re.search("[0#]", rest) or re.search(r"[0#],+(?![,0#])", rest):
        return None
    text = "".join("".join(groups) for groups in FORMAT_TEXT.findall(section)).strip(" ()-+\xa0")
    return text if re.search(r"[^\W\d_]|[$€£¥￥₹₩%°]", text) else None
