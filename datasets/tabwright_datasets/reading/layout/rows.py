"""This module leaves out what is not data: empty rows, repeated headers and footnotes."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from ...table import TABLE_SLOT as TABLE
from ..cells import kind_of, show
from ..recipe import Recipe
from ..words import FOOTNOTE, RULED, TOTAL, TOTAL_INSIDE
from .body import texts
from .draft import Draft
from .sheet import filled_cells, without_page_mark

TAIL = 40
LONGEST_REPORT = 200_000
RULE = r"\s*[-=_]{3,}\s*"
LEGEND = re.compile(r"\S{1,12}[:：]|\W{1,3}|\(?\w\)|\[\w\]")


def drop_unnamed_empty_columns(recipe: Recipe, numbered: bool, inner: bool) -> None:
    """Trailing separators and margins leave these; `inner` takes spacer columns too."""
    frame = recipe.frame
    names = [str(name) for name in frame.columns if re.fullmatch(r"Unnamed: \d+", str(name))]
    if numbered:
        names = [str(frame.columns[0]), str(frame.columns[-1])]
    empty = [name for name in dict.fromkeys(names) if frame[name].isna().all()]
    if not inner:
        kept = [i for i, name in enumerate(frame.columns) if name not in empty] or [0]
        empty = [name for name in empty if name not in frame.columns[kept[0] : kept[-1]]]
    if empty and len(frame) and len(empty) < frame.shape[1]:
        recipe.assign(f"{TABLE}.drop(columns={empty!r})")
        # Without a header, a trailing separator cannot be told from a column left empty.
        recipe.note(None, "ambiguous" if numbered else "dropped", "empty_columns", n=len(empty))


def after_empty_row(frame: pd.DataFrame) -> list[str]:
    rows = texts(frame.tail(TAIL))
    gap = next((i for i, row in enumerate(rows) if not any(row)), len(rows))
    return [next(filter(None, row)) for row in rows[gap:] if any(row)]


def drop_empty(draft: Draft) -> None:
    recipe, frame = draft.recipe, draft.frame
    if frame.shape[1] == 1 or not all(column.hasnans for _, column in frame.items()):
        return
    if count := int(frame.isna().all(axis=1).sum()):
        recipe.assign(f"{TABLE}.dropna(how='all')")
        recipe.note(None, "dropped", "empty_rows", rows=count)


def drop_dividers(draft: Draft) -> None:
    """Drop repeated headers, ruled lines and comments, all known by their first cell."""
    recipe, frame = draft.recipe, draft.frame
    has_margin = frame.shape[1] > 2 and frame.columns[0] == "Unnamed: 0"
    has_margin = has_margin and not frame.iloc[:, 0].count()
    first, second = map(str, frame.columns[int(has_margin) :][:2])
    if frame[first].dtype.kind != "O":
        return
    text, other = draft.text_code(first), draft.text_code(second)
    tests = {"repeated_headers": f"({text} == {first!r}) & ({other} == {second!r})"}
    starts = recipe.evaluate(text).str
    if len(frame) < 500_000 and starts.startswith(("#", "--", "==", "__")).any():
        rest = f"{TABLE}.iloc[:, 1:].isna().all(axis=1)"
        ruled = f"{other}.fillna('---').str.fullmatch({RULE!r})"
        tests["ruled_lines"] = f"{text}.str.fullmatch({RULE!r}) & {ruled}"
        tests["comment_lines"] = f"{text}.str.startswith('# ') & {rest}"
    for key, test in tests.items():
        if count := int(recipe.evaluate(test).sum()):
            draft.keep(f"{TABLE}[~({test})]", "divider")
            recipe.note(None, "dropped", key, rows=count)


def drop_page_tops(draft: Draft) -> None:
    """A printed report has its title, ruled lines and header again on each page."""
    plan, frame = draft.plan, draft.frame
    headers = [list(filled_cells(row).values()) for row in plan.header_rows()]
    is_plain = len(headers) < 2 and not plan.header.start
    if len(frame) > (LONGEST_REPORT if plan.titles else 5_000) or (is_plain and len(frame) > 300):
        return
    titles = {without_page_mark(row) for row in plan.titles.values()}
    rows = texts(frame)
    repeats = [len(cells) > 1 and cells in headers for cells in ([*filter(None, r)] for r in rows)]
    has_pages = any(repeats) or any(why == "divider" for _, why, _ in draft.left_out)
    gone = [
        label
        for label, row, is_repeat in zip(frame.index, rows, repeats, strict=True)
        if is_repeat
        or (has_pages and without_page_mark(row) in {"", *titles} and any(row))
        or (not is_plain and RULED.fullmatch("".join(row)) and max(map(len, row)) > 4)
    ]
    if gone:
        draft.drop(gone, "divider")
        draft.recipe.note(None, "dropped", "page_tops", rows=len(gone))


def drop_facts_below(draft: Draft) -> None:
    """Leave out the few rows after the table's only gap, if none has the shape of its rows."""
    frame = draft.frame
    if not 3 < len(frame) <= LONGEST_REPORT:
        return
    steps = np.diff(draft.locate(frame.index.to_numpy()))
    gaps = np.flatnonzero(steps > 1) + 1
    if not len(gaps) or gaps[0] < 3 or len(frame) - gaps[0] > min(8, gaps[0]):
        return
    above, below = texts(frame.iloc[: gaps[0]].tail(TAIL)), texts(frame.iloc[gaps[0] :])
    kinds = [set(map(_shape, cells)) for cells in zip(*above, strict=True)]
    typed = {
        i: kind
        for i, kind in enumerate(kinds)
        if len(kind) == 1 and kind.isdisjoint(("text", "empty"))
    }
    is_closed = any(map(TOTAL.fullmatch, above[-1][:4]))
    for row in below:
        fits = all(_shape(row[column]) in kind for column, kind in typed.items())
        words = [cell for cell in row if kind_of(cell) == "text"]
        if fits or not words or (not is_closed and TOTAL_INSIDE.search(words[0])):
            return
    # One row that only lacks a value may well be data.
    is_odd = any(
        _shape(row[i]) not in {"empty", *kind} for row in below for i, kind in typed.items()
    )
    if is_odd or is_closed:
        draft.keep(f"{TABLE}.iloc[:-{len(below)}]", "footnote")
        shown = "; ".join(map(show, below[:5]))
        draft.recipe.note(None, "dropped", "rows_below", n=len(below), cells={"found": shown})


