"""Building blocks for the terminal. All text passes `plain`: none is markup or a control."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, JustifyMethod, RenderableType
from rich.measure import Measurement
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tabwright.types.compare import is_table
from tabwright_sandbox.text import printable
from tabwright_sandbox.value import Value

ROWS_SHOWN, COLUMNS_SHOWN = 30, 12
CELL_WIDTH, TEXT_LENGTH = 60, 20_000
NARROWEST_WRAPPED = 14
DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?$")
WHOLE = "--out or --json"


def console(*, stderr: bool = False) -> Console:
    # In a pipe there is no width to fit, and a wrapped line could not be searched for.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 2_000
    return Console(highlight=False, markup=False, emoji=False, width=width, stderr=stderr)


def counted(number: int, unit: str) -> str:
    return f"{number:,} {unit}{'s' * (number != 1)}"


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def section(screen: Console, title: str, body: RenderableType, style: str = "dim") -> None:
    screen.print()
    screen.print(plain(title, f"bold {style}"))
    screen.print(Padding(body, (0, 0, 0, 2), expand=False) if screen.is_terminal else body)


def listing(items: Iterable[tuple[str, str | Text]]) -> RenderableType:
    """Texts after their marks. A text that wraps stays clear of the marks."""
    return _Listing(
        [(mark, plain(text) if isinstance(text, str) else text) for mark, text in items]
    )


@dataclass(frozen=True, slots=True)
class _Listing:
    items: list[tuple[str, Text]]

    def __rich_console__(self, screen: Console, options: ConsoleOptions) -> Iterator[Text]:
        for mark, text in self.items:
            for number, line in enumerate(text.wrap(screen, options.max_width - len(mark) - 1)):
                line.rstrip()
                yield Text.assemble(" " * len(mark) if number else mark, " ", line)


def code_block(screen: Console, code: str) -> Text:
    if not screen.is_terminal:
        return plain(code)
    from rich.syntax import Syntax

    text = Syntax("", "python", theme="ansi_dark").highlight(printable(code))
    text.rstrip()
    return text


def scalar_text(form: Any, *, digits: int = 12) -> str:
    if form is None:
        return "(missing)"
    if isinstance(form, float):
        # Noise past the last digits, as in 0.30000000000000004, is left to --json.
        rounded = float(f"{form:.{max(digits, len(f'{abs(form):.0f}') + 2)}g}")
        return repr(rounded).removesuffix(".0")
    if isinstance(form, str):
        return form.removesuffix("T00:00:00")
    return str(form) if isinstance(form, int) else json.dumps(form, ensure_ascii=False)


def value_view(value: Value | None, rows: int = ROWS_SHOWN, whole: str = WHOLE) -> RenderableType:
    """`whole` names the way to get the rows that are not shown."""
    if value is None:
        return plain("(no value)", "dim")
    view = form_view(value.preview(rows), "bold")
    if value.shape and value.shape[0] > rows:
        unit = "rows" if value.type == "table" else "items"
        more = f"{rows} of {value.shape[0]:,} {unit} shown; {whole} gives them all."
        return Group(view, plain(more, "dim"))
    return view


def form_view(form: Any, style: str = "") -> RenderableType:
    if is_table(form):
        return table_view(form["columns"], form["rows"])
    if isinstance(form, dict) and form:
        grid = Table.grid(padding=(0, 2))
        for key, item in form.items():
            grid.add_row(plain(key), form_view(item, style))
        return grid
    if isinstance(form, list) and form:
        if any(isinstance(item, dict | list) for item in form):
            return Group(*(form_view(item, style) for item in form))
        items = [scalar_text(item) for item in form]
        one_line = sum(map(len, items)) < 80 and not any("," in item for item in items)
        return plain((", " if one_line else "\n").join(items), style)
    text = scalar_text(form)
    if len(text) > TEXT_LENGTH:
        text = f"{text[:TEXT_LENGTH]}\n[cut: --json gives all {len(text):,} characters]"
    return plain(text, style)


def table_view(columns: list[str], rows: list[list[Any]], fixed: int = 0) -> RenderableType:
    """Only long texts wrap, and none in the first `fixed` columns. What cannot fit is left out."""
    return _FittedTable(columns, rows, fixed)


class _FittedTable:
    def __init__(self, columns: list[str], rows: list[list[Any]], fixed: int) -> None:
        self._columns, self._empty = columns, not rows
        self._names = [plain(name) for name in columns[:COLUMNS_SHOWN]]
        self._cells: list[list[Text]] = []
        self._numeric, self._least, self._most = list[bool](), list[int](), list[int]()
        for place, name in enumerate(self._names):
            texts, numeric = _column_cells([row[place] for row in rows])
            cells = list(map(plain, texts))
            widest = max(map(_width, cells), default=0)
            whole = numeric or place < fixed or all(DATE.match(text) for text in texts if text)
            most = max(
                widest if whole else min(widest, CELL_WIDTH), min(_width(name), CELL_WIDTH), 1
            )
            self._cells.append(cells)
            self._numeric.append(numeric)
            self._most.append(most)
            self._least.append(max(widest if whole else 0, min(most, NARROWEST_WRAPPED)))

    def __rich_measure__(self, screen: Console, options: ConsoleOptions) -> Measurement:
        most = max(_span(self._most), 0, *map(cell_len, self._notes(COLUMNS_SHOWN)))
        return Measurement(min(most, NARROWEST_WRAPPED), most)

    def __rich_console__(
        self, screen: Console, options: ConsoleOptions
    ) -> Iterator[RenderableType]:
        widths = self._widths(options.max_width)
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for name, numeric, width in zip(self._names, self._numeric, widths, strict=False):
            side: JustifyMethod = "right" if numeric else "left"
            table.add_column(name, justify=side, width=width, overflow="fold")
        for row in zip(*self._cells[: len(widths)], strict=True):
            table.add_row(*row)
        yield table
        yield from (plain(note, "dim") for note in self._notes(len(widths)))

    def _widths(self, room: int) -> list[int]:
        widths = list(self._least)
        while len(widths) > 1 and _span(widths) > room:
            widths.pop()
        while _span(widths) < room and (
            cramped := [n for n, width in enumerate(widths) if width < self._most[n]]
        ):
            widths[min(cramped, key=widths.__getitem__)] += 1
        return widths

    def _notes(self, shown: int) -> list[str]:
        notes = ["(no rows)"] if self._empty else []
        if rest := self._columns[shown:]:
            names = ", ".join(rest[:3]) + (", …" if len(rest) > 3 else "")
            notes.append(f"{shown} of {len(self._columns):,} columns shown. Left out: {names}")
        return notes


def _width(text: Text) -> int:
    return max(map(cell_len, text.plain.expandtabs().split("\n")))


def _span(widths: list[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)


def _column_cells(cells: list[Any]) -> tuple[list[str], bool]:
    """A column's texts, with numbers lined up at the decimal point; and whether it is numeric."""
    present = [cell for cell in cells if cell is not None]
    if not present or not all(type(cell) in (int, float) for cell in present):
        return [
            "" if cell is None else scalar_text(cell)[: 3 * CELL_WIDTH] for cell in cells
        ], False
    texts = ["" if cell is None else scalar_text(cell, digits=6) for cell in cells]
    places = max(len(text.partition(".")[2]) for text in texts)
    if not places or any("e" in text for text in texts):
        return texts, True
    return ["" if cell is None else f"{cell:.{places}f}" for cell in cells], True
