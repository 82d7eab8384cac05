"""This module gives a batch's answers in brief, and sets those of several files side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from tabwright.export.batch_words import Form, is_miss, status
from tabwright.values.compare import is_number
from tabwright.views.blocks import Picture, ValueLayout, tabular
from tabwright.views.wording import Words
from tabwright_common.text import common_start, shorten

MOST_LISTED = 20_000
LONGEST_QUESTION, LONGEST_BRIEF = 400, 60
MOST_LABELS, FILES_ACROSS = 20, 12
PICTURE_BYTES, ALL_PICTURES_BYTES = 2 << 20, 10 << 20
PNG_START, PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    number: float | None = None
    mark: str = ""
    place: int | None = None
    """This is the place of its result in the file, from 0."""


@dataclass(frozen=True, slots=True)
class Brief:
    question_id: str
    question: str
    file: str | None
    is_miss: bool
    answer: Cell
    figures: dict[str, Cell]
    """An answer that is a few labelled figures has them here, if it is one of several files'."""


@dataclass(frozen=True, slots=True)
class GridLine:
    """This is a row or a column of the grid: a file, a question, or a label within its answers."""

    title: str
    label: str = ""


@dataclass(frozen=True, slots=True)
class FileGrid:
    corner: str
    columns: list[GridLine]
    rows: list[tuple[GridLine, Sequence[Cell | None]]]


class Pictures:
    """It reads the charts of results, until a report has no room for more."""

    def __init__(self) -> None:
        self._room = ALL_PICTURES_BYTES

    def of(self, line: Form) -> list[Picture]:
        found = []
        for path in map(Path, line.get("charts", ())):
            try:
                fits = path.is_file() and path.stat().st_size <= min(PICTURE_BYTES, self._room)
                content = path.read_bytes() if fits else b""
            except OSError:
                continue
            if content.startswith(PNG_START) and content.endswith(PNG_END):
                self._room -= len(content)
                found.append(Picture(content, shorten(line.get("question", ""), LONGEST_QUESTION)))
        return found


def layout_for(line: Form, layout: ValueLayout) -> ValueLayout:
    return layout.with_units(line.get("value_units") or {})


def mark_of(line: Form) -> str:
    right = "✗" if is_miss(line) else "✓" * bool(line.get("correct"))
    return right + "!" * bool(line.get("warnings"))


def briefs(lines: Iterable[Form], words: Words) -> list[Brief]:
    return [brief(line, n, words) for n, line in enumerate(islice(lines, MOST_LISTED))]


def brief(line: Form, place: int, words: Words) -> Brief:
    layout = layout_for(line, ValueLayout(words, MOST_LABELS, rounded=True))
    value, label, table = line.get("value"), "", tabular(line.get("value"))
    if table and len(table["rows"]) == len(table["columns"]) == 1:
        value, label, table = table["rows"][0][0], str(table["columns"][0]), None
    if line["status"] != "answered":
        cell = Cell(status(line["status"], words))
    elif line.get("type") == "chart":
        cell = Cell(words("batch.a_chart"))
    elif table:
        cell = Cell(words("batch.a_table", n=len(table["rows"])))
    else:
        cell = _cell(value, label, layout)
    return Brief(
        str(line["question_id"]),
        shorten(line.get("question", ""), LONGEST_QUESTION),
        line.get("file"),
        is_miss(line),
        Cell(cell.text, cell.number, mark_of(line), place),
        _figures(value, layout) if line.get("file") else {},
    )


def _cell(value: Any, label: str, layout: ValueLayout) -> Cell:
    shown = value[:LONGEST_BRIEF] if isinstance(value, list) else value
    text = shorten(" ".join(layout.text(shown, label).split()), LONGEST_BRIEF)
    return Cell(text, value if is_number(value) else None)


def _figures(value: Any, layout: ValueLayout) -> dict[str, Cell]:
    """A record is labelled figures. So is a table of one row, or of a label and a value."""
    if not (table := tabular(value)):
        named = [(k, v, k) for k, v in value.items()] if isinstance(value, dict) else []
    elif len(table["columns"]) == 2 and not any(type(row[0]) is float for row in table["rows"]):
        measure = str(table["columns"][1])
        named = [(layout.text(k), v, measure) for k, v in table["rows"][: MOST_LABELS + 1]]
    elif len(table["rows"]) == 1:
        named = [(k, v, k) for k, v in zip(map(str, table["columns"]), *table["rows"], strict=True)]
    else:
        named = []
    if len(named) > MOST_LABELS or any(isinstance(item, dict | list) for _, item, _ in named):
        return {}
    cells = {shorten(k, LONGEST_BRIEF) or "''": _cell(v, unit, layout) for k, v, unit in named}
    return cells if len(cells) == len(named) else {}


def by_question(found: Iterable[Brief]) -> list[list[Brief]]:
    groups: dict[str, list[Brief]] = {}
    for one in found:
        groups.setdefault(one.question_id, []).append(one)
    return list(groups.values())


def file_grid(found: Sequence[Brief], words: Words) -> FileGrid | None:
    """Give the questions by the files that they were asked of. Many files go down the side."""
    files = list(dict.fromkeys(one.file for one in found if one.file))
    if len(files) < 2:
        return None
    rows: list[tuple[GridLine, Sequence[Cell | None]]] = []
    for group in by_question(one for one in found if one.file):
        question, on_file = group[0].question, {one.file: one for one in group}
        ordered = [on_file.get(file) for file in files]
        rows.append((GridLine(question), [one.answer if one else None for one in ordered]))
        labels = dict.fromkeys(label for one in group for label in one.figures)
        # Labels that each file has to itself would only make a sparse grid.
        is_shared = len(labels) <= MOST_LABELS and len(rows) * len(files) < MOST_LISTED
        for label in labels if is_shared else ():
            cells = [one.figures.get(label) if one else None for one in ordered]
            rows.append((GridLine(question, label), cells))
    parts = [file.replace("\\", "/").split("/") for file in files]
    shared = len(common_start([names[:-1] for names in parts]))
    across = [GridLine("/".join(names[shared:])) for names in parts]
    if len(files) <= max(FILES_ACROSS, len(rows)):
        return FileGrid(words("batch.question"), across, rows)
    turned = zip(*(cells for _, cells in rows), strict=True)
    down = [line for line, _ in rows]
    return FileGrid(words("batch.file"), down, list(zip(across, turned, strict=True)))