def _shape(cell: str) -> str:
    """Give a cell's kind, or for an amount with a unit, such as 12 kg, its pattern."""
    kind, pattern = kind_of(cell), re.sub(r"\d[\d.,]*", "9", cell)
    return pattern if kind == "text" and re.match(r"\W?9", pattern) else kind


def drop_footnotes(draft: Draft, after_gap: Collection[str]) -> None:
    recipe, frame = draft.recipe, draft.frame
    rows = texts(frame.tail(TAIL + 60))
    fills = [sum(map(bool, row)) for row in rows]
    usual = sorted(fills)[len(fills) * 3 // 4]
    has_numbers = any(kind_of(cell) == "number" for row in rows[:3] for cell in row)
    start = len(rows)
    while (
        start > max(1, len(rows) - TAIL) and fills[start - 1] and not _total_label(rows[start - 1])
    ):
        row, fill = rows[start - 1], fills[start - 1]
        is_marked = bool(FOOTNOTE.match(next(filter(None, row), "")))
        # A sentence with separators in it fills several cells, but with words only.
        is_prose = is_marked and all(kind_of(cell) in ("text", "empty") for cell in row)
        is_prose = is_prose and (row[0] in after_gap or row[0].count(" ") > 0) and has_numbers
        is_sparse = fill < usual and (is_marked or (fill == 2 and row[0] in after_gap))
        first = next(filter(None, row))
        is_key = fill < usual and LEGEND.fullmatch(first) is not None and has_numbers
        is_key = is_key and all(kind_of(cell) != "number" for cell in row[row.index(first) + 1 :])
        if not (fill == 1 or is_sparse or is_prose or is_key):
            break
        start -= 1
    body = rows[:start]
    for index in range(start, len(rows)):
        column, cell = next(((i, cell) for i, cell in enumerate(rows[index]) if cell), (0, ""))
        above = [row[column] for row in body if row[column]]
        is_note = kind_of(cell) == "text" and (
            FOOTNOTE.match(cell)
            or (above and not any(kind_of(other) == "text" for other in above[:-1] or above))
            or (min(fills[:start]) > 1 and _is_sentence(cell, above))
        )
        is_note = is_note or (cell.endswith((":", "：")) and has_numbers)
        is_apart = cell in after_gap and min(fills[:start]) > 1
        if is_note or is_apart or _total_label(rows[index - 1]):
            count = len(rows) - index
            by_rule = f"{TABLE}.loc[: {TABLE}.iloc[:, 1:].last_valid_index()]"
            fits = len(recipe.evaluate(by_rule)) == len(frame) - count
            draft.keep(by_rule if fits else f"{TABLE}.iloc[:-{count}]", "footnote")
            shown = "; ".join(show(row) for row in rows[index:][:5])
            recipe.note(None, "dropped", "rows_below", n=count, cells={"found": shown})
            return
    if start < len(rows) and min(fills[:start]) > 2 and kind_of(rows[-1][0]) == "text":
        recipe.note(None, "ambiguous", "may_be_footnote", cells={"found": show(rows[-1])})


def _is_sentence(cell: str, above: list[str]) -> bool:
    """It has more words than the cells above it, and is not capitalised as a long name is."""
    words, most = cell.split(), max((other.count(" ") for other in above), default=0)
    return len(words) > 3 + most and 2 * sum(word.istitle() for word in words) <= len(words)


def _total_label(row: list[str]) -> bool:
    return any(TOTAL.fullmatch(cell) for cell in row[:4])
