"""A category or a year that the question names and that played no part in the result."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..graph import FRAMES, strings_in
from ..story import Finding, Story
from .comparisons import compared_with
from .values import is_placeholder, is_text, plain

_LOOKED_AT = 2_000
_COMMON_WORDS = frozenset(
    "all and any are average both but can count data date day each first for from full good has "
    "high how last low many max mean median min month more most name new none normal not number "
    "off one only order other out over per rate same standard sum than that the time top total "
    "true false two type value was week what which who with year yes "
    "全部 所有 其他 合计 总计 平均 一般 数量 正常".split()
)
_INCLUDED = (
    r"(including|incl\.|regardless of|whether|such as|e\.g\.|even|包括|包含|无论|不论)[^.?;。？]*$"
)
_YEAR = r"(?<![\d.,$#-])(?:19|20)\d\d(?![\d%]|[.,]\d)"


def review(story: Story) -> Finding | None:
    used = story.columns()
    if not (story.question and story.has_value and used) or "absent_value" in story.found:
        return None
    words = _words_in_code(story)
    named = {name for op in story.ops for name in story.needs[op]} | words
    shown = story.value.columns if isinstance(story.value, pd.DataFrame) else ()
    code = " ".join(words).casefold()
    headers = " ".join(str(name) for t in story.tables.values() for name in t.columns).casefold()
    headers += " " + " ".join(story.tables).casefold()
    years = [y for y in re.findall(_YEAR, story.question) if y not in code and y not in headers]
    accounted: set[str] = set()
    ignored: list[tuple[str, Any, str]] = []
    for name, column in _columns(story, used):
        in_play = name in named or (name in shown and len(story.value) < len(column))
        for value in _categories(column, story.question):
            if plain(value) in code.replace(" ", "") or value.casefold().strip() in headers:
                continue
            if in_play and not _only_other_values(story, name):
                accounted.add(plain(value))
            else:
                ignored.append(("category", name, value))
        for year in _years(name, column, years):
            if in_play and _may_pick_a_year(story, name, words):
                accounted.add(year)
            else:
                ignored.append(("year", name, year))
    for kind, name, value in ignored:
        if plain(value) not in accounted:
            text = f"never uses a {kind} in `{name}` that the question names"
            line = story.roots[0].line
            return Finding(f"ignored_{kind}", line, text, repr(value) if kind != "year" else value)
    return None


def _words_in_code(story: Story) -> set[str]:
    words: set[str] = set()
    for op in story.ops:
        words |= op.words
        if op.table is None and op.value is not None:
            is_label = op.site is not None and op.name == "<literal>" and _is_label(op, story)
            words.update(() if is_label else (*strings_in(op.value), str(op.value)[:2000]))
    return words


def _is_label(op: Any, story: Story) -> bool:
    """Text that only captions the result, as in `{"Berlin revenue": total}`."""
    takers = story.takers.get(op, ())
    return isinstance(op.value, str) and all(
        t in story.roots and t.name == "<value>" for t in takers
    )


def _columns(story: Story, used: dict[str, list[str]]) -> Iterator[tuple[Any, Any]]:
    in_use = {name for table in used for name in story.tables[table].columns}
    for table, frame in story.tables.items():
        joinable = not in_use.isdisjoint(frame.columns) and not in_use >= set(frame.columns)
        if table in used or joinable:
            for position, (name, column) in enumerate(frame.items()):
                if position < 80 and (table in used or name not in in_use):
                    yield name, column


def _spread(column: Any) -> Any:
    if len(column) <= _LOOKED_AT:
        return column.array
    return column.array[:: len(column) // _LOOKED_AT | 1]


def _categories(column: Any, question: str) -> list[str]:
    if not is_text(column):
        return []
    values = [value for value in _spread(column).unique().tolist() if isinstance(value, str)]
    if not 1 < len(values) <= 300:
        return []
    lowered = question.casefold()
    found = [v for v in values if _stem(v) in lowered and _is_named(v.strip(), question)]
    return [] if len(set(map(plain, found))) == len(set(map(plain, values))) else found


def _stem(value: str) -> str:
    text = value.strip().casefold()
    return text[:-1] if len(text) > 2 and text[-1] in "市省区部" else text


def _is_named(value: str, question: str) -> bool:
    text = _stem(value)
    if len(text) < 2 or text in _COMMON_WORDS or is_placeholder(text) or text[0].isdigit():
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


def _only_other_values(story: Story, name: Any) -> bool:
    """Whether all that the code does with a column is to keep some other values of it."""
    uses = [op for op in story.ops if op.selects == (name,) or name in op.mentions() - {""}]
    takers = [taker for op in uses if op.selects for taker in story.takers.get(op, ())]
    negated = any(op.name == "~" for op in story.ops) or story.asks(
        r"\bnot\b|non-|exclu|except|other than|without|share|percent|proportion|fraction|ratio|[不非除未占]"
    )
    keeps = bool(takers) and all(taker.name in ("eq", "isin") for taker in takers)
    return (
        keeps
        and not negated
        and all(op.selects for op in uses)
        and bool(compared_with(story, name))
    )


def _years(name: Any, column: Any, years: list[str]) -> list[str]:
    if not years:
        return []
    values = _spread(column)
    if column.dtype.kind == "M":
        found = {str(int(year)) for year in pd.DatetimeIndex(values).year.dropna().unique()}
    elif column.dtype.kind in "iuf" and re.search(r"year|yr|年|season", str(name), re.IGNORECASE):
        found = {str(int(year)) for year in pd.Series(values).dropna().unique()}
    elif is_text(column):
        dated = r"((?:19|20)\d\d)(?:$|[-/年.Q])|\d\d?[-/.]\d\d?[-/.](\d{4})"
        matches = [re.match(dated, str(text)) for text in values.unique().tolist()]
        found = {match[1] or match[2] for match in matches if match}
    else:
        return []
    # With one year in the data, or every year named, there is nothing to leave out.
    spans = len(years) == 2 and found and min(years) <= min(found) and max(found) <= max(years)
    return [] if found <= set(years) or spans else [year for year in years if year in found]


def _may_pick_a_year(story: Story, name: Any, words: set[str]) -> bool:
    """A date column that is only read for its month or its day picks no year."""
    within_a_year = {"dt.month", "dt.quarter", "dt.month_name", "dt.day_name", "dt.dayofweek"}
    parts = {op.name for op in story.ops if op.column == name and op.name.startswith("dt.")}
    compared = compared_with(story, name)
    shows_rows = isinstance(story.value, FRAMES) and not parts
    return (
        shows_rows
        or not parts
        or not parts <= within_a_year
        or any(len(str(v)) > 3 and str(v)[:2].isdigit() for v in compared)
    )
