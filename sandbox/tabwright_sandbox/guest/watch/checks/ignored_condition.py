"""This check finds a category or a year that the question names, and the code never uses."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tabwright_common.missing import is_placeholder
from tabwright_common.roles import name_suggests
from tabwright_common.spelling import bare_name, fold, spelling_key
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.comparisons import compared_with
from ..evidence.outcome import uses_earlier_step
from ..evidence.question import NUMBER_WORDS
from ..record.derivation import Derivation
from ..record.graph import Op, strings_in

_LOOKED_AT = 5_000
_MOST_CATEGORIES = 300
_FEW_CATEGORIES = 30
_METHOD_WORDS = ("alpha", "beta", "gamma", "delta", "sigma", "lambda", "theta", "zero")
_COMMON_WORDS = (
    " all and any are average both but can count data date day each first for from full good has"
    " high how last low many max mean median min month more most name new none normal not number"
    " off one only order other out over per rate same standard sum than that the time top total"
    " true false two type value was week what which who with year yes"
    " 全部 所有 其他 合计 总计 平均 一般 数量 正常 "
)
_INCLUDED = (
    r"(including|incl\.|regardless of|whether|such as|e\.g\.|\beven\b|包括|包含|无论|不论)"
    r"[^.?;。？]*$"
)
_NEGATED = (
    r"\bnot\b|non-|exclu|except|other than|without|share|percent|proportion|fraction|ratio"
    r"|\b(?:leav\w+|left|filter\w*|tak\w+) out|\b(?:ignor|omit|drop|remov|skip)|apart from|besides"
    r"|\b(?:no|neither|never)\b|n't\b|[不非除未占没]|去掉|以外|之外"
)
_WITHIN_A_YEAR = {"dt.month", "dt.quarter", "dt.month_name", "dt.day_name", "dt.dayofweek"}
_YEAR = r"(?<![\d.,$#-])(?:19|20)\d\d(?![\d%]|[.,]\d)"


def review(derivation: Derivation) -> AnswerWarning | None:
    used = derivation.columns()
    if not (derivation.question and derivation.has_value and used) or derivation.found & {
        "absent_value",
        "list_as_text",
        "not_checked",
    }:
        return None
    if uses_earlier_step(derivation):
        return None
    words = _words_in_code(derivation)
    named = set(map(bare_name, words.union(*derivation.needs.values())))
    code = " ".join(words).casefold()
    letters = bare_name(fold(code))
    headers = " ".join(
        str(name) for t in derivation.tables.values() for name in t.columns
    ).casefold()
    headers += " " + " ".join(derivation.tables).casefold()
    years = [
        y for y in re.findall(_YEAR, derivation.question) if y not in code and y not in headers
    ]
    accounted: set[str] = set()
    ignored: list[tuple[str, Any, str]] = []
    for name, column in _columns(derivation, used, bool(years)):
        distinct = _distinct(column)
        in_play = bare_name(name) in named
        for value in _categories(distinct, derivation.question):
            if bare_name(spelling_key(value)) in letters or value.casefold().strip() in headers:
                continue
            if in_play and not _only_other_values(derivation, name):
                accounted.add(spelling_key(value))
            else:
                ignored.append(("category", name, value))
        for year in _years(distinct, years):
            if in_play and _may_pick_a_year(derivation, name):
                accounted.add(year)
            else:
                ignored.append(("year", name, year))
    for kind, name, value in ignored:
        if spelling_key(value) not in accounted:
            cells = {"found": repr(value) if kind != "year" else value}
            return warn(f"ignored_{kind}", derivation.roots[0].line, column=name, cells=cells)
    return None


def _words_in_code(derivation: Derivation) -> set[str]:
    words: set[str] = set()
    for op in derivation.ops:
        words |= op.words
        for _, _, values in op.notes.get("compared", ()):
            words.update(strings_in(values[:300]))
        if op.table is None and op.value is not None:
            is_label = op.site is not None and op.name == "<literal>" and _is_label(op, derivation)
            words.update(() if is_label else (*strings_in(op.value), str(op.value)[:2000]))
    return words


def _is_label(op: Op, derivation: Derivation) -> bool:
    """Tell whether a text only captions the result, as in `{"Berlin revenue": total}`."""
    return all(later.name in ("<value>", "DataFrame", "Series") for later in derivation.after(op))


def _columns(
    derivation: Derivation, used: dict[str, list[str]], years: bool
) -> Iterator[tuple[Any, Any]]:
    """Give the columns that could hold a category or a year, also in joinable tables."""
    in_use = {name for table in used for name in derivation.tables[table].columns}
    for table, frame in derivation.tables.items():
        if table not in used and in_use.isdisjoint(frame.columns):
            continue
        names = [
            name
            for name, dtype in zip(frame.columns, frame.dtypes.tolist(), strict=True)
            if dtype.kind in "OU" or (years and (dtype.kind == "M" or name_suggests("year", name)))
        ]
        yield from ((n, frame[n]) for n in names[:60] if table in used or n not in in_use)


def _distinct(column: Any) -> list[Any]:
    values = column.array
    if len(values) > _LOOKED_AT:
        values = values.take(np.arange(0, len(values), len(values) // 500 | 1))
    if isinstance(values, pd.arrays.DatetimeArray):
        return list(set(values.year.tolist()))
    try:
        return list(values.unique()[: _MOST_CATEGORIES + 1].tolist())
    except TypeError:
        return []


def _categories(distinct: list[Any], question: str) -> list[str]:
    values = [value for value in distinct if isinstance(value, str)]
    if not 1 < len(values) <= _MOST_CATEGORIES:
        return []
    lowered = question.casefold()
    found = [v for v in values if _stem(v) in lowered and _is_named(v.strip(), question)]
    # Among many names, some are bound to be ordinary words too.
    is_many = len(values) > _FEW_CATEGORIES
    found = [v for v in found if not _is_ordinary_word(v.strip(), question, is_many)]
    return (
        found if found and set(map(spelling_key, found)) != set(map(spelling_key, values)) else []
    )


def _is_ordinary_word(value: str, question: str, is_among_many: bool) -> bool:
    """Tell whether a name such as "Four" or "Alpha" is in the question only in its usual sense."""
    word = value.casefold()
    if not (word.isascii() and word.isalpha()):
        return False
    if re.search(rf"(?i:\b{word}\b)(?:\)? ?[=<>]| (?i:decimal|digit|level|of 0?\.\d))", question):
        return True
    is_marked = re.search(rf"""(?:['"“‘`]|\w,? (?=[A-Z]))(?i:{word})""", question)
    is_doubtful = word in (*NUMBER_WORDS, *_METHOD_WORDS) or (is_among_many and value != word)
    return is_doubtful and not is_marked


def _stem(value: str) -> str:
    text = value.strip().casefold()
    return text[:-1] if len(text) > 2 and text[-1] in "市省区部" else text


def _is_named(value: str, question: str) -> bool:
    text = _stem(value)
    if len(text) < 2 or f" {text} " in _COMMON_WORDS or is_placeholder(text) or text[0].isdigit():
        return False
    if not text.isascii():
        match = re.search(re.escape(text), question, re.IGNORECASE)
    elif len(text) == 2:
        match = re.search(rf"(?<![A-Za-z]){re.escape(value)}(?![A-Za-z])", question)
        match = match if value != text else None
    else:
        pattern = rf"(?<![a-z0-9_-]){re.escape(text)}s?(?![a-z0-9_])"
        match = re.search(pattern, question, re.IGNORECASE)
    return bool(match and not re.search(_INCLUDED, question[: match.start()], re.IGNORECASE))


def _only_other_values(derivation: Derivation, name: Any) -> bool:
    """Tell whether all that the code does with a column is to keep some other values of it."""
    uses = [op for op in derivation.ops if op.selects == (name,) or name in op.mentions() - {""}]
    uses = [op for op in uses if not (op.is_sql and op.selects and op.has_columns)]
    takers = [taker for op in uses if op.selects for taker in derivation.takers.get(op, ())]
    negated = any(op.name in ("~", "sub") for op in derivation.ops) or derivation.asks(_NEGATED)
    keeps = bool(takers) and all(taker.name in ("eq", "isin") for taker in takers)
    return (
        keeps
        and not negated
        and all(op.selects for op in uses)
        and bool(compared_with(derivation, name))
    )


def _years(distinct: list[Any], years: list[str]) -> list[str]:
    if not any(year in str(value) for year in years for value in distinct):
        return []
    dated = r"((?:19|20)\d\d)(?:$|[-/年.Q])|\d\d?[-/.]\d\d?[-/.](\d{4})"
    matches = [re.match(dated, str(value)) for value in distinct]
    found = {match[1] or match[2] for match in matches if match}
    if len(matches) > 2 * sum(map(bool, matches)):
        return []
    # With one year in the data, or every year named, there is nothing to leave out.
    spans = len(years) == 2 and found and min(years) <= min(found) and max(found) <= max(years)
    return [] if found <= set(years) or spans else [year for year in years if year in found]


def _may_pick_a_year(derivation: Derivation, name: Any) -> bool:
    """It may not if a date is only read for its month or day, or only matched to other years."""
    uses = [op for op in derivation.ops if op.column == name]
    tests = [test for op in uses for test in op.notes.get("compared", ())]
    dated = [how for _, how, values in tests if any(re.match(_YEAR, str(v)) for v in values)]
    if dated:
        return any(how != "eq" for how in dated) or any(op.name == "~" for op in derivation.ops)
    parts = {op.name for op in uses if op.name.startswith("dt.")}
    return not parts or not parts <= _WITHIN_A_YEAR
