"""This check finds a filter on a value that does not occur."""

import datetime
import re
from typing import Any

import pandas as pd

from tabwright_common.missing import SENTINELS, is_placeholder
from tabwright_common.spelling import spelling_key
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import ASKS_ABOUT_GAPS, ASKS_WHETHER, GAP_TESTS, is_text, quoted, texts
from ..evidence.comparisons import EQUALITIES, PATTERNS, Comparison, compared_with, comparisons
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import Op, is_mask

OPERATIONS = EQUALITIES - {"[]", "loc", "get_group"}
_YES_OR_NO = frozenset({"yes", "y", "true", "t", "1", "no", "n", "false", "f", "0", "是", "否"})


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    for test in comparisons(op, context):
        if not len(test.series):
            continue
        if test.operator in PATTERNS:
            if not (op.value.any() if is_mask(op.value) else op.rows):
                return _pattern(op, test, context)
            if absent := _absent_alternatives(test, context):
                return _unused_alternatives(op, test, absent)
        if test.operator in ("eq", "ne") and "" in test.values and (blank := _blank(op, test)):
            return blank
        if test.operator in ("eq", "ne", "label") and (absent := _absent(op, test, context)):
            return _suspicion(op, test, absent)
    return None


def _occurring(series: Any, values: list[Any]) -> list[Any]:
    if series.dtype.kind == "M":
        return [value for value in values if (series == value).any()]
    seen = set(series.array[:300].tolist())
    if rest := [value for value in values if value not in seen]:
        seen = set(series[series.isin(rest)].unique()) | seen
    return [value for value in values if value in seen]


def _absent(op: Op, test: Comparison, context: CheckContext) -> list[Any]:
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
        known = {spelling_key(text) for text in texts(loaded)} - set(
            map(spelling_key, texts(test.series))
        )
        return [
            value for value in absent if isinstance(value, str) and spelling_key(value) not in known
        ]
    return absent


def _is_precaution(value: Any, series: Any) -> bool:
    if isinstance(value, str):
        return is_placeholder(value)
    if is_text(series):
        return bool(pd.isna(value))
    return isinstance(value, bool) or value == 0 or value in SENTINELS or bool(pd.isna(value))


def _mismatch(series: Any, value: Any) -> dict[str, str]:
    first = next(iter(series.iloc[:200].dropna()), None)
    if isinstance(value, str) and series.dtype.kind in "iufb":
        held = {"f": "numbers", "b": "booleans"}.get(series.dtype.kind, "integers")
        return {"held": held, "given": "text"}
    if isinstance(value, str) and isinstance(first, datetime.date) and series.dtype.kind != "M":
        return {"held": "date_objects", "given": "text"}
    if not isinstance(value, str) and isinstance(first, str):
        kind = "a_date" if isinstance(value, datetime.date) else "a_number"
        return {"held": "text", "given": "a_boolean" if value is True else kind}
    return {}


def _suspicion(op: Op, test: Comparison, absent: list[Any]) -> Suspicion:
    import difflib

    actual, count = texts(test.series), len(test.series)
    mismatch, column, name = _mismatch(test.series, absent[0]), test.column, test.name
    spellings = {spelling_key(text): text for text in actual}
    operator, numeric = test.operator, test.series.dtype.kind in "iuf"
    some_match = len(absent) < len(test.values)
    matched = _occurring(test.series, test.values) if some_match else []

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        if op.notes.get("explained"):
            return None
        tried = [v for v in compared_with(derivation, column) if v in actual or v in matched]
        covered = {spelling_key(value) for value in tried}
        left = [v for v in absent if spelling_key(v) not in covered]
        if covered & _YES_OR_NO:
            left = [v for v in left if spelling_key(v) not in _YES_OR_NO]
        if not left or (actual and set(actual) <= set(tried)):
            return None
        others = [key for key in spellings if key not in covered]
        near = [m for v in left for m in difflib.get_close_matches(spelling_key(v), others, 1, 0.8)]
        near += [k for v in left for k in others if len(k) > 1 and _overlap(spelling_key(v), k)]
        near = [key for key in near if key in map(spelling_key, left) or not re.search(r"\d", key)]
        excludes = operator == "ne" or any(
            t.name in ("~", "any") for t in derivation.takers.get(op, ())
        )
        harmless = excludes or (numeric and some_match) or derivation.asks(ASKS_WHETHER)
        if harmless and not (near or mismatch):
            return None
        if (
            numeric
            and not mismatch
            and derivation.asks(rf"(?<![\d.]){left[0]}\b")
            and left[0] < 1000
        ):
            return None
        longer = _containing(left[0], actual)
        has = list(dict.fromkeys(spellings[key] for key in near)) or longer or actual
        facts = {"rows": None if operator == "label" else count, "longer": bool(longer), **mismatch}
        cells = {"wanted": quoted(left), "found": quoted(has, 4)}
        return warn("absent_value", op.line, column=name, cells=cells, **facts)

    return suspicion


