"""This module finds rows that are not data: empty ones, repeated headers, totals and footnotes."""

import math
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ...table import TABLE_SLOT as TABLE
from ..cells import SCALES, kind_of, show
from ..recipe import Recipe, column_code

TAIL = 40
TOTAL_WORDS = (
    r"(?:grand |overall )?total(?:s|e|es|t| général| general)?|sum|summe|gesamt(?:summe|ergebnis)?|"
    r"insgesamt|(?:eind)?totaal|summa?|suma|i alt|yhteensä|razem|ogółem|celkem|spolu|összesen|"
    r"(?:genel )?toplam|jumlah|tổng cộng|σύνολο|итого|всего|разом|всього|"
    r"[合总總総共累]\s*[计計]|計|总和|汇总|합계|총계"
)
TOTAL = re.compile(rf"(?:{TOTAL_WORDS})\s*[:：]?", re.IGNORECASE)
TOTAL_INSIDE = re.compile(rf"\b(?:{TOTAL_WORDS}|all|overall)\b|[合总總][计計]", re.IGNORECASE)
WHOLE = re.compile(r"all|overall|world|全国|全國|全省|全市|全部", re.IGNORECASE)
SUBTOTAL = r"(?i)\s*(?:.*(?:sub-? ?total|zwischensumme|小[计計]).*|.+ total|.+[合汇][计总])\s*"
STATISTIC = re.compile(r"(?:average|avg|mean|median|min|max|count|平均值?)[:：]?", re.IGNORECASE)
FOOTNOTE = re.compile(
    r"[*†‡©※\x1a]|#\s|\(?\d+ (?:rows?|records?)|\[\d\] |"
    r"(?:注|备注|備註|说明|(?:数据|资料)?来源|制表)|"
    r"(?:sources?|notes?|quelle|stand)\s*[:：]|"
    r"(?:generated|exported|printed|prepared|last updated|end of|copyright|page \d)\b",
    re.IGNORECASE,
)
RULE = r"\s*[-=_]{3,}\s*"


def _texts(frame: pd.DataFrame) -> list[list[str]]:
    cells = frame.to_numpy(dtype=object, na_value="")
    return [["" if cell is pd.NaT else str(cell).strip() for cell in row] for row in cells]


def _as_text(name: str, frame: pd.DataFrame) -> str:
    code = column_code(name)
    return code if frame[name].dtype == "str" else f"{code}.astype('str')"


def drop_other_rows(recipe: Recipe, after_gap: Collection[str] = (), empty: bool = True) -> bool:
    """`after_gap` holds the first cells of the last rows that a blank line sets apart."""
    before, steps = len(recipe.frame), len(recipe.lines)
    after_gap = {*after_gap, *(_after_empty_row(recipe.frame) if empty else ())}
    if empty:
        _drop_empty(recipe)
    if recipe.frame.shape[1] > 1 and len(recipe.frame) > 1:
        _drop_dividers(recipe)
        _drop_footnotes(recipe, after_gap)
        _drop_subtotals(recipe)
        _drop_total(recipe)
        _note_total_on_top(recipe)
    if len(recipe.lines) > steps:
        recipe.assign(f"{TABLE}.reset_index(drop=True)")
    return len(recipe.frame) < before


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
        message = f"Columns with no name or values were left out: {len(empty)}."
        # Without a header, a trailing separator cannot be told from a column left empty.
        recipe.note(None, "ambiguous" if numbered else "dropped", message)


def _after_empty_row(frame: pd.DataFrame) -> list[str]:
    rows = _texts(frame.tail(TAIL))
    gap = next((i for i, row in enumerate(rows) if not any(row)), len(rows))
    return [next(filter(None, row)) for row in rows[gap:] if any(row)]


def _drop_empty(recipe: Recipe) -> None:
    frame = recipe.frame
    if frame.shape[1] == 1 or not all(column.hasnans for _, column in frame.items()):
        return
    if count := int(frame.isna().all(axis=1).sum()):
        recipe.assign(f"{TABLE}.dropna(how='all')")
        recipe.note(None, "dropped", f"Rows with no values were left out: {count:,}.")


