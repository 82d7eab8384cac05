"""This check finds code that treats the spellings of one value as different values."""

import re
from typing import Any

import pandas as pd

from tabwright_common.spelling import spelling_key
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import quoted, texts
from ..evidence.comparisons import EQUALITIES, PATTERNS, Comparison, compared_with, comparisons
from ..evidence.keys import GROUPINGS, grouping_keys, picks_labels
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.difference import Alternative
from ..record.graph import Op

_COUNTS = GROUPINGS | {"nunique", "unique", "drop_duplicates", "mode", "set", "Counter"}
OPERATIONS = EQUALITIES | _COUNTS
_ASKS_ABOUT_SPELLING = (
    r"spell|variant|\braw\b|as (written|entered|typed)|exactly|case.sensit|写法|拼写"
)
_TIDYING = frozenset({"lower", "upper", "title", "casefold", "strip", "capitalize"})


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    if op.name in _COUNTS:
        found = (_split(op, series, name, context) for series, name in grouping_keys(op))
    else:
        found = (_missed(op, test, context) for test in comparisons(op, context))
    return next(filter(None, found), None)


def _missed(op: Op, test: Comparison, context: CheckContext) -> Suspicion | None:
    wanted = [value for value in test.values if isinstance(value, str)]
    if not wanted or test.operator not in {"eq", "ne", "label", *PATTERNS}:
        return None
    series, column, name = test.series, test.column, test.name
    actual, is_pattern = texts(series), test.operator in PATTERNS
    if is_pattern:
        if op.name not in PATTERNS:
            return None
        missed = _missed_by_pattern(op, test, actual)
    else:
        meant = {spelling_key(value) for value in wanted if value in actual}
        missed = (
            [t for t in actual if spelling_key(t) in meant and t not in wanted] if meant else []
        )
    if not missed:
        return None
    counts = series[series.isin(missed)].value_counts()
    loaded = context.loaded(test.owner, column) if test.operator == "label" else None
    if loaded is not None and loaded.isin(missed).any():
        counts = loaded[loaded.isin(missed)].value_counts()

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        left = [text for text in missed if text not in compared_with(derivation, column)]
        if not left or derivation.asks(_ASKS_ABOUT_SPELLING):
            return None
        count = sum(counts.get(text, 0) for text in left)
        loaded = context.loaded(test.owner, column)
        meant = [text for text in actual if text not in missed] if is_pattern else wanted
        other = _respelt(derivation, loaded, left, sorted(set(meant) & set(actual)))
        if other is None and op.name == "str.contains":
            other = _reworded(derivation, loaded, left, wanted[0])
        if other and not other.differs:
            return None
        cells = {"found": quoted(left), "wanted": quoted(wanted), "other": other and other.shown}
        return warn("spelling_variants", op.line, rows=count, column=name, cells=cells)

    return suspicion


def _reworded(
    derivation: Derivation, loaded: Any, variants: list[str], word: str
) -> Alternative | None:
    """Give the answer if a word inside longer values were always written as the code has it."""
    anyhow = re.compile(rf"\b{re.escape(word)}\b", re.IGNORECASE)
    if loaded is None or not derivation.rerun.is_possible or not all(map(anyhow.search, variants)):
        return None
    present = [text for text in loaded.dropna().unique() if isinstance(text, str)]
    if not set(variants) <= set(present):
        return None
    changes = {text: anyhow.sub(lambda _: word, text) for text in present if word not in text}
    return _with_texts(derivation, loaded, changes)


def _with_texts(derivation: Derivation, loaded: Any, changes: dict[str, str]) -> Alternative | None:
    kind = "category" if isinstance(loaded.dtype, pd.CategoricalDtype) else loaded.dtype
    cells = loaded.astype(object)
    mended = cells.mask(loaded.isin(changes), cells.map(changes)).astype(kind)
    return derivation.rerun.with_column(loaded, mended)


def _respelt(
    derivation: Derivation, loaded: Any, variants: list[str], meant: list[str]
) -> Alternative | None:
    """Give the answer if each variant were written as the first of `meant` that it spells."""
    usual = {spelling_key(text): text for text in reversed(meant)}
    keys = set(map(spelling_key, variants))
    if loaded is None or not keys <= usual.keys() or not derivation.rerun.is_possible:
        return None
    present = [text for text in loaded.dropna().unique() if isinstance(text, str)]
    # Otherwise the code made these spellings, and mending the table would show nothing.
    if not {*variants, *(usual[key] for key in keys)} <= set(present):
        return None
    changes = {text: usual[key] for text in present if (key := spelling_key(text)) in keys}
    return _with_texts(derivation, loaded, changes)


def _missed_by_pattern(op: Op, test: Comparison, actual: list[str]) -> list[str]:
    options = {name: operand.value for name, operand in op.kwargs.items()}
    method = getattr(pd.Series(actual, dtype=test.series.dtype).str, op.name[4:])
    hits = method(*(operand.value for operand in op.args), **options).tolist()
    meant = {spelling_key(text) for text, hit in zip(actual, hits, strict=True) if hit}
    missed = [text for text, hit in zip(actual, hits, strict=True) if not hit]
    if op.name == "str.contains" and meant and re.fullmatch(r"[\w ]{4,}", word := test.values[0]):
        whole = re.compile(rf"\b{word}\b", re.IGNORECASE)
        return [text for text in missed if spelling_key(text) in meant or whole.search(text)]
    return [text for text in missed if spelling_key(text) in meant]


def _split(op: Op, series: Any, name: str, context: CheckContext) -> Suspicion | None:
    spellings: dict[str, list[str]] = {}
    for text in (actual := texts(series)):
        spellings.setdefault(spelling_key(text), []).append(text)
    groups = [group for key, group in spellings.items() if len(group) > 1 and key]
    # Among many short codes, case may well be what tells two apart.
    if not groups or (len(actual) > 100 and len(groups) < len(actual) / 50):
        return None
    same_winner, column = False, series.name
    if op.name in ("value_counts", "mode", "Counter"):
        counts = series.value_counts()
        merged = counts.groupby([spelling_key(text) for text in counts.index]).sum()
        same_winner = merged.idxmax() == spelling_key(counts.idxmax()) and len(spellings) > 1

    def settles(later: Op) -> bool:
        winner = later.name in ("idxmax", "index") and same_winner
        tidied = _TIDYING & {later.name.removeprefix("str."), *later.words}
        return bool(winner or tidied or picks_labels(later) or later.name in ("transform", "isin"))

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        if derivation.asks(_ASKS_ABOUT_SPELLING) or (op.name == "mode" and same_winner):
            return None
        if not derivation.reaches_result(
            op, lambda later: settles(later) and not _takes_top(later)
        ):
            return None
        loaded, other = context.loaded(op, column), None
        if loaded is not None and derivation.rerun.is_possible:
            variants = [text for group in groups for text in group]
            commonest = loaded[loaded.isin(variants)].value_counts().index.tolist()
            other = _respelt(derivation, loaded, variants, commonest)
        if other and not other.differs:
            return None
        cells = {"found": quoted(groups[0], 4), "other": other and other.shown}
        facts = {"case": "groups", "column": name, "n": len(actual), "same": len(spellings)}
        return warn("spelling_variants", op.line, cells=cells, **facts)

    return suspicion


def _takes_top(op: Op) -> bool:
    return picks_labels(op) and isinstance(op.argument(0), int | slice)