def _containing(wanted: Any, actual: list[str]) -> list[str]:
    """Give the longer values of which `wanted` is a whole word or phrase."""
    if not isinstance(wanted, str):
        return []
    word = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
    return [value for value in actual if word.search(value) and value.strip() != wanted]


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return len(shorter) >= (4 if shorter.isascii() else 2) and shorter in longer


def _absent_alternatives(test: Comparison, context: CheckContext) -> list[str]:
    """`"paid|open"` lists categories, where a longer list or free text is a search."""
    words = str(test.values[0]).split("|")
    if not 1 < len(words) < 4 or not all(word.replace(" ", "").isalpha() for word in words):
        return []
    loaded = context.loaded(test.owner, test.column)
    actual = [spelling_key(text) for text in texts(test.series if loaded is None else loaded)]
    return [
        w for w in words if len(actual) < 20 and not any(spelling_key(w) in text for text in actual)
    ]


def _unused_alternatives(op: Op, test: Comparison, absent: list[str]) -> Suspicion:
    """A pattern may try synonyms. It is wrong if it misspells, or the question wants more."""
    import difflib

    doubt = _suspicion(op, test._replace(values=absent), absent)
    words = str(test.values[0]).split("|")
    unmatched = [
        spelling_key(text)
        for text in texts(test.series)
        if not any(spelling_key(word) in spelling_key(text) for word in words)
    ]
    misspelt = any(difflib.get_close_matches(spelling_key(w), unmatched, 1, 0.75) for w in absent)

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        wants_each = bool(unmatched) and all(derivation.asks(re.escape(word)) for word in words)
        question = spelling_key(derivation.question)
        wants_another = any(len(key) > 1 and key in question for key in unmatched)
        return doubt(derivation) if misspelt or wants_each or wants_another else None

    return suspicion


def _blank(op: Op, test: Comparison) -> Suspicion | None:
    """Empty cells are read as missing, so a test for "" finds none of them."""
    if (op.is_sql and test.operator == "ne") or not is_text(test.series):
        return None
    gaps = int(test.series.isna().sum())
    if not gaps or any(map(pd.isna, test.values)) or (test.series == "").any():
        return None
    warning = warn("absent_value", op.line, case="blank", n=gaps, column=test.name)

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        handled = any(one.name in (*GAP_TESTS, "dropna") for one in derivation.ops)
        is_counted = derivation.followed_by(op, ("len", "shape", "sum", "any", "all", "size"))
        is_asked = derivation.asks(ASKS_ABOUT_GAPS + r"|\b(?:no|without)\b|没有")
        return warning if is_counted and is_asked and not handled else None

    return suspicion


def _pattern(op: Op, test: Comparison, context: CheckContext) -> Suspicion | None:
    pattern, count, name = str(test.values[0]), len(test.series), test.name
    loaded = context.loaded(test.owner) if test.owner.raw else None
    if loaded is not None and len(loaded) > count and any(pattern in t for t in texts(loaded)):
        return None
    near = [text for text in texts(test.series) if spelling_key(pattern) in spelling_key(text)]

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        optional = any(taker.name in ("~", "|", "any") for taker in derivation.takers.get(op, ()))
        if not near and (
            optional or derivation.asks(ASKS_WHETHER) or not re.search(r"\w\w", pattern)
        ):
            return None
        cells = {"wanted": quoted([pattern]), "found": quoted(near)}
        return warn("absent_value", op.line, case="pattern", rows=count, column=name, cells=cells)

    return suspicion
