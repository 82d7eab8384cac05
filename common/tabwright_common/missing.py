"""This module defines what stands for a missing value: words, and codes such as -999."""

from typing import Any

PANDAS_MISSING = (
    *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)
# In a column of numbers or dates, these mean that there is no value.
MISSING_WORDS = {
    *(marker.lower() for marker in PANDAS_MISSING),
    *("-", "--", "---", "–", "—", "——", "－", "−", ".", "..", "...", "…", "?", "/", "\\n", "nat"),
    *("n.a.", "n.a", "n.d.", "n/d", "k.a.", "nil", "missing", "(null)", "(blank)", "not available"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "0000-00-00", "н/д"),
    *("0000-00-00 00:00:00", "无", "無", "暂无", "空", "缺失", "未知", "なし", "不明"),
    *("n.v.", "k. a.", "n.v.t.", "n.b.", "s/d", "n.c.", "b.d.", "нет данных", "#н/д", "#wert!"),
    *("n./a.", "n\\a", "no data", "(empty)", "无数据", "暂无数据", "不详", "未填写", "없음"),
    *("#spill!", "#calc!", "#bezug!", "#zahl!", "#n/d", "#¡div/0!", "#¡valor!", "#valeur!"),
    # Statistical offices write these for values that are not available or are withheld.
    *(":", "[x]", "[c]", "[z]", "[u]", "[w]", "(na)", "n.a.p.", "not applicable"),
}
# These say that a value is not known. They may be categories, so the reader keeps them.
UNKNOWN_WORDS = {"unknown", "notavailable", "tbd", "tba", "??", "待定"}

_NINES = [float(10**digits - 1) for digits in range(2, 11)]
_HIGH = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 888, 8888, 998, 9998, 32767, 65535]
SENTINELS = frozenset({-1, -9, -32768, 2**31 - 1, *_HIGH, *(-code for code in _HIGH)})
SENTINEL_DAYS = (
    *("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01"),
    *("2099-12-31", "2999-12-31", "9999-12-31"),
)


def is_placeholder(value: object) -> bool:
    text = str(value).strip().lower()
    return any(word in MISSING_WORDS or word in UNKNOWN_WORDS for word in (text, text.rstrip(".")))


def is_sentinel(code: float, count: int, numbers: Any) -> bool:
    """Tell whether one of `SENTINELS`, in `count` rows, lies apart from the rest of an array."""
    rest = numbers[(numbers != code) & (numbers == numbers)]
    while len(rest) > 1:
        low, high = float(rest.min()), float(rest.max())
        # A column may hold a second code of the same order, such as 998 beside 999.
        other = next((n for n in (low, high) if n in SENTINELS and abs(n) >= abs(code) / 11 > 9), 0)
        if other:
            rest = rest[rest != other]
        elif code > 0:
            return code > 3 * max(high, -low) and (count > 1 or code > 10 * high)
        elif code >= -9:
            # Small negative numbers are real in a column of changes or on a scale around zero.
            spike = low > 0 or (high >= 10 and count > (rest == 0).sum())
            return bool(low >= 0 and count > 1 and high > 2 and spike)
        else:
            return code < 3 * min(low, 0) and (low >= 0 or count > 1 or code < -100)
    return False


def sentinel_days(moments: Any) -> list[str]:
    """Find the usual stand-ins for "no date" that lie 20 years from the rest of an array."""
    found = []
    for end in (moments.min(), moments.max()):
        if (day := str(end)[:10]) in SENTINEL_DAYS and len(rest := moments[moments != end]):
            gaps = abs(rest.astype("datetime64[D]") - end.astype("datetime64[D]"))
            found += [day] * bool(gaps.min().astype(int) > 20 * 365)
    return found
