"""This module writes a batch's workbook: two sheets for programs, and the answers for a reader."""

import io
import json
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from tabwright.export import batch_words as figures
from tabwright.export.batch_answers import (
    Cell,
    FileGrid,
    Pictures,
    brief,
    briefs,
    file_grid,
    mark_of,
)
from tabwright.export.batch_words import Form, Lines
from tabwright.export.sheets import MAX_CELL_CHARACTERS, MAX_COLUMNS, write_text
from tabwright.export.tables import new_workbook
from tabwright.views.blocks import tabular
from tabwright.views.wording import ENGLISH, Words
from tabwright_common.text import shorten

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
ROWS_SHOWN, COLUMNS_SHOWN = 1_000, 100
# From this row of the sheet on, an answer takes one cell.
FULL_ROWS = 50_000
ROW_PIXELS = 20
STYLES: dict[str, dict[str, Any]] = {
    "header": {"bold": True, "bg_color": "#DDE6F0", "bottom": 1},
    "question": {"bold": True},
    "label": {"indent": 2},
    "aside": {"font_color": "#595959"},
    "warning": {"font_color": "#845400"},
    "miss": {"font_color": "#B3261E"},
    "amount": {"num_format": "#,##0.00"},
    "right": {"align": "right"},
    "share": {"num_format": "0.0%"},
}


def result_row(line: Form) -> Iterator[Any]:
    cells = {
        **line,
        "tags": ", ".join(line.get("tags", ())),
        "warnings": "\n".join(warning["message"] for warning in line.get("warnings", ())),
        "attempts": len(line.get("attempts", ())),
        "cost_usd": line.get("usage", {}).get("cost_usd"),
        "receipt": "\n".join(line.get("receipt", {}).get("lines", ())),
    }
    return (cells.get(name) for name in WIDTHS)


def save_workbook(path: Path, summary: Form, lines: Lines, mark: str) -> None:
    words = figures.words_for(lines())
    with new_workbook(path) as workbook:
        workbook.set_properties({"author": mark})

        @cache
        def styles(names: str) -> Any:
            own = {key: value for name in names.split() for key, value in STYLES[name].items()}
            return workbook.add_format(own) if own else None

        _write_results(_Sheet(workbook, "Results", styles), lines())
        _write_summary(_Sheet(workbook, "Summary", styles), summary)
        front = _Sheet(workbook, words("batch.answers"), styles)
        _write_answers(front, lines(), words)
        on_files = briefs((line for line in lines() if line.get("file")), words)
        if grid := file_grid(on_files, words):
            _write_grid(front := _Sheet(workbook, words("batch.grid"), styles), grid, words)
            if unlisted := summary["results"] - len(on_files):
                front.add([words("batch.not_listed", n=unlisted, name="Results")], "miss")
        if not summary["scored"]:
            front.sheet.activate()


class _Sheet:
    """It is written from the top down, as a workbook in constant-memory mode needs."""

    def __init__(self, workbook: Any, name: str, styles: Callable[[str], Any]) -> None:
        self.sheet, self.styles, self.row = workbook.add_worksheet(name), styles, 0

    def add(self, cells: Iterable[Any], style: str = "") -> None:
        for place, cell in enumerate(cells):
            self.put(place, cell, style)
        self.row += 1

    def put(self, place: int, cell: Any, style: str = "") -> None:
        if isinstance(cell, bool):
            self.sheet.write_boolean(self.row, place, cell)
        elif isinstance(cell, int | float) and abs(cell) < 1e15:
            self.sheet.write_number(self.row, place, cell, self.styles(style))
        elif cell not in (None, ""):
            text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
            text = shorten(text.encode(errors="backslashreplace").decode(), CELL_LENGTH)
            write_text(self.sheet, self.row, place, text, self.styles(style))

    def add_values(self, cells: Iterable[Any]) -> None:
        for place, cell in enumerate(cells):
            self.put(place, cell, _number_style(cell))
        self.row += 1


def _number_style(cell: Any) -> str:
    return "amount" if isinstance(cell, float) and abs(cell) >= 1 else ""


