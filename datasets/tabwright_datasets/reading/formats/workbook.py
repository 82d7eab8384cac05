"""This module reads Excel and OpenDocument workbooks: each sheet with data has a table or more."""

from collections.abc import Iterator
from dataclasses import replace

import python_calamine as calamine

from ...errors import DataError
from ...sheet_layout import Region
from ...table import TABLE_SLOT as TABLE
from ..blob import Blob
from ..columns.convert import convert_columns
from ..columns.typed import blank_markers, settle_types
from ..frames import check_width, distinct_names
from ..layout.draft import Draft
from ..layout.plan import Plan, plan_tables, rows_needed
from ..layout.report import describe_layout
from ..layout.rows import drop_unnamed_empty_columns
from ..layout.shaping import cut_region, shape_rows
from ..layout.sheet import GRID_ROWS, Sheet, filled_cells
from ..recipe import COLUMN, Recipe, call
from ..settings import FileSettings, choose_parts
from ..words import CONTENTS
from .package import Package, check_area

LONGEST_CONTENTS = 150


def read_workbook(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    package = Package(blob)
    with package.open_book() as book:
        is_visible = {
            sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }
        ranked = []
        for name in choose_parts(list(is_visible), settings, blob.label):
            own = settings.for_part(name)
            sheet = _grid(package, book, name, own)
            plans = plan_tables(sheet, own, f"sheet {name!r} of {blob.label}") if sheet else []
            recipes = [recipe for plan in plans if (recipe := _read_table(package, plan))]
            for recipe in recipes:
                recipe.notes += package.notes(name)
                if not is_visible[name]:
                    recipe.note(None, "hidden", "sheet_hidden")
            if recipes:
                recipes[0].part = name
                recipes[0].layout = replace(recipes[0].layout, is_further=False)
                is_cover = min(recipes[0].frame.shape) < 2
                is_cover = is_cover or _is_contents(plans[0], recipes[0], list(is_visible))
                ranked.append(((not is_visible[name], is_cover), recipes))
    if not ranked:
        raise DataError(f"{blob.label} is empty: no sheet that was read holds data. Check it.")
    # `df` should be neither a hidden sheet nor a cover page.
    for _, recipes in sorted(ranked, key=lambda pair: pair[0]):
        yield from recipes


def _is_contents(plan: Plan, recipe: Recipe, sheets: list[str]) -> bool:
    """A contents page has no values, and says what it is or names the other sheets."""
    sheet, frame = plan.sheet, recipe.frame
    if len(sheet.rows) > LONGEST_CONTENTS or frame.select_dtypes("number").count().gt(2).sum() > 1:
        return False
    rows = [list(cells.values()) for row in sheet.rows if (cells := filled_cells(row))]
    lone = [cells[0] for cells in rows[:10] if len(cells) == 1]
    if any(CONTENTS.fullmatch(text.strip()) for text in [str(sheet.name), *lone]):
        return frame.select_dtypes("float").count().sum() < 3
    others = [name for name in sheets if name != sheet.name]
    named = sum(any(cell.startswith(name) for cells in rows for cell in cells) for name in others)
    has_values = frame.iloc[:, 1:].select_dtypes("number").count().any()
    return bool(lone) and named * 2 > len(others) and not has_values


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell) if cell.is_integer() else float(f"{cell:.15g}"))
    return str(cell)


def _grid(
    package: Package, book: calamine.CalamineWorkbook, name: str, settings: FileSettings
) -> Sheet | None:
    try:
        source = book.get_sheet_by_name(name, load_merged_cells=True)
        ranges = source.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        source, ranges = book.get_sheet_by_name(name, load_merged_cells=False), []
    if source.start is None or source.end is None:
        return None
    height, width = source.end[0] + 1, source.end[1] + 1
    check_area(height * width, package.blob.label)
    check_width(width, package.blob.label)
    # Further tables are not looked for far down a sheet that is a long list.
    count = (
        source.start[0] + rows_needed(settings) + (GRID_ROWS if height <= 2 * GRID_ROWS else 300)
    )
    rows = [list(map(_text, row)) for row in source.to_python(skip_empty_area=False, nrows=count)]
    if not any(cell.strip() for row in rows for cell in row):
        return None
    merged = [Region(top, bottom + 1, left, right + 1) for (top, left), (bottom, right) in ranges]
    sheet = Sheet(source.name, rows, len(rows) >= height, merged)
    package.add_styles(sheet)
    return sheet


def _read_table(package: Package, plan: Plan) -> Recipe | None:
    header, recipe = plan.header, Recipe(package.blob.paths, plan.part)
    recipe.notes += header.notes
    keywords: dict[str, object] = {"sheet_name": plan.sheet.name, "engine": "calamine"}
    if not plan.is_whole_sheet:
        keywords["header"] = None
    elif header.end - header.start != 1:
        keywords.update(skiprows=header.end, header=None)
    elif header.start:
        keywords["skiprows"] = header.start
    keywords.update(dtype="object", keep_default_na=False, na_values=[""])
    recipe.assign(call("pd.read_excel", package.argument(recipe), **keywords))
    width = recipe.frame.shape[1]
    if not width:
        return None
    names = distinct_names([*header.names, *[""] * width][:width])
    if not plan.is_whole_sheet:
        cut_region(recipe, plan)
    elif list(recipe.frame.columns) != names:
        recipe.assign(f"{TABLE}.set_axis({names!r}, axis=1)")
    offset = header.end if plan.is_whole_sheet else 0
    draft = Draft(recipe, plan, lambda index: index + offset)
    _fill_merged(recipe, plan, offset)
    drop_unnamed_empty_columns(recipe, numbered=header.start == header.end, inner=True)
    shape_rows(draft)
    settle_types(recipe, plan.settings)
    blank_markers(recipe)
    convert_columns(recipe, plan.settings)
    describe_layout(draft)
    return recipe


def _fill_merged(recipe: Recipe, plan: Plan, offset: int) -> None:
    """A label merged down several rows belongs to each of them."""
    frame, first_row = recipe.frame, plan.header.end
    covered: dict[int, set[int]] = {}
    for cell in plan.sheet.merged_in(plan.region):
        end = min(cell.bottom or 0, first_row + len(frame))
        inside = first_row <= cell.top < end - 1 and cell.left < frame.shape[1]
        if inside and isinstance(label := frame.iat[cell.top - first_row, cell.left], str):
            # A footnote may be merged over the whole width, and labels nothing.
            is_label = cell.right == cell.left + 1 or frame.iloc[cell.top - first_row].count() > 1
            if is_label and label.strip():
                covered.setdefault(cell.left, set()).update(
                    range(cell.top + 1 - offset, end - offset)
                )
    in_use = frame.notna().any(axis=1)
    for position, rows in covered.items():
        name = str(frame.columns[position])
        gaps = set(frame.index[frame[name].isna() & in_use])
        where = f"{TABLE}.notna().any(axis=1)"
        if not gaps <= rows:
            where = f"{TABLE}.index.isin({sorted(rows)})"
        recipe.assign_columns([name], f"{COLUMN}.mask({where}, {COLUMN}.ffill())")
        recipe.note(name, "merged", "merged_cells")
