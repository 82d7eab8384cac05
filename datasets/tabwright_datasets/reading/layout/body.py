"""This module looks at the rows under a header as labels and amounts."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabwright_common.words import SCALES

from ..cells import kind_of
from ..columns.affixes import bare_number
from .sheet import PLAIN, Formula, Sheet, Style

Numbers = NDArray[np.float64]
Rows = NDArray[np.int64]

MOST_COLUMNS = 60
SAMPLE_ROWS = 60
LONGEST_MARKED = 5_000
DECIMAL_COMMA = re.compile(r",(?:\d{1,2}|\d{4,})(?![\d.,])|\.\d{3}[.,]\d")
EXPONENT = re.compile(r"^[^a-zA-Z]*\d[eE][-+]?\d\d?$")
POINT_GROUPS = re.compile(r"\D*[1-9]\d{0,2}(?:\.\d{3})+\D*")


def texts(frame: pd.DataFrame) -> list[list[str]]:
    cells = frame.to_numpy(dtype=object, na_value="")
    return [["" if cell is pd.NaT else str(cell).strip() for cell in row] for row in cells.tolist()]


def amounts(column: pd.Series) -> Numbers:
    """Give the numbers that the cells hold or spell, with NaN for all else."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(dtype=float, na_value=np.nan)
    elif len(column) > 5_000 and (plain := _plain_numbers(column)) is not None:
        values = plain
    else:
        cells = column.tolist()
        spelt = {cell for cell in cells if isinstance(cell, str) and kind_of(cell) == "number"}
        pointed = [cell for cell in spelt if "." in cell]
        is_grouped = 0 < len(pointed) < len(spelt) and all(map(POINT_GROUPS.fullmatch, pointed))
        mark = "," if is_grouped or any(map(DECIMAL_COMMA.search, spelt)) else "."
        known = {cell: _spelt_number(cell, mark) for cell in spelt}
        values = np.array(
            [cell if type(cell) in (int, float) else known.get(cell, math.nan) for cell in cells],
            dtype=float,
        )
    return np.where(np.abs(values) < 1e18, values, np.nan)


def _plain_numbers(column: pd.Series) -> Numbers | None:
    numbers = pd.to_numeric(column, errors="coerce")
    is_plain = numbers.count() + 20 > column.count()
    return numbers.to_numpy(dtype=float, na_value=np.nan) if is_plain else None


def _spelt_number(cell: str, mark: str) -> float:
    cell, _, exponent = cell.lower().partition("e") if EXPONENT.search(cell) else (cell, "", "0")
    factor = -1.0 if re.search(r"[-−(]", cell) else 1.0
    factor *= 10.0 ** int(exponent)
    factor *= next((10.0**power for scale, power in SCALES.items() if scale in cell), 1.0)
    try:
        return float(re.sub(rf"[^\d{mark}]", "", cell).replace(",", ".").rstrip(".")) * factor
    except ValueError:
        return math.nan


def _are_marked_numbers(cells: Sequence[str]) -> bool:
    """The columns lose their flags and units only later, but totals must be known now."""
    marked = [cell for cell in cells if cell[:2].lstrip("$€£¥-")[:1].isdigit()]
    if len(marked) < 0.8 * sum(map(bool, cells)):
        return False
    marked = [cell for cell in marked if kind_of(cell) == "text"]
    return bool(marked) and all(kind_of(bare_number(cell)) == "number" for cell in marked)


class Body:
    """Rows are known here by their position in the frame."""

    def __init__(
        self,
        frame: pd.DataFrame,
        sheet: Sheet,
        locate: Callable[[Rows], Rows],
        columns: dict[str, int],
    ) -> None:
        """`locate` and `columns` say where each row and column stands in the sheet."""
        self.frame, self.sheet, self.locate, self.columns = frame, sheet, locate, columns
        self.size, self.index, self.names = len(frame), frame.index, list(map(str, frame.columns))
        self._rows: dict[int, list[str]] = {}
        picked = frame.iloc[:, :MOST_COLUMNS]
        if self.size > 4 * SAMPLE_ROWS:
            picked = pd.concat([picked.head(2 * SAMPLE_ROWS), picked.tail(SAMPLE_ROWS)])
        self.kinds: dict[str, str] = {}
        for name, cells in zip(picked.columns, zip(*texts(picked), strict=True), strict=False):
            if self.size <= LONGEST_MARKED and _are_marked_numbers(cells):
                frame[name] = frame[name].map(lambda c: bare_number(c) if type(c) is str else c)
                cells = tuple(map(bare_number, cells))
            kinds: list[str] = [kind for cell in cells if (kind := kind_of(cell)) != "empty"]
            self.kinds[name] = max(("number", "date", "text"), key=kinds.count) if kinds else ""
        self.measures = [name for name, kind in self.kinds.items() if kind == "number"]
        self.labels = [name for name, kind in self.kinds.items() if kind in ("text", "date")]

    @cached_property
    def sheet_rows(self) -> Rows:
        return self.locate(self.index.to_numpy())

    @cached_property
    def numbers(self) -> Numbers:
        """This has a column for each of the measures."""
        columns = [amounts(self.frame[name]) for name in self.measures]
        return np.column_stack(columns) if columns else np.empty((self.size, 0))

    def fetch(self, positions: Sequence[int]) -> None:
        """Take many rows as text at once, which is far quicker than one by one."""
        if wanted := [position for position in positions if position not in self._rows]:
            self._rows.update(zip(wanted, texts(self.frame.iloc[wanted]), strict=True))

    def row(self, position: int) -> list[str]:
        if position not in self._rows:
            self.fetch([position])
        return self._rows[position]

    def words(self, position: int) -> dict[str, str]:
        """Give the row's cells that are neither values nor empty, by column."""
        pairs = compress(zip(self.names, self.row(position), strict=True), self._may_hold_words)
        return {name: cell for name, cell in pairs if kind_of(cell) == "text"}

    @cached_property
    def _may_hold_words(self) -> list[bool]:
        return [dtype.kind not in "iuf" for dtype in self.frame.dtypes]

    @cached_property
    def usually_labelled(self) -> list[int]:
        """These columns of words or dates are filled in the commonest kind of row."""
        places = [self.names.index(name) for name in self.labels]
        filled = self.frame.head(500).notna().to_numpy()
        patterns = Counter(map(tuple, filled[:, places].tolist()))
        usual = max(patterns, key=lambda pattern: patterns[pattern] * (1 + sum(pattern)))
        return list(compress(places, usual))

    @cached_property
    def is_report(self) -> bool:
        """Tell whether the rows are lines with a label or two, rather than records."""
        return len(self.usually_labelled) <= 2 and "date" not in self.kinds.values()

    def lacks_labels(self, position: int) -> bool:
        row = self.row(position)
        return any(not row[column] for column in self.usually_labelled)

    def style(self, position: int, name: str) -> Style:
        return self.sheet.styles.get((int(self.sheet_rows[position]), self.columns[name]), PLAIN)

    def look(self, position: int) -> tuple[int, int, bool]:
        """Give the column of the row's first word, its indent, and whether it is bold."""
        name = next(iter(self.words(position)), None)
        if name is None:
            return -1, 0, False
        cell, style = str(self.frame[name].iat[position]), self.style(position, name)
        spaces = len(cell) - len(cell.lstrip())
        return self.columns[name], 2 * style.indent + spaces, style.bold

    def formulas(self, position: int) -> list[Formula]:
        row = int(self.sheet_rows[position])
        found = (self.sheet.formulas.get((row, self.columns[name])) for name in self.measures)
        return [formula for formula in found if formula]