def _write_results(out: _Sheet, lines: Iterable[Form]) -> None:
    for place, width in enumerate(WIDTHS.values()):
        out.sheet.set_column(place, place, width)
    out.add(WIDTHS, "header")
    for line in lines:
        out.add(result_row(line))
    out.sheet.freeze_panes(1, 1)
    out.sheet.autofilter(0, 0, out.row - 1, len(WIDTHS) - 1)


def _write_summary(out: _Sheet, summary: Form) -> None:
    out.sheet.set_column(0, 1, 26)
    out.sheet.set_column(2, 4, 10)
    out.sheet.set_column(5, 7, 12, out.styles("share"))
    names = ("results", "scored", "correct", "accuracy")
    out.add(("group", "name", *names, "95% from", "95% to"), "header")
    parts = [(ENGLISH(f"batch.{key}"), rows) for key, rows in figures.breakdowns(summary, ENGLISH)]
    for title, rows in [("All", {"all": summary}), *parts]:
        for label, score in rows.items():
            out.add([title, label, *map(score.get, names), *(score["interval"] or ())])


def _write_answers(out: _Sheet, lines: Iterable[Form], words: Words) -> None:
    out.sheet.set_column(0, COLUMNS_SHOWN, 18)
    pictures = Pictures()
    for place, line in enumerate(lines):
        about = [line.get("question"), line.get("file"), mark_of(line)]
        out.add([" · ".join(filter(None, about))], "question")
        if line["status"] != "answered":
            said = [figures.status(line["status"], words), line.get("reason")]
            out.add(said, "miss")
        elif out.row > FULL_ROWS:
            cell = brief(line, place, words).answer
            out.add_values([cell.text if cell.number is None else cell.number])
        else:
            for picture in pictures.of(line):
                image = {"image_data": io.BytesIO(picture.png), "description": picture.title}
                out.sheet.insert_image(out.row, 0, "chart.png", image)
                out.row += math.ceil(picture.size[1] / ROW_PIXELS)
            _write_value(out, line.get("value"), words)
        for caveat in figures.caveats(line):
            out.add([caveat], "warning")
        out.row += 1


def _write_value(out: _Sheet, form: Any, words: Words) -> None:
    if table := tabular(form):
        out.add(table["columns"][:COLUMNS_SHOWN], "header")
        for cells in table["rows"][:ROWS_SHOWN]:
            out.add_values(cells[:COLUMNS_SHOWN])
        cuts = {"rows": ROWS_SHOWN, "columns": COLUMNS_SHOWN}
        for side, shown in cuts.items():
            if len(table[side]) > shown:
                out.add([words(f"cut_{side}", shown=shown, total=len(table[side]))], "aside")
    elif isinstance(form, dict | list):
        items = list(form.items()) if isinstance(form, dict) else [(item,) for item in form]
        for *name, item in items[:ROWS_SHOWN]:
            if tabular(item):
                out.add(name, "aside")
                _write_value(out, item, words)
            else:
                out.add_values([*name, item])
        if len(items) > ROWS_SHOWN:
            out.add([words("cut_items", shown=ROWS_SHOWN, total=len(items))], "aside")
    else:
        out.add_values([form])


def _write_grid(out: _Sheet, grid: FileGrid, words: Words) -> None:
    def put(place: int, cell: Cell) -> None:
        style = "miss" if "✗" in cell.mark else "warning" if "!" in cell.mark else ""
        content = cell.text if cell.number is None else cell.number
        out.put(place, content, f"right {style} {_number_style(content)}")

    out.sheet.set_column(0, 0, 44)
    out.sheet.set_column(1, min(len(grid.columns), MAX_COLUMNS - 1), 18)
    out.put(0, grid.corner, "header")
    out.add([None, *(column.label or column.title for column in grid.columns)], "header right")
    for line, cells in grid.rows:
        out.put(0, line.label or line.title, "label" if line.label else "question")
        for place, cell in enumerate(cells, 1):
            if cell:
                put(place, cell)
        out.row += 1
    out.row += 1
    out.add([words("batch.colours")], "aside")
    out.sheet.freeze_panes(1, 1)
