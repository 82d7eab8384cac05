"""This module writes a batch's results as a page, a CSV file or a workbook, line by line."""

import csv
import json
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tabwright.errors import InputError
from tabwright.export import batch_words as words
from tabwright.export.batch_words import Form, Lines
from tabwright.export.files import check_target, writing
from tabwright.export.sheets import MAX_CELL_CHARACTERS, write_text
from tabwright.export.tables import csv_cell, new_workbook
from tabwright_common.text import shorten

REPORT_SUFFIXES = (".html", ".csv", ".xlsx")
MARK = "tabwright batch report"
WIDTHS = {
    "question_id": 16,
    "dataset": 20,
    "question": 50,
    "expected": 20,
    "value": 20,
    "correct": 10,
    "status": 12,
    "type": 9,
    "tags": 14,
    "reason": 24,
    "warnings": 30,
    "attempts": 11,
    "seconds": 11,
    "cost_usd": 11,
    "code": 50,
    "receipt": 40,
    "id": 14,
}
# Excel counts in units of UTF-16, of which a character may take two.
CELL_LENGTH = MAX_CELL_CHARACTERS // 2


def check_reports(paths: Sequence[Path], inputs: Sequence[Path], *, force: bool) -> None:
    """An earlier report is replaced, so that the same command can resume; nothing else is."""
    for path in paths:
        if path.suffix.lower() not in REPORT_SUFFIXES:
            raise InputError(f"Cannot report to {path}. End its name in .html, .csv or .xlsx.")
        if os.path.realpath(path) in map(os.path.realpath, inputs):
            raise InputError(f"The report would replace {path}. Choose another name.")
        check_target(path, force=force or is_report(path))


def save_report(path: Path, summary: Form, lines: Lines) -> None:
    with writing(path, force=True) as draft:
        match path.suffix.lower():
            case ".csv":
                _save_csv(draft, lines())
            case ".xlsx":
                _save_workbook(draft, summary, lines())
            case _:
                from tabwright.export.batch_page import save_page

                save_page(draft, summary, lines, MARK)


def is_report(path: Path) -> bool:
    """Tell whether `save_report` wrote the file. One that Excel saved again is the user's."""
    try:
        if not path.is_file():
            return False
        if path.suffix.lower() == ".xlsx":
            with zipfile.ZipFile(path) as archive:
                about = archive.read("docProps/core.xml").decode(errors="replace")
            return f"<cp:lastModifiedBy>{MARK}<" in about
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(400)
    except (OSError, KeyError, zipfile.BadZipFile):
        return False
    return head.startswith(",".join(WIDTHS) + "\n") or f'content="{MARK}"' in head


def _row(line: Form) -> Iterator[Any]:
    cells = {
        **line,
        "tags": ", ".join(line.get("tags", ())),
        "warnings": "\n".join(warning["message"] for warning in line.get("warnings", ())),
        "attempts": len(line.get("attempts", ())),
        "cost_usd": line.get("usage", {}).get("cost_usd"),
        "receipt": "\n".join(line.get("receipt", {}).get("lines", ())),
    }
    return (cells.get(name) for name in WIDTHS)


def _save_csv(path: Path, lines: Iterable[Form]) -> None:
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(WIDTHS)
        writer.writerows(map(csv_cell, _row(line)) for line in lines)


def _save_workbook(path: Path, summary: Form, lines: Iterable[Form]) -> None:
    with new_workbook(path) as workbook:
        workbook.set_properties({"author": MARK})
        header = workbook.add_format({"bold": True, "bg_color": "#DDE6F0", "bottom": 1})
        sheet = workbook.add_worksheet("Results")
        for place, width in enumerate(WIDTHS.values()):
            sheet.set_column(place, place, width)
        _write_row(sheet, 0, WIDTHS, header)
        row = 0
        for row, line in enumerate(lines, 1):
            _write_row(sheet, row, _row(line))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, row, len(WIDTHS) - 1)

        sheet = workbook.add_worksheet("Summary")
        sheet.set_column(0, 1, 26)
        sheet.set_column(2, 4, 10)
        sheet.set_column(5, 7, 12, workbook.add_format({"num_format": "0.0%"}))
        names = ("results", "scored", "correct", "accuracy")
        _write_row(sheet, 0, ("group", "name", *names, "95% from", "95% to"), header)
        parts = [("All", {"all": summary}), *words.breakdowns(summary)]
        scores = ((title, *named) for title, rows in parts for named in rows.items())
        for row, (title, label, score) in enumerate(scores, 1):
            figures = [*map(score.get, names), *(score["interval"] or ())]
            _write_row(sheet, row, [title, label, *figures])


def _write_row(sheet: Any, row: int, cells: Iterable[Any], style: Any = None) -> None:
    for place, cell in enumerate(cells):
        if isinstance(cell, bool):
            sheet.write_boolean(row, place, cell)
        elif isinstance(cell, int | float) and abs(cell) < 1e15:
            sheet.write_number(row, place, cell)
        elif cell not in (None, ""):
            write_text(sheet, row, place, shorten(_as_text(cell), CELL_LENGTH), style)


def _as_text(cell: object) -> str:
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
