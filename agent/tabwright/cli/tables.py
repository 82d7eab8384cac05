"""This module fits a table to the width of the terminal."""

import re
from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderableType
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from tabwright.cli.screen import plain
from tabwright.views.blocks import Grid
from tabwright.views.wording import ENGLISH, Words

COLUMNS_SHOWN, CELL_WIDTH, NARROWEST_WRAPPED = 12, 60, 14
DATE = re.compile(r"\d{4}-\d\d-\d\d( [\d:.+Z-]+)?$")


class FittedTable:
    """Only long texts wrap, and none in the first `fixed` columns. What cannot fit is left out."""

    def __init__(self, grid: Grid, fixed: int = 0, words: Words = ENGLISH) -> None:
        columns, rows = list(grid.header), grid.rows
        self._columns, self._words = columns, words
        self._names = [plain(name) for name in columns[:COLUMNS_SHOWN]]
        self._cells: list[list[Text]] = []
        self._numeric, self._least, self._most = list[bool](), list[int](), list[int]()
        for place, name in enumerate(self._names):
            texts, numeric = [row[place] for row in rows], any(grid.numeric[place : place + 1])
            cells = list(map(plain, texts))
            widest = max(map(_width, cells), default=0)
            whole = numeric or place < fixed or (widest < 40 and any(map(DATE.match, texts)))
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
        notes = []
        if rest := self._columns[shown:]:
            names = ", ".join(rest[:3]) + (", …" if len(rest) > 3 else "")
            total = len(self._columns)
            notes.append(self._words("left_out_columns", shown=shown, total=total, names=names))
        return notes


def _width(text: Text) -> int:
    return max(map(cell_len, text.plain.expandtabs().split("\n")))


def _span(widths: list[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)