def _drop_dividers(recipe: Recipe) -> None:
    """Drop repeated headers, ruled lines and comments, all known by their first cell."""
    frame = recipe.frame
    has_margin = frame.shape[1] > 2 and frame.columns[0] == "Unnamed: 0"
    has_margin = has_margin and not frame.iloc[:, 0].count()
    first, second = map(str, frame.columns[int(has_margin) :][:2])
    if frame[first].dtype.kind != "O":
        return
    text, other = _as_text(first, frame), _as_text(second, frame)
    tests = {"Repeats of the header": f"({text} == {first!r}) & ({other} == {second!r})"}
    starts = recipe.evaluate(text).str
    if len(frame) < 500_000 and starts.startswith(("#", "--", "==", "__")).any():
        rest = f"{TABLE}.iloc[:, 1:].isna().all(axis=1)"
        ruled = f"{other}.fillna('---').str.fullmatch({RULE!r})"
        tests["Ruled lines"] = f"{text}.str.fullmatch({RULE!r}) & {ruled}"
        tests["Comment lines"] = f"{text}.str.startswith('# ') & {rest}"
    for what, test in tests.items():
        if count := int(recipe.evaluate(test).sum()):
            recipe.assign(f"{TABLE}[~({test})]")
            recipe.note(None, "dropped", f"{what} were left out: {count:,}.")


