"""A filter on a value that does not occur."""

import datetime
import re
from typing import Any

import pandas as pd

from ..context import Context
from ..graph import Op, is_mask
from ..story import Finding, Story, Verdict
from .comparisons import EQUALITIES, PATTERNS, Comparison, compared_with, comparisons
from .sentinel import SENTINELS
from .values import ASKS_WHETHER, is_placeholder, is_text, plain, quoted, rows, texts

OPERATIONS = EQUALITIES - {"[]", "loc", "get_group"}
_YES_OR_NO = frozenset({"yes", "y", "true", "t", "1", "no", "n", "false", "f", "0", "是", "否"})


def inspect(op: Op, context: Context) -> Verdict | None:
    for test in comparisons(op, context):
        if not len(test.series):
            continue
        if test.operator in PATTERNS:
            if not (op.value.any() if is_mask(op.value) else op.rows):
                return _pattern(op, test, context)
            if absent := _absent_alternatives(test, context):
                return _verdict(op, test._replace(values=absent), absent)
        if test.operator in ("eq", "ne", "label") and (absent := _absent(op, test, context)):
            return _verdict(op, test, absent)
    return None


def _occurring(series: Any, values: list[Any]) -> list[Any]:
    if series.dtype.kind == "M":
        return [value for value in values if (series == value).any()]
    seen = set(series.array[:300].tolist())
    if rest := [value for value in values if value not in seen]:
        seen = set(series[series.isin(rest)].unique()) | seen
    return [value for value in values if value in seen]


def _absent(op: Op, test: Comparison, context: Context) -> list[Any]:
    if op.name == "eq" and is_mask(op.value) and op.value.any():
        return []
    present = _occurring(test.series, test.values)
    absent = [v for v in test.values if v not in present and not _is_precaution(v, test.series)]
    loaded = context.loaded(test.owner, test.column) if absent else None
    if loaded is None:
        return absent
    # A real value that these particular rows lack is an honest zero.
    if test.owner.raw or test.operator == "label":
        return [value for value in absent if value not in _occurring(loaded, absent)]
    if len(loaded) > len(test.series):
        known = {plain(text) for text in texts(loaded)} - set(map(plain, texts(test.series)))
        return [value for value in absent if isinstance(value, str) and plain(value) not in known]
    return absent


def _is_precaution(value: Any, series: Any) -> bool:
    if isinstance(value, str):
        return is_placeholder(value)
    if is_text(series):
        return bool(pd.isna(value))
    return isinstance(value, bool) or value == 0 or value in SENTINELS or bool(pd.isna(value))


def _mismatch(series: Any, value: Any) -> str:
    first = next(iter(series.iloc[:200].dropna()), None)
    if isinstance(value, str) and series.dtype.kind in "iufb":
        held = {"f": "numbers", "b": "booleans"}.get(series.dtype.kind, "integers")
        return f"it holds {held} and is compared with text"
    if isinstance(value, str) and isinstance(first, datetime.date) and series.dtype.kind != "M":
        return "it holds date objects and is compared with text"
    if not isinstance(value, str) and isinstance(first, str):
        kind = "a date" if isinstance(value, datetime.date) else "a number"
        return f"it holds text and is compared with {'a boolean' if value is True else kind}"
    return ""


def _verdict(op: Op, test: Comparison, absent: list[Any]) -> Verdict:
    import difflib

    actual, count = texts(test.series), len(test.series)
    mismatch, column, name = _mismatch(test.series, absent[0]), test.column, test.name
    spellings = {plain(text): text for text in actual}
    operator, numeric = test.operator, test.series.dtype.kind in "iuf"
    some_match = len(absent) < len(test.values)
    matched = _occurring(test.series, test.values) if some_match else []

    def verdict(story: Story) -> Finding | None:
        tried = [v for v in compared_with(story, column) if v in actual or v in matched]
        covered = {plain(value) for value in tried}
        left = [v for v in absent if plain(v) not in covered]
        if covered & _YES_OR_NO:
            left = [v for v in left if plain(v) not in _YES_OR_NO]
        if not left or (actual and set(actual) <= set(tried)):
            return None
        others = [key for key in spellings if key not in covered]
        near = [m for v in left for m in difflib.get_close_matches(plain(v), others, 1, 0.8)]
        near += [k for v in left for k in others if len(k) > 1 and _overlap(plain(v), k)]
        near = [key for key in near if key in map(plain, left) or not re.search(r"\d", key)]
        excludes = operator == "ne" or any(t.name in ("~", "any") for t in story.takers.get(op, ()))
        harmless = excludes or (numeric and some_match) or story.asks(ASKS_WHETHER)
        if harmless and not (near or mismatch):
            return None
        if numeric and not mismatch and story.asks(rf"(?<![\d.]){left[0]}\b") and left[0] < 1000:
            return None
        where = name if operator == "label" else f"the {rows(count)} of {name}"
        text = f"looks for a value that does not occur in {where}"
        longer = _containing(left[0], actual)
        text += ", except as part of longer values" if longer else ""
        has = list(dict.fromkeys(spellings[key] for key in near)) or longer or actual
        hint = f"; the data has {quoted(has, 4)}" if has else ""
        text += f": {mismatch}" if mismatch else ""
        return Finding("absent_value", op.line, text, f"no {quoted(left)}{hint}")

    return verdict


def _containing(wanted: Any, actual: list[str]) -> list[str]:
    """The longer values of which `wanted` is a whole word or phrase."""
    if not isinstance(wanted, str):
        return []
    word = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
    return [value for value in actual if word.search(value) and value.strip() != wanted]


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return len(shorter) >= (4 if shorter.isascii() else 2) and shorter in longer


def _absent_alternatives(test: Comparison, context: Context) -> list[str]:
    """`"paid|open"` lists categories, where a longer list or free text is a search."""
    words = str(test.values[0]).split("|")
    if not 1 < len(words) < 4 or not all(word.replace(" ", "").isalpha() for word in words):
        return []
    loaded = context.loaded(test.owner, test.column)
    actual = [plain(text) for text in texts(test.series if loaded is None else loaded)]
    return [w for w in words if len(actual) < 20 and not any(plain(w) in text for text in actual)]


def _pattern(op: Op, test: Comparison, context: Context) -> Verdict | None:
    pattern, count, name = str(test.values[0]), len(test.series), test.name
    loaded = context.loaded(test.owner) if test.owner.raw else None
    if loaded is not None and len(loaded) > count and any(pattern in t for t in texts(loaded)):
        return None
    near = [text for text in texts(test.series) if plain(pattern) in plain(text)]

    def verdict(story: Story) -> Finding | None:
        optional = any(taker.name in ("~", "|", "any") for taker in story.takers.get(op, ()))
        if not near and (optional or story.asks(ASKS_WHETHER) or not re.search(r"\w\w", pattern)):
            return None
        hint = f"; the data has {quoted(near)}" if near else ""
        text = f"looks for a pattern that matches none of the {rows(count)} of {name}"
        return Finding("absent_value", op.line, text, f"no {quoted([pattern])}{hint}")

    return verdict
