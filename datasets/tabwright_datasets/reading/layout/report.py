"""This module writes down what was learnt of a table's place in its sheet."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tabwright_common.roles import name_suggests
from tabwright_common.text import shorten

from ...sheet_layout import Layout, address
from .body import MOST_COLUMNS, Rows, amounts
from .draft import LONGEST_TEXT, MOST_LEFT_OUT, Draft
from .sheet import filled_cells, line_of
from .sums import total_columns
from .units import UNSCALED_NAME, format_unit, is_money, stated_unit

GRID_CELLS = 300
MOST_RUNS = 10_000
SAMPLE_ROWS = 200


def describe_layout(draft: Draft) -> None:
    plan, header = draft.plan, draft.plan.header
    rows = _runs_of(draft)
    # Converting the columns may have taken the padding from their names.
    draft.rename({name: name.strip() for name in draft.columns if name not in draft.frame})
    titles = {row: shorten(line_of(cells), LONGEST_TEXT) for row, cells in plan.titles.items()}
    above = [(row + 1, "title", text) for row, text in titles.items()]
    above += [
        (row + 1, "wording", shorten(line_of(plan.sheet.rows[row]), 2_000))
        for row in header.wording
    ]
    columns = [draft.columns[name] for name in draft.frame.columns]
    last = rows[-1][0] + rows[-1][1] - 2 if rows else max(header.start, header.end - 1)
    if len(rows) == MOST_RUNS:
        last = int(draft.locate(draft.index[-1:].to_numpy())[0])
    unit = _table_unit(draft)
    is_irregular = _is_irregular(draft)
    layout = Layout(
        sheet=plan.sheet.name,
        range=f"{address(header.start, min(columns))}:{address(last, max(columns))}",
        is_further=plan.part != plan.sheet.name,
        title=shorten("; ".join(titles.values()), 2 * LONGEST_TEXT) or None,
        unit=unit,
        units=_column_units(draft, unit),
        footnotes=tuple(draft.footnotes),
        left_out=tuple(sorted([*above, *draft.left_out])[:MOST_LEFT_OUT]),
        row_runs=rows,
        total_rows=tuple(
            _position(draft, row) for row in sorted(draft.total_rows) if row in draft.index
        ),
        total_columns=_total_columns(draft),
        stated_totals=tuple(
            (name, value, place, _position(draft, first), _position(draft, last + 1) - 1)
            for name, value, place, first, last in draft.stated_totals
            if name in draft.frame and draft.frame[name].dtype.kind in "iuf"
        ),
        irregular=is_irregular,
        grid=_grid(draft, is_irregular),
    )
    draft.recipe.layout = layout
    for name, parts in layout.total_columns.items():
        draft.recipe.note(
            name, "totals", "total_column", n=len(parts), first=parts[0], last=parts[-1]
        )


def _position(draft: Draft, label: int) -> int:
    return int(draft.index.searchsorted(label))


def _runs_of(draft: Draft) -> tuple[tuple[int, int], ...]:
    count = len(draft.index)
    if count:
        first, last = draft.locate(draft.index[[0, -1]].to_numpy()).tolist()
        if last - first + 1 == count:
            return ((first + 1, count),)
    return _runs(draft.locate(draft.index.to_numpy()) + 1)


def _runs(rows: Rows) -> tuple[tuple[int, int], ...]:
    starts = np.flatnonzero(np.diff(rows, prepend=-1) != 1)
    lengths = np.diff(starts, append=len(rows))
    return tuple(zip(rows[starts][:MOST_RUNS].tolist(), lengths[:MOST_RUNS].tolist(), strict=True))


def without_rows(layout: Layout, is_gone: NDArray[np.bool_]) -> Layout:
    """Give the layout that holds once these rows have left the frame."""
    if not layout.row_runs or not is_gone.any():
        return layout
    rows = np.concatenate([np.arange(first, first + count) for first, count in layout.row_runs])
    kept = np.flatnonzero(~is_gone)
    return replace(
        layout,
        row_runs=_runs(rows[~is_gone[: len(rows)]]),
        total_rows=tuple(np.flatnonzero(np.isin(kept, layout.total_rows)).tolist()),
        stated_totals=tuple(
            (
                name,
                value,
                place,
                int(kept.searchsorted(first)),
                int(kept.searchsorted(last + 1)) - 1,
            )
            for name, value, place, first, last in layout.stated_totals
        ),
    )


def _measures(draft: Draft) -> list[str]:
    return [str(name) for name, dtype in draft.frame.dtypes.items() if dtype.kind in "iuf"]


def _total_columns(draft: Draft) -> dict[str, tuple[str, ...]]:
    names, top = _measures(draft)[:MOST_COLUMNS], draft.frame.head(SAMPLE_ROWS)
    if len(names) < 3:
        return {}
    return total_columns(names, np.column_stack([amounts(top[name]) for name in names]))


def _table_unit(draft: Draft) -> str | None:
    plan = draft.plan
    # What heads the whole sheet holds for each of its tables.
    opening = [
        row for row in plan.sheet.rows[: min(4, plan.region.top)] if len(filled_cells(row)) == 1
    ]
    cells = [
        cell for row in [*reversed(plan.titles.values()), *opening] for cell in [*row, line_of(row)]
    ]
    # A statement often gives its unit in the corner, over its labels.
    corner = str(draft.frame.columns[0])
    cells += [corner] * (corner not in _measures(draft))
    return next(filter(None, map(stated_unit, [*cells, *draft.footnotes[:5]])), None)


def _column_units(draft: Draft, table_unit: str | None) -> dict[str, str]:
    styles, units = draft.plan.sheet.styles, {}
    rows = draft.locate(draft.index[:2_000].to_numpy()).tolist() if styles else []
    for name in _measures(draft):
        cells = (styles.get((row, draft.columns[name])) for row in rows)
        formats = [style.number_format for style in cells if style and style.number_format]
        later = draft.plan.sheet.formats.get(draft.columns[name], ())
        shown = {unit for unit in map(format_unit, {*formats, *later}) if unit}
        currencies = sorted({unit.replace("￥", "¥") for unit in shown if "%" not in unit})
        if len(currencies) > 1:
            found = ", ".join(currencies)
            draft.recipe.note(name, "ambiguous", "mixed_formats", cells={"found": found})
            units[name] = f"mixed: {found}"
            continue
        is_uniform = len(shown) == 1 and len(formats) * 2 > min(
            draft.frame[name].head(60).count(), 50
        )
        is_uniform = is_uniform and all(map(format_unit, set(formats)))
        formatted = shown.pop() if is_uniform else None
        own = next(
            filter(None, map(stated_unit, reversed(name.split(" / ")))), None
        ) or stated_unit(name)
        is_count = name_suggests("count", name) and is_money(table_unit or "")
        inherited = None if is_count or UNSCALED_NAME.search(name) else table_unit
        unit = formatted if formatted and "%" in formatted else own or inherited or formatted
        if unit:
            units[name] = unit
    return units


def _is_irregular(draft: Draft) -> bool:
    """A form has no columns to speak of: they lack names, or mix words and numbers."""
    frame, plan = draft.frame.head(SAMPLE_ROWS), draft.plan
    if draft.is_statement or not plan.sheet.is_whole:
        return draft.is_statement
    unnamed = sum(str(name).startswith("Unnamed: ") for name in frame.columns[1:])
    mixed = {note.column for note in draft.recipe.notes if note.kind == "mixed"}
    spans = sum(
        cell.top >= plan.header.end and (cell.right or 0) - cell.left > 1
        for cell in plan.sheet.merged_in(plan.region)
    )
    return (unnamed + len(mixed)) * 3 > frame.shape[1] or spans > max(2, len(frame) / 4)


def _grid(draft: Draft, is_irregular: bool) -> tuple[tuple[str, str], ...]:
    """A small table that was read whole needs no grid, as the table itself shows as much."""
    plan = draft.plan
    is_report = bool(plan.titles or draft.left_out or draft.total_rows or plan.sheet.merged)
    if not (is_irregular or (is_report and plan.sheet.is_whole)):
        return ()
    cells = []
    for row, texts in enumerate(plan.sheet.cut(plan.region)):
        for column, text in filled_cells(texts).items():
            cells.append((address(row, plan.region.left + column), shorten(text, LONGEST_TEXT)))
        if len(cells) > GRID_CELLS:
            return tuple(cells[:GRID_CELLS]) if is_irregular else ()
    return tuple(cells)
