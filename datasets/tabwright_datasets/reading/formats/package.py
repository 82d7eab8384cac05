"""This module opens a workbook's file, and mends the faults that would keep it from being read."""

import contextlib
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import python_calamine as calamine

from ... import limits
from ...errors import DataError
from ...sheet_layout import column_index
from ...table import Note
from ..blob import Blob, check_document_size, check_unpacked
from ..layout.sheet import Sheet, Style
from ..recipe import Expression, Recipe, call
from .standalone import mended_workbook
from .styles import cell_styles, read_styles, sheet_parts

FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
FAR_COLUMN = re.compile(rb' r="[A-Z]{2}')
EMPTY_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
SAVED_RESULT = re.compile(rb"</f><v>(?!0</v>)")
# A sheet that spans this many cells, and far more than its size could fill, has stray ones.
SPARSE_CELLS = 1_000_000
STRAY_GAPS = (1_000, 200)
MOST_STRAYS = 50


class Package:
    def __init__(self, blob: Blob) -> None:
        if "EncryptedPackage".encode("utf-16-le") in blob.head(256 << 10):
            raise DataError(f"{blob.label} is encrypted. Save it without a password.")
        check_document_size(blob)
        self.blob = blob
        # These are the addresses of cells far from all others, by the part that holds them.
        self.strays: dict[str, list[str]] = {}
        self.parts: dict[str, str] = {}
        self._styles: dict[str, Style] = {}
        self._mended: bytes | None = None
        self._notes: list[Note] = []
        with blob.open() as file:
            self.is_zip = zipfile.is_zipfile(file)
        if self.is_zip:
            with self.archive() as archive:
                size, names = sum(i.file_size for i in archive.infolist()), archive.namelist()
            check_unpacked(size, blob.size, blob.label)
            if "workbook.xml" in names or any("\\" in name for name in names):
                self._mend()
            with self.archive() as archive:
                self.parts, self._styles = sheet_parts(archive), cell_styles(archive)
                self._inspect(archive)
            if self.strays:
                self._mend()

    def _open(self) -> contextlib.AbstractContextManager[IO[bytes]]:
        return self.blob.open() if self._mended is None else io.BytesIO(self._mended)

    def _mend(self) -> None:
        with self.blob.open() as file:
            self._mended = mended_workbook(file, self.strays).getvalue()

    @contextlib.contextmanager
    def archive(self) -> Iterator[zipfile.ZipFile]:
        with self._open() as file, zipfile.ZipFile(file) as archive:
            yield archive

    def open_book(self) -> calamine.CalamineWorkbook:
        try:
            with self._open() as file:
                return calamine.CalamineWorkbook.from_filelike(file)
        except calamine.PasswordError:
            raise DataError(
                f"{self.blob.label} is encrypted. Save it without a password."
            ) from None
        except calamine.CalamineError:
            # Python forgives faults in a zip file's directory that calamine does not.
            if self._mended is not None or not self.is_zip:
                raise
        self._mend()
        return self.open_book()

    def argument(self, recipe: Recipe, with_strays: bool = False) -> Expression:
        source = self.blob.argument(recipe)
        if self._mended is None:
            return source
        return call(recipe.helper(mended_workbook), source, {} if with_strays else self.strays)

    def add_styles(self, sheet: Sheet) -> None:
        if part := self.parts.get(str(sheet.name)):
            # Styles only add to what the cells show, so the sheet is read even without them.
            with self.archive() as archive, contextlib.suppress(KeyError, SyntaxError):
                read_styles(archive, part, self._styles, sheet)

    def notes(self, sheet: str) -> list[Note]:
        if strays := self.strays.get(self.parts.get(sheet, "")):
            addresses = ", ".join(strays[:10])
            return [*self._notes, Note.of(None, "dropped", "stray_cells", addresses=addresses)]
        return self._notes

    def _inspect(self, archive: zipfile.ZipFile) -> None:
        """A sheet is read as a full rectangle, so one far-off cell could take all memory."""
        has_empty_formulas = has_errors = has_formulas = has_results = False
        for item in archive.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", item.filename):
                continue
            width, height, rest = 26, 0, b""
            with archive.open(item) as sheet:
                while block := sheet.read(1 << 20):
                    block, rest = rest + block, block[-200:]
                    if b"</f>" in block:
                        has_formulas = True
                        has_empty_formulas |= bool(EMPTY_FORMULA.search(block))
                        has_results |= bool(SAVED_RESULT.search(block))
                    has_errors |= b' t="e"' in block
                    part = block if FAR_COLUMN.search(block) else block[-20_000:]
                    for letters, row in FILLED_CELL.findall(part):
                        width = max(width, column_index(letters.decode()) + 1)
                        height = max(height, int(row))
            area = width * height
            if area > max(SPARSE_CELLS, 2 * item.file_size) and item.file_size < 64 << 20:
                area = self._set_strays_aside(item.filename, archive.read(item))
            check_area(area, self.blob.label)
        is_blank = has_formulas and not has_results and not has_empty_formulas
        if is_blank and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"):
            self._notes.append(Note.of(None, "ambiguous", "formulas_never_calculated"))
        if has_empty_formulas:
            self._notes.append(Note.of(None, "ambiguous", "formulas_unsaved"))
        if has_errors:
            self._notes.append(Note.of(None, "missing", "error_cells"))

    def _set_strays_aside(self, part: str, content: bytes) -> int:
        """Give the area that the sheet spans without them."""
        cells = {
            (int(row), column_index(letters.decode()) + 1): (letters + row).decode()
            for letters, row in FILLED_CELL.findall(content)
        }
        edges = []
        for axis, gap in enumerate(STRAY_GAPS):
            used = sorted({cell[axis] for cell in cells})
            edges.append(next((a for a, b in pairwise(used) if b - a > gap), used[-1]))
        strays = [
            name for (row, column), name in cells.items() if row > edges[0] or column > edges[1]
        ]
        if 0 < len(strays) <= min(MOST_STRAYS, len(cells) // 2):
            self.strays[part] = strays
            return edges[0] * edges[1]
        return max(row for row, _ in cells) * max(column for _, column in cells)


def check_area(cells: int, label: str) -> None:
    if cells > limits.MAX_SHEET_CELLS:
        raise DataError(
            f"A sheet of {label} spans more than {limits.MAX_SHEET_CELLS:,} cells. "
            "Delete stray cells far from the table, or save it as CSV."
        )