def _drop_footnotes(recipe: Recipe, after_gap: Collection[str]) -> None:
    frame = recipe.frame
    rows = _texts(frame.tail(TAIL + 60))
    fills = [sum(map(bool, row)) for row in rows]
    usual = sorted(fills)[len(fills) * 3 // 4]
    has_numbers = any(kind_of(cell) == "number" for cell in rows[0])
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
        if not (fill == 1 or is_sparse or is_prose):
            break
        start -= 1
    body = rows[:start]
    for index in range(start, len(rows)):
        column, cell = next(((i, cell) for i, cell in enumerate(rows[index]) if cell), (0, ""))
        above = [row[column] for row in body if row[column]]
        is_note = kind_of(cell) == "text" and (
            FOOTNOTE.match(cell)
            or (above and not any(kind_of(other) == "text" for other in above[:-1] or above))
            or (min(fills[:start]) > 1 and cell.count(" ") > 2 + max(_spaces(above), default=0))
        )
        is_apart = cell in after_gap and min(fills[:start]) > 1
        if is_note or is_apart or _total_label(rows[index - 1]):
            count = len(rows) - index
            by_rule = f"{TABLE}.loc[: {TABLE}.iloc[:, 1:].last_valid_index()]"
            fits = len(recipe.evaluate(by_rule)) == len(frame) - count
            recipe.assign(by_rule if fits else f"{TABLE}.iloc[:-{count}]")
            shown = "; ".join(show(row) for row in rows[index:][:5])
            recipe.note(None, "dropped", f"Rows below the table were left out ({count}): {shown}.")
            return
    if start < len(rows) and min(fills[:start]) > 2 and kind_of(rows[-1][0]) == "text":
        summary = "The last row was kept, but is nearly empty and may be a footnote"
        recipe.note(None, "ambiguous", f"{summary}: {show(rows[-1])}.", f"{summary}.")


def _spaces(cells: list[str]) -> list[int]:
    return [cell.count(" ") for cell in cells]


def _total_label(row: list[str]) -> bool:
    return any(TOTAL.fullmatch(cell) for cell in row[:4])


def _amounts(column: pd.Series) -> list[Any]:
    if column.dtype.kind in "iuf":
        return [column.to_numpy(dtype=float, na_value=np.nan)]
    text = column.astype("str")
    if kind_of(str(text.iloc[-1])) != "number":
        return []
    factor = np.where(text.str.contains(r"[-−(]"), -1.0, 1.0)
    for scale, power in SCALES.items():
        factor = factor * np.where(text.str.contains(scale), 10.0**power, 1.0)
        text = text.str.replace(scale, "")
    readings = []
    for mark in ".,":
        digits = text.str.replace(f"[^0-9{mark}]", "", regex=True).str.replace(",", ".")
        readings.append(pd.to_numeric(digits, errors="coerce").to_numpy(dtype=float) * factor)
    return readings


def _summed_columns(block: pd.DataFrame) -> tuple[int, int]:
    """Count the columns in which the last row sums the others, and those in which it could."""
    matches = numeric = 0
    for _, column in list(block.items())[:40]:
        readings = [r for r in _amounts(column) if math.isfinite(r[-1]) and r[-1] != 0]
        numeric += bool(readings)
        for values in readings:
            is_whole = bool(np.all(np.nan_to_num(values) % 1 == 0))
            slack = min(abs(values[-1]) * 0.002, len(values) * (0.5 if is_whole else 0.05))
            if abs(np.nansum(values[:-1]) - values[-1]) <= slack:
                matches += 1
                break
    return matches, numeric


def _drop_subtotals(recipe: Recipe) -> None:
    frame = recipe.frame
    if len(frame) > 200_000:
        return
    for name in map(str, frame.columns[:3]):
        if frame[name].dtype.kind != "O":
            continue
        text = _as_text(name, frame)
        test = f"{text}.str.fullmatch({SUBTOTAL!r})"
        ends = np.flatnonzero(recipe.evaluate(test)).tolist()
        if ends and TOTAL.fullmatch(str(frame[name].iloc[ends[-1]]).strip()):
            ends.pop()
            test += f" & ({TABLE}.index < {TABLE}.index[-1])"
        blocks = list(zip([0, *(end + 1 for end in ends)], ends, strict=False))[:20]
        if len(ends) > 1 and all(_summed_columns(frame.iloc[a : b + 1])[0] for a, b in blocks):
            recipe.assign(f"{TABLE}[~({test})]")
            message = f"Rows of subtotals were left out: {len(ends):,}."
            recipe.note(None, "dropped", message, message)
            return
        labels = recipe.evaluate(text).iloc[:-1]
        words = rf"(?i)(?:{TOTAL_WORDS}|sub-?total|小[计計])[:：]?"
        if count := int(labels.str.fullmatch(words).sum()):
            summary = "Some rows are labelled as totals and were kept; sums may count them twice"
            recipe.note(name, "totals", f"{summary} ({count:,} rows).", f"{summary}.")


def _note_total_on_top(recipe: Recipe) -> None:
    first = _texts(recipe.frame.head(1))[0]
    is_hinted = any(TOTAL.fullmatch(cell) or WHOLE.fullmatch(cell) for cell in first[:4])
    if is_hinted and len(recipe.frame) > 2 and _summed_columns(recipe.frame.iloc[::-1])[0]:
        summary = "The first row was kept, but is the total of the others; sums count it twice"
        recipe.note(None, "ambiguous", f"{summary}: {show(first)}.", f"{summary}.")


def _drop_total(recipe: Recipe) -> None:
    rows = _texts(recipe.frame.tail(12))
    extra = 0
    while extra < len(rows) - 2 and STATISTIC.fullmatch(rows[-1 - extra][0]):
        extra += 1
    if extra and not _total_label(rows[-1 - extra]):
        if extra == 1 and any(not STATISTIC.fullmatch(row[0]) for row in rows):
            summary = "The last row was kept, but may be a summary of the others"
            if rows[-1][0].lower().startswith(("av", "mean", "平均")):
                recipe.note(None, "ambiguous", f"{summary}: {show(rows[-1])}.", f"{summary}.")
        return
    frame = recipe.frame.iloc[: len(recipe.frame) - extra]
    *above, last = rows[: len(rows) - extra]
    words = {i: cell for i, cell in enumerate(last) if kind_of(cell) in ("text", "date")}
    label = next((i for i, cell in words.items() if TOTAL.fullmatch(cell)), None)
    # Cells that data rows fill with text or dates, and that this row leaves blank.
    blanks = any(
        not cell and all(kind_of(row[i]) in ("text", "date") for row in above)
        for i, cell in enumerate(last)
    )
    is_hinted = any(map(TOTAL_INSIDE.search, words.values()))
    if not above or not (label is not None or is_hinted or blanks or len(frame) < 1000):
        return
    if label is not None and (frame.iloc[:, label] == frame.iloc[-1, label]).sum() > 1:
        return
    matches, numeric = _summed_columns(frame)
    all_sum = matches == numeric > 0 and len(frame) > 3
    # Small numbers add up by chance.
    is_telling = matches > 1 or any(
        kind_of(cell) == "number" and len(re.sub(r"\D", "", cell).strip("0")) > 2 for cell in last
    )
    breaks_type = label is not None and all(kind_of(row[label]) != "text" for row in above)
    if label is not None:
        is_total = bool(matches) or (len(words) == 1 and (blanks or breaks_type))
    else:
        is_hinted = is_hinted and matches * 2 > numeric and len(frame) > 2
        is_total = (is_hinted and (is_telling or blanks or len(frame) > 5)) or (all_sum and blanks)
    if is_total:
        if label is None or extra:
            recipe.assign(f"{TABLE}.iloc[:-{extra + 1}]")
        else:
            name = str(frame.columns[label])
            recipe.assign(f"{TABLE}[{column_code(name)} != {frame.iloc[-1, label]!r}]")
        below = f" and the {extra} below it were" if extra else " was"
        summary = f"The file's row of totals{below} left out"
        recipe.note(None, "dropped", f"{summary}: {show(last)}.", f"{summary}.")
        if numeric and not matches:
            summary = "The row of totals is not the sum of the rows above it; some may be missing."
            recipe.note(None, "totals", summary, summary)
    elif (is_hinted if label is None else len(words) == 1) or (all_sum and is_telling):
        summary = "The last row was kept, but may be a total of the others"
        recipe.note(None, "ambiguous", f"{summary}: {show(last)}.", f"{summary}.")
