"""This module reads Excel and OpenDocument workbooks: each sheet with data is a table."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO

import python_calamine as calamine

from ... import limits
from ...errors import DataError
from ...table import TABLE_SLOT as TABLE, Note
from ..blob import Blob, check_document_size, check_unpacked
from ..columns.convert import convert_columns
from ..columns.typed import blank_markers, settle_types
from ..frames import check_width, distinct_names
from ..layout.header import find_header
from ..layout.rows import drop_other_rows, drop_unnamed_empty_columns
from ..recipe import COLUMN, Recipe, call
from ..settings import FileSettings, choose_parts

HEAD_ROWS = 300
FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
FAR_COLUMN = re.compile(rb' r="[A-Z]{2}')
EMPTY_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_workbook(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    if "EncryptedPackage".encode("utf-16-le") in blob.head(256 << 10):
        raise DataError(f"{blob.label} is encrypted. Save it without a password.")
    check_document_size(blob)
    with blob.open() as file:
        notes = _inspect_package(file, blob) if zipfile.is_zipfile(file) else []
        file.seek(0)
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
        except calamine.PasswordError:
            raise DataError(f"{blob.label} is encrypted. Save it without a password.") from None
    with book:
        sheets = {
            sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }
        recipes = []
        chosen = choose_parts(list(sheets), settings, blob.label)
        for name in chosen:
            recipe = _read_sheet(blob, book.get_sheet_by_name(name), settings.for_part(name))
            if recipe:
                recipe.notes += notes
                if not sheets[name]:
                    recipe.note(None, "hidden", "This sheet is hidden.", "This sheet is hidden.")
                recipes.append(recipe)
    if not recipes:
        raise DataError(f"{blob.label} is empty: no sheet that was read holds data. Check it.")
    # `df` should be neither a hidden sheet nor a cover page.
    yield from sorted(recipes, key=lambda r: (not sheets[str(r.part)], min(r.frame.shape) < 2))


def _inspect_package(file: IO[bytes], blob: Blob) -> list[Note]:
    """A sheet is read as a full rectangle, so one far-off cell could take all memory."""
    has_empty_formulas = has_errors = False
    with zipfile.ZipFile(file) as package:
        check_unpacked(sum(item.file_size for item in package.infolist()), blob.size, blob.label)
        for name in package.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            width, height, rest = 26, 0, b""
            with package.open(name) as sheet:
                while block := sheet.read(1 << 20):
                    block, rest = rest + block, block[-200:]
                    has_empty_formulas |= bool(EMPTY_FORMULA.search(block))
                    has_errors |= b' t="e"' in block
                    part = block if FAR_COLUMN.search(block) else block[-20_000:]
                    for letters, row in FILLED_CELL.findall(part):
                        width, height = max(width, _column_number(letters)), max(height, int(row))
                    _check_area(width * height, blob.label)
    unsaved = "Some formulas have no saved value and read as missing. Open the file and save it."
    errors = "The workbook has cells with errors such as #DIV/0!, which read as missing."
    found = [("ambiguous", unsaved, has_empty_formulas), ("missing", errors, has_errors)]
    return [Note(None, kind, message, message) for kind, message, applies in found if applies]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _check_area(cells: int, label: str) -> None:
    if cells > limits.MAX_SHEET_CELLS:
        raise DataError(
            f"A sheet of {label} spans more than {limits.MAX_SHEET_CELLS:,} cells. "
            "Delete stray cells far from the table, or save it as CSV."
        )


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _read_sheet(blob: Blob, sheet: calamine.CalamineSheet, settings: FileSettings) -> Recipe | None:
    if sheet.start is None or sheet.end is None:
        return None
    _check_area((sheet.end[0] + 1) * (sheet.end[1] + 1), blob.label)
    check_width(sheet.end[1] + 1, blob.label)
    header_row = settings.options.header_row
    count = sheet.start[0] + HEAD_ROWS + (header_row or 0)
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=count)]
    if not any(cell.strip() for row in rows for cell in row):
        return None
    header = find_header(rows, header_row, f"sheet {sheet.name!r} of {blob.label}")
    recipe = Recipe(blob.paths, sheet.name)
    recipe.notes += header.notes
    keywords: dict[str, object] = {"sheet_name": sheet.name, "engine": "calamine"}
    if header.end - header.start != 1:
        keywords.update(skiprows=header.end, header=None)
    elif header.start:
        keywords["skiprows"] = header.start
    keywords.update(dtype="object", keep_default_na=False, na_values=[""])
    recipe.assign(call("pd.read_excel", blob.argument(recipe), **keywords))
    width = recipe.frame.shape[1]
    if not width:
        return None
    names = distinct_names([*header.names, *[""] * width][:width])
    if list(recipe.frame.columns) != names:
        recipe.assign(f"{TABLE}.set_axis({names!r}, axis=1)")
    _fill_merged(recipe, sheet, header.end)
    drop_unnamed_empty_columns(recipe, numbered=header.start == header.end, inner=True)
    drop_other_rows(recipe)
    settle_types(recipe, settings)
    blank_markers(recipe)
    convert_columns(recipe, settings)
    return recipe


def _fill_merged(recipe: Recipe, sheet: calamine.CalamineSheet, first_row: int) -> None:
    """A label merged down several rows belongs to each of them."""
    frame = recipe.frame
    covered: dict[int, set[int]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        inside = first_row <= top < min(bottom, first_row + len(frame)) and left < frame.shape[1]
        if inside and left == right and isinstance(frame.iat[top - first_row, left], str):
            last = min(bottom - first_row, len(frame) - 1)
            covered.setdefault(left, set()).update(range(top + 1 - first_row, last + 1))
    in_use = frame.notna().any(axis=1)
    for position, rows in covered.items():
        name = str(frame.columns[position])
        gaps = set(frame.index[frame[name].isna() & in_use])
        where = f"{TABLE}.notna().any(axis=1)"
        if not gaps <= rows:
            where = f"{TABLE}.index.isin({sorted(rows)})"
        recipe.assign_columns([name], f"{COLUMN}.mask({where}, {COLUMN}.ffill())")
        recipe.note(name, "merged", "Each merged cell was repeated in the rows that it covers.")
