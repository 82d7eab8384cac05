"""These functions are copied into recipes as they stand, so each must stand alone."""

# Their annotations are strings, since a recipe imports none of these names.
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    import io


def mended_workbook(source: "Any", strays: dict[str, list[str]]) -> "io.BytesIO":
    """Pack a workbook again with its parts in their usual places, and without stray cells."""
    import io
    import re
    import zipfile

    packed = io.BytesIO()
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(packed, "w") as new:
        is_flat = "workbook.xml" in old.namelist()
        for item in old.infolist():
            name, content = item.filename.replace("\\", "/"), old.read(item)
            if is_flat and name == "_rels/.rels":
                content = re.sub(rb'"/?workbook.xml"', b'"xl/workbook.xml"', content)
            elif is_flat and name == "[Content_Types].xml":
                content = re.sub(rb'PartName="/(?!docProps)', b'PartName="/xl/', content)
            elif is_flat and not name.startswith("docProps"):
                name, content = f"xl/{name}", content.replace(b'Target="/', b'Target="/xl/')
            if name in strays:
                cells = "|".join(strays[name]).encode()
                content = re.sub(rb'(?s)<((?:\w+:)?c) r="(?:%b)".*?</\1>' % cells, b"", content)
            new.writestr(name, content)
    packed.seek(0)
    return packed


def cell_frame(cells: "list[dict[str, Any]]", details: list[str]) -> pd.DataFrame:
    """Make a table of cells, each with its address, its value as text and its number."""
    import re

    for cell in cells:
        letters, column, value = "", cell["column"], cell["value"]
        while column:
            column, rest = divmod(column - 1, 26)
            letters = chr(65 + rest) + letters
        cell["address"] = f"{letters}{cell['row']}"
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        is_number = re.fullmatch(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*", text)
        cell["number"] = float(text) if is_number else None
        cell["value"] = None if value is None else text.removesuffix(" 00:00:00")
    types = {"row": "int64", "column": "int64", "number": "float64", "indent": "int64"}
    types |= {"bold": "bool", "hidden": "bool"}
    names = ["row", "column", "address", "value", "number", *details]
    frame = pd.DataFrame(cells, columns=names).astype({n: types.get(n, "str") for n in names})
    return frame.sort_values(["row", "column"], ignore_index=True)


def styled_cells(source: "Any", sheet: str) -> "list[dict[str, Any]]":
    """List the cells of an xlsx sheet with their formulas, formats and comments."""
    import io
    import pathlib
    import warnings

    import openpyxl  # type: ignore[import-untyped, unused-ignore]

    content = source.read() if hasattr(source, "read") else pathlib.Path(source).read_bytes()
    with warnings.catch_warnings(action="ignore"):
        typed, saved = (
            openpyxl.load_workbook(io.BytesIO(content), data_only=only)[sheet]
            for only in (False, True)
        )
    merged = {(area.min_row, area.min_col): area.coord for area in typed.merged_cells.ranges}
    spans = [span for span in typed.column_dimensions.values() if span.hidden]
    hidden = {column for span in spans for column in range(span.min or 0, (span.max or 0) + 1)}
    # The public ways to walk a sheet make every cell of its rectangle, empty or not.
    return [
        {
            "row": row,
            "column": column,
            "value": saved.cell(row, column).value,
            "formula": getattr(cell.value, "text", cell.value) if cell.data_type == "f" else None,
            "format": cell.number_format,
            "bold": bool(cell.font.b),
            "indent": int(cell.alignment.indent),
            "merged": merged.get((row, column)),
            "hidden": column in hidden or typed.row_dimensions[row].hidden,
            "comment": cell.comment.text if cell.comment else None,
        }
        for (row, column), cell in vars(typed)["_cells"].items()
        if cell.value not in (None, "") or cell.comment
    ]


def plain_cells(rows: "Any") -> "list[dict[str, Any]]":
    """List the cells of rows of values."""
    return [
        {"row": row, "column": column, "value": value}
        for row, values in enumerate(rows, 1)
        for column, value in enumerate(values, 1)
        if value == value and value != ""
    ]
