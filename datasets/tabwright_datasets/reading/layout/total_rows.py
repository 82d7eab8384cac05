"""This module leaves out the totals that only add up other rows, and marks those that stay."""

from itertools import compress

import numpy as np

from ...sheet_layout import address
from ...table import TABLE_SLOT as TABLE
from ..cells import kind_of, show
from ..recipe import column_code
from ..words import SUBTOTAL, TOTAL
from .body import Body
from .draft import Draft
from .totals import LONGEST_STATEMENT, Total, Totals

MOST_STATED = 500
DEEPEST = 4


def totals_to_drop(body: Body, totals: Totals) -> dict[int, Total]:
    """Totals go all together or not at all, since half of them would mislead more than all."""
    if totals.derived or totals.overlaps:
        return {}
    gone, last = dict(totals.proven), _last_sum(body, totals)
    if last in totals.labelled and _is_bare_total(body, last):
        gone[last] = Total("sum", [row for row in range(last) if row not in gone])
    is_partial = bool(totals.labelled - gone.keys()) or (bool(gone) and _is_form(body))
    if is_partial or any(_holds_own_data(body, row, gone[row]) for row in gone.keys() - {last}):
        foot = {row: total for row, total in gone.items() if row >= last}
        is_grand = last in gone and len(gone[last].parts) + len(gone) >= body.size
        return foot if is_grand and len(foot) == len(gone) else {}
    return gone if len(gone) < body.size else {}


def _is_form(body: Body) -> bool:
    """In a form, names stand among the amounts, so its columns cannot be added up anyway."""
    rows = range(body.size if body.size <= LONGEST_STATEMENT else 0)
    names = (
        {text for name, text in body.words(row).items() if name in body.measures} for row in rows
    )
    return any(len(texts) > 1 for texts in names)


def _last_sum(body: Body, totals: Totals) -> int:
    """Give the last row above the statistics at the foot."""
    last = body.size - 1
    while last in totals.proven and totals.proven[last].kind == "statistic":
        last -= 1
    return last


def _is_bare_total(body: Body, row: int) -> bool:
    """A row that does not add up is still a total if it has nothing that a record has."""
    words = body.words(row)
    if len(words) != 1 or any(kind_of(cell) == "date" for cell in body.row(row)):
        return False
    ((name, label),) = words.items()
    above = [body.row(other) for other in range(max(0, row - 11), row)]
    kinds = [{kind_of(cell) for cell in cells} for cells in zip(*above, strict=True)]
    is_blank = any(
        not cell and kind <= {"text", "date"}
        for cell, kind in zip(body.row(row), kinds, strict=False)
    )
    breaks_type = bool(kinds) and "text" not in kinds[body.names.index(name)]
    is_alone = (body.frame[name] == body.frame[name].iat[row]).sum() == 1
    return bool(TOTAL.fullmatch(label) and is_alone and (is_blank or breaks_type))


def _holds_own_data(body: Body, row: int, total: Total) -> bool:
    """In a balance sheet, the total of one side may share its row with an item of the other."""
    worded = [body.columns[name] for name in body.words(row)]
    if total.fit is None or len(worded) < 2:
        return False
    # Each label owns the amounts up to the next one.
    owners = [sum(label < body.columns[name] for label in worded) for name in body.measures]
    with_values = set(compress(owners, np.abs(body.numbers[row]) > 0))
    return len(with_values - {0}) > 1 and not with_values <= {0, *compress(owners, total.fit.hits)}


def mark_totals(draft: Draft, body: Body, totals: Totals, gone: dict[int, Total]) -> None:
    sure = {*totals.proven, *totals.derived} - gone.keys()
    unsure = {*totals.labelled, *totals.possible} - gone.keys()
    draft.total_rows = set(body.index[sorted(sure | unsure)].tolist())
    draft.is_statement = bool(totals.derived)
    if not (totals.derived or totals.overlaps):
        kept = {row: total for row, total in totals.proven.items() if row not in gone}
        if (last := _last_sum(body, totals)) in totals.labelled - gone.keys():
            parts = [row for row in range(last) if row not in sure | unsure]
            kept[last] = Total("sum", parts)
        _record_stated(draft, body, kept)
    if totals.overlaps:
        draft.recipe.note(None, "totals", "totals_overlap")
    if sure:
        draft.recipe.note(None, "totals", "totals_kept", rows=len(sure), cells=_quoted(body, sure))
    if unsure:
        kind = "ambiguous" if not sure and unsure <= {0, body.size - 1} else "totals"
        cells = _quoted(body, unsure)
        draft.recipe.note(None, kind, "may_be_totals", rows=len(unsure), cells=cells)


