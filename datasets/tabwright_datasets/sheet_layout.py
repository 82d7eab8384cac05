"""These records say where a table stands in its sheet or text file, and what stood around it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import DataError

RANGE = re.compile(r"([A-Z]{1,3})([1-9]\d{0,8}):([A-Z]{1,3})([1-9]\d{0,8})?")


@dataclass(frozen=True, slots=True)
class Region:
    """This is a rectangle of cells, given as the slices of rows and columns. None has no end."""

    top: int = 0
    bottom: int | None = None
    left: int = 0
    right: int | None = None


def column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def address(row: int, column: int) -> str:
    """Both count from 0."""
    letters, column = "", column + 1
    while column:
        column, rest = divmod(column - 1, 26)
        letters = chr(65 + rest) + letters
    return f"{letters}{row + 1}"


def parse_range(text: str) -> Region:
    if found := RANGE.fullmatch(text.upper().replace("$", "").strip()):
        top, bottom = int(found[2]) - 1, int(found[4]) if found[4] else None
        left, right = column_index(found[1]), column_index(found[3]) + 1
        if left < right and (bottom is None or top < bottom):
            return Region(top, bottom, left, right)
    raise DataError(f"{text!r} is not a range. Give one such as 'A3:F20', or 'A3:F' with no end.")


@dataclass(frozen=True, slots=True)
class Layout:
    """The defaults describe a table with no sheet. `dataclasses.asdict` gives its JSON.

    Sheet rows count from 1, as a spreadsheet shows them. Frame rows are positions, from 0.
    `title`, `unit`, `units`, `footnotes`, `left_out`, `stated_totals` and `grid` quote cells.
    """

    sheet: str | None = None
    range: str | None = None
    # It is not the first table of its sheet or file.
    is_further: bool = False
    title: str | None = None
    # The unit or scale that is stated for the whole table, and the one that holds for each column.
    unit: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    footnotes: tuple[str, ...] = ()
    # Each is a sheet row, why it is not in the table, and its text. Long lists are cut short.
    left_out: tuple[tuple[int, str, str], ...] = ()
    # Each is the sheet row at which a run of consecutive frame rows starts, and its length.
    row_runs: tuple[tuple[int, int], ...] = ()
    # These frame rows stay in the table, but are totals of others or are derived from them.
    total_rows: tuple[int, ...] = ()
    total_columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Each is a total that the file states: column, value, address, first and last frame row added.
    stated_totals: tuple[tuple[str, float, str, int, int], ...] = ()
    # These are the sums of those rows, in the same order.
    added_up: tuple[float, ...] = ()
    # A form or a statement is best shown as its grid of addresses and texts.
    irregular: bool = False
    grid: tuple[tuple[str, str], ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any] | None) -> "Layout":
        known = {entry.name for entry in fields(cls)}
        return cls(**{key: _frozen(value) for key, value in (data or {}).items() if key in known})

    @property
    def is_report(self) -> bool:
        """Its sheet or file holds more than a header and rows."""
        return bool(self.left_out or self.total_rows or self.grid or self.is_further)

    def marks(self) -> dict[Any, Any]:
        """Give what a kernel's watcher needs to know units, and tell totals from their parts."""
        # pandas copies these at each operation, which is quick for one text.
        units = self.units and json.dumps(self.units)
        found = {"total_rows": self.total_rows, "total_columns": self.total_columns, "units": units}
        return {key: value for key, value in found.items() if value}

    def sheet_row(self, position: int) -> int | None:
        """Give the sheet row of the frame's row at this position, if it is known."""
        for first, length in self.row_runs:
            if 0 <= position < length:
                return first + position
            position -= length
        return None


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
