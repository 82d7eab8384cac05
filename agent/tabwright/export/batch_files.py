"""This module writes a batch's results as a page, a CSV file or a workbook, line by line."""

import csv
import os
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from tabwright.errors import InputError
from tabwright.export.batch_words import Form, Lines
from tabwright.export.batch_workbook import WIDTHS, result_row, save_workbook
from tabwright.export.files import check_target, writing
from tabwright.export.tables import csv_cell

REPORT_SUFFIXES = (".html", ".csv", ".xlsx")
MARK = "tabwright batch report"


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
                save_workbook(draft, summary, lines, MARK)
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


def _save_csv(path: Path, lines: Iterable[Form]) -> None:
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(WIDTHS)
        writer.writerows(map(csv_cell, result_row(line)) for line in lines)
