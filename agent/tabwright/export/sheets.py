"""This module writes a table as a formatted sheet, with nothing lost to Excel's limits."""

import datetime as dt
import json
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from tabwright.errors import InputError
from tabwright.export.office import number_format
from tabwright.values.format import CODE, text_width
from tabwright_sandbox.values.value import Value

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15
# Excel believes in 29 February 1900, so its earlier dates are a day out.
_FIRST_DAY = dt.date(1900, 3, 1)
_WIDTH_SAMPLE = 200
_MAX_WIDTH = 60
_INSTEAD = "Save it as .csv or .parquet."
_TIMES = ("date", "moment")
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 13},
    "note": {"font_color": "#595959"},
    "header": {"bold": True, "bg_color": "#DDE6F0", "bottom": 1},
    "integer": {"num_format": "0"},
    "amount": {"num_format": "#,##0.00"},
    "fraction": {"num_format": "#,##0.00##"},
    "date": {"num_format": "yyyy-mm-dd"},
    "moment": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "duration": {"num_format": "[h]:mm:ss"},
    "plain": {},
}


def write_sheet(
    workbook: Any,
    name: str,
    frame: "pd.DataFrame",
    *,
    title: str = "",
    notes: Sequence[str] = (),
    units: Mapping[str, str] = {},
) -> Any:
    """Add `frame`, without its index, to an xlsxwriter workbook and return the worksheet.

    The title and each note take a row, and a blank row parts them from the header. The name is
    made valid and unique. Rows past Excel's limit continue on further sheets.
    """
    if frame.shape[1] > MAX_COLUMNS:
        raise InputError(f"The table has more than Excel's {MAX_COLUMNS:,} columns. {_INSTEAD}")
    formats = {style: workbook.add_format(properties) for style, properties in _STYLES.items()}
    heading = [(title, "title")] * bool(title) + [(note, "note") for note in notes]
    for label, cells in frame.items():
        if units.get(str(label), CODE) != CODE and cells.dtype.kind in "iuf":
            shown = number_format(cells.head(_WIDTH_SAMPLE).dropna().tolist(), units[str(label)])
            formats[f"column {label}"] = workbook.add_format({"num_format": shown})
    top = len(heading) + bool(heading)
    room = MAX_ROWS - top - 1
    sheets = []
    for start in range(0, max(len(frame), 1), room):
        sheet = workbook.add_worksheet(sheet_name(workbook, name))
        for row, (text, style) in enumerate(heading):
            write_text(sheet, row, 0, text, formats[style])
        _write_table(sheet, top, frame.iloc[start : start + room], formats)
        sheets.append(sheet)
    return sheets[0]


