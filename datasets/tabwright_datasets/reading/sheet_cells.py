"""This module writes the recipe that lists every cell of a sheet or text file."""

import contextlib
from pathlib import Path
from typing import Any

from ..catalog.sources import unpacked_name
from ..errors import DataError
from ..options import ReadOptions
from ..readers import TEXT, WORKBOOK, reader_of
from ..sheet_layout import Layout
from .blob import Blob, open_blob
from .encoding import find_encoding
from .files import archive_members, is_archive, reading_errors
from .formats import standalone
from .formats.csv_call import CsvCall
from .formats.delimited import all_rows, head_of, text_keywords
from .formats.dialect import find_dialect
from .formats.json_files import looks_like_json
from .formats.package import Package
from .frames import check_width
from .recipe import Expression, Recipe, call
from .settings import FileSettings

DETAILS = ["formula", "format", "bold", "indent", "merged", "hidden", "comment"]


def cells_recipe(
    path: Path, part: str | None, options: ReadOptions, rules: dict[str, Any] | None = None
) -> Recipe:
    """Give the non-empty cells of the sheet or text file that the table of this part came from."""
    settings = FileSettings(options, rules or {})
    with reading_errors(path.name):
        blob, inner = open_blob([path], 0, path.name), part
        if is_archive(blob):
            members = dict(archive_members(blob))
            name = _owner(part, list(members), blob.label)
            blob, settings = members[name], settings.for_part(name)
            inner = (part or "")[len(name) + 1 :] or None
        reader, recipe = (
            reader_of(unpacked_name(blob.label).suffix, blob.head(16)),
            Recipe([path], part),
        )
        if reader is WORKBOOK:
            _list_workbook(recipe, blob, inner)
        elif reader is TEXT:
            _list_text(recipe, blob, settings)
        else:
            raise _no_cells(blob)
    return recipe


def mark_totals(recipe: Recipe, layout: Layout) -> None:
    """The totals that a table leaves out are among its cells, and could be added in there."""
    totals = {row for row, why, _ in layout.left_out if why == "total"}
    totals.update(filter(None, map(layout.sheet_row, layout.total_rows)))
    recipe.layout = Layout(total_rows=tuple(recipe.frame.index[recipe.frame["row"].isin(totals)]))


def _no_cells(blob: Blob) -> DataError:
    return DataError(
        f"{blob.label} has no cells: it is not a workbook or delimited text. Use its table."
    )


def _owner(part: str | None, names: list[str], label: str) -> str:
    """A further table's part is that of its sheet or file, a slash and its caption."""
    for name in sorted(names, key=len, reverse=True) if part else names[:1]:
        if part is None or f"{part}/".startswith(f"{name}/"):
            return name
    raise DataError(f"{label} has no sheet or file {part!r}. Read it again.")


def _list(recipe: Recipe, cells: Expression, details: list[str]) -> None:
    recipe.assign(call(recipe.helper(standalone.cell_frame), cells, details))


def _list_rows(recipe: Recipe, frame: Expression) -> None:
    rows = Expression(f"{frame}.to_numpy(dtype=object).tolist()")
    _list(recipe, call(recipe.helper(standalone.plain_cells), rows), [])


def _list_workbook(recipe: Recipe, blob: Blob, part: str | None) -> None:
    package = Package(blob)
    with package.open_book() as book:
        sheet = _owner(part, book.sheet_names, blob.label)
    if package.parts:
        # openpyxl refuses some styles that calamine passes over. Then the details are absent.
        with contextlib.suppress(TypeError, ValueError, LookupError):
            source = package.argument(recipe, with_strays=True)
            _list(recipe, call(recipe.helper(standalone.styled_cells), source, sheet), DETAILS)
            return
        del recipe.helpers[standalone.styled_cells.__name__]
    keywords = {"sheet_name": sheet, "engine": "calamine", "header": None, "dtype": "object"}
    _list_rows(recipe, call("pd.read_excel", package.argument(recipe), **keywords, na_filter=False))


def _list_text(recipe: Recipe, blob: Blob, settings: FileSettings) -> None:
    encoding = find_encoding(blob, settings.options.encoding)
    text = head_of(blob, encoding)
    if looks_like_json(text, blob.label):
        raise _no_cells(blob)
    dialect = find_dialect(text, settings.options.sep)
    width = max(map(len, all_rows(blob, encoding, dialect)), default=1)
    check_width(width, blob.label)
    keywords = {**text_keywords(encoding, dialect), "encoding_errors": "replace", "header": None}
    keywords |= {"names": range(width), "skip_blank_lines": False, "na_filter": False}
    _list_rows(recipe, CsvCall(blob, recipe, keywords, []).code())