def _quoted(body: Body, rows: set[int]) -> dict[str, str]:
    return {"found": "; ".join(show(body.row(row)) for row in sorted(rows)[:3])}


def drop_totals(draft: Draft, body: Body, totals: Totals, gone: dict[int, Total]) -> None:
    if not gone:
        return
    _record_stated(draft, body, gone)
    last = _last_sum(body, totals)
    foot = [row for row in sorted(gone) if row >= last]
    inner = set(gone) - set(foot)
    # A last row that closes only its own section is one of the subtotals.
    if inner and foot == [last] and not any(map(TOTAL.fullmatch, body.row(last))):
        is_grand = gone[last].parts[0] < min(inner)
        inner, foot = (inner, foot) if is_grand else (set(gone), [])
    if inner:
        _drop_inner(draft, body, inner, foot)
        cells = _quoted(body, inner)
        draft.recipe.note(None, "dropped", "subtotals_left_out", rows=len(inner), cells=cells)
    if foot:
        _drop_foot(draft, body, foot)
        draft.recipe.note(
            None,
            "dropped",
            "foot_left_out",
            is_sum=gone[foot[0]].kind == "sum",
            below=len(foot) - 1 or None,
            cells=_quoted(body, {foot[0]}),
        )
    if any(t.kind == "sum" and t.fit is None and _differs(body, row, t) for row, t in gone.items()):
        draft.recipe.note(None, "totals", "total_differs")


def _differs(body: Body, row: int, total: Total) -> bool:
    stated, added = body.numbers[row], np.nansum(body.numbers[total.parts], axis=0)
    return not (np.isnan(stated).all() or np.isclose(stated, added).any())


def _drop_inner(draft: Draft, body: Body, rows: set[int], foot: list[int]) -> None:
    labels = body.index[sorted(rows)].tolist()
    for name in body.names[:3]:
        if draft.frame[name].dtype.kind == "O":
            test = f"{draft.text_code(name)}.str.fullmatch({SUBTOTAL!r})"
            if foot and draft.recipe.evaluate(test).iloc[-1]:
                test += f" & ({TABLE}.index < {TABLE}.index[-1])"
            if body.index[draft.recipe.evaluate(test)].tolist() == labels:
                draft.keep(f"{TABLE}[~({test})]", "total")
                return
    draft.drop(labels, "total")


def _drop_foot(draft: Draft, body: Body, foot: list[int]) -> None:
    name = next((n for n, cell in body.words(foot[0]).items() if TOTAL.fullmatch(cell)), None)
    label = draft.frame[name].iloc[-1] if name else None
    if name and len(foot) == 1 and (draft.frame[name] == label).sum() == 1:
        draft.keep(f"{TABLE}[{column_code(name)} != {label!r}]", "total")
    else:
        draft.keep(f"{TABLE}.iloc[:-{len(foot)}]", "total")


def _record_stated(draft: Draft, body: Body, gone: dict[int, Total]) -> None:
    # The widest totals go first, as the list may be cut short.
    for row, total in sorted(gone.items(), key=lambda item: -len(item[1].parts)):
        if total.kind != "sum" or len(draft.stated_totals) >= MOST_STATED:
            continue
        # A formula may add subtotals, which stand for their own parts.
        parts = set(total.parts)
        for _ in range(DEEPEST):
            parts = {
                leaf for part in parts for leaf in (gone[part].parts if part in gone else [part])
            }
        first, last = min(parts, default=0), max(parts, default=0)
        skipped = sorted(set(range(first, last + 1)) - parts - gone.keys())
        if not parts or np.nan_to_num(body.numbers[skipped]).any():
            continue
        for column, name in enumerate(body.measures):
            value = float(body.numbers[row, column])
            is_rate = total.fit is not None and not (total.fit.hits | total.fit.misses)[column]
            if value == value and not is_rate:
                place = address(int(body.sheet_rows[row]), body.columns[name])
                ends = int(body.index[first]), int(body.index[last])
                draft.stated_totals.append((name, value, place, *ends))