def sheet_name(workbook: Any, wanted: str) -> str:
    taken = {sheet.name.lower() for sheet in workbook.worksheets()} | {"history"}
    clean = " ".join(re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", wanted).split())
    name, number = _shortened(clean, 31), 1
    while name.lower() in taken:
        number += 1
        name = f"{_shortened(clean, 24)} ({number})"
    return name


def _shortened(name: str, units: int) -> str:
    head = name.encode("utf-16-le", "ignore")[: 2 * units].decode("utf-16-le", "ignore")
    return head.strip("' ") or "Sheet"


def _write_table(sheet: Any, top: int, frame: "pd.DataFrame", formats: dict[str, Any]) -> None:
    columns, styles = [], []
    for place, (label, series) in enumerate(frame.items()):
        cells = series.astype(object).where(series.notna(), None).tolist()
        width = max(map(_width, cells[:_WIDTH_SAMPLE] + cells[-_WIDTH_SAMPLE:]), default=0)
        # The filter's button takes room in the header.
        sheet.set_column(place, place, min(max(width, _width(str(label)) + 2) + 2, _MAX_WIDTH))
        write_text(sheet, top, place, str(label), formats["header"])
        columns.append(cells)
        styles.append(f"column {label}" if f"column {label}" in formats else _column_style(cells))
    # Row by row, as a workbook in constant-memory mode needs.
    for row, record in enumerate(zip(*columns, strict=True), top + 1):
        for place, cell in enumerate(record):
            if cell is not None:
                _write_cell(sheet, row, place, cell, styles[place], formats)
    if columns:
        sheet.freeze_panes(top + 1, 0)
        sheet.autofilter(top, 0, top + len(frame), len(columns) - 1)


def _column_style(cells: list[Any]) -> str:
    if moments := [cell for cell in cells if isinstance(cell, dt.datetime)]:
        return "moment" if any(moment.time() != dt.time() for moment in moments) else "date"
    numbers = [cell for cell in cells if isinstance(cell, float) and math.isfinite(cell)]
    if not numbers or any(0 < abs(n) < 0.001 or abs(n) >= 10**_EXACT_DIGITS for n in numbers):
        return "plain"
    if all(number.is_integer() for number in numbers):
        return "integer"
    return "amount" if all(abs(n - round(n, 2)) < 1e-7 for n in numbers) else "fraction"


def _write_cell(
    sheet: Any, row: int, place: int, cell: Any, style: str, formats: dict[str, Any]
) -> None:
    if isinstance(cell, str):
        write_text(sheet, row, place, cell, None)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, place, cell)
    elif isinstance(cell, int) and abs(cell) < 10**_EXACT_DIGITS:
        sheet.write_number(row, place, cell, formats[style if style not in _STYLES else "integer"])
    elif isinstance(cell, float) and math.isfinite(cell):
        sheet.write_number(row, place, cell, formats["plain" if style in _TIMES else style])
    elif isinstance(cell, Decimal) and _is_exact_as_float(cell):
        sheet.write_number(row, place, float(cell))
    elif isinstance(cell, dt.timedelta) and cell >= dt.timedelta():
        sheet.write_number(row, place, cell / dt.timedelta(days=1), formats["duration"])
    elif isinstance(cell, dt.date) and _is_excel_date(cell):
        sheet.write_datetime(row, place, cell, formats[style if style in _TIMES else "date"])
    else:
        _write_other(sheet, row, place, cell)


def _is_exact_as_float(number: Decimal) -> bool:
    return number.is_finite() and Decimal(f"{float(number):.{_EXACT_DIGITS}g}") == number


def _is_excel_date(day: dt.date) -> bool:
    """Excel has no zones and counts in milliseconds."""
    if isinstance(day, dt.datetime):
        finer = day.microsecond % 1000 or getattr(day, "nanosecond", 0)
        return day.tzinfo is None and not finer and day.date() >= _FIRST_DAY
    return day >= _FIRST_DAY


def _write_other(sheet: Any, row: int, place: int, cell: Any) -> None:
    """What Excel would round or misread goes in as text."""
    if isinstance(cell, int | Decimal):
        shown = str(cell)
    else:
        shown = cell.isoformat() if isinstance(cell, dt.date) else Value.of(cell).to_json()
    if isinstance(shown, int | float) and abs(shown) < 10**_EXACT_DIGITS:
        sheet.write_number(row, place, shown)
    else:
        text = shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)
        write_text(sheet, row, place, text, None)


def write_text(sheet: Any, row: int, place: int, text: str, style: Any) -> None:
    if len(text.encode("utf-16-le")) // 2 > MAX_CELL_CHARACTERS:
        raise InputError(
            f"The cell in row {row + 1}, column {place + 1} is longer than Excel's "
            f"{MAX_CELL_CHARACTERS:,} characters. {_INSTEAD}"
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # xlsxwriter would take this for its own markup and write it unescaped.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:], *[style] * bool(style))
    else:
        sheet.write_string(row, place, text, style)


def _width(cell: Any) -> int:
    if isinstance(cell, float):
        return len(f"{cell:,.4f}") if abs(cell) < 10**_EXACT_DIGITS else 12
    text = "" if cell is None else str(cell)[:_MAX_WIDTH]
    return text_width(text)
