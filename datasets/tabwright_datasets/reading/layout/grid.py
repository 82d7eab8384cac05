"""This module reads the top of a file, as cells."""

import re
from collections import Counter

from ..cells import Kind, kind_of


class TopCells:
    """These are the first rows of a file, with what the lower ones show about each column."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        self.filled = {
            index: cells
            for index, row in enumerate(rows)
            if (cells := {i: cell.strip() for i, cell in enumerate(row) if cell.strip()})
        }
        self.order = list(self.filled)
        wide = [index for index in self.order if len(self.filled[index]) > 1] or self.order
        self.body = wide[len(wide) // 3 or len(wide) // 2 :][-60:]
        # In a short file, the header reaches down this far.
        while len(self.body) > 1 and not self.has_values(self.body[0]) and len(wide) < 10:
            if not all(map(self.has_values, self.body[-2:][len(self.body) == 2 :])):
                break
            del self.body[0]
        self.length = Counter(len(rows[index]) for index in self.body).most_common(1)[0][0]
        self.used = sorted({i for index in self.body for i in self.filled[index]})
        counts = sorted(len(self.filled[index]) for index in self.body)
        self.usual_fill = counts[len(counts) // 2]
        self.typed: dict[int, Kind] = {}
        for column in self.used[:300]:
            kinds = Counter(kind_of(self.filled[index].get(column, "")) for index in self.body)
            del kinds["empty"]
            for kind, count in kinds.most_common(1):
                if kind != "text" and count >= 0.7 * kinds.total():
                    self.typed[column] = kind

    def has_values(self, index: int) -> bool:
        return any(kind_of(cell) in ("number", "date") for cell in self.filled[index].values())

    def after(self, index: int) -> int | None:
        return next((later for later in self.order if later > index), None)

    def typed_cells(self, index: int) -> list[tuple[str, bool]]:
        """Give the row's cells in typed columns, and whether each has its column's type."""
        pairs = ((self.filled[index].get(column, ""), kind) for column, kind in self.typed.items())
        return [(cell, kind_of(cell) == kind) for cell, kind in pairs if kind_of(cell) != "empty"]

    def names_typed_columns(self, index: int) -> bool:
        cells = self.typed_cells(index)
        fitting = [cell for cell, fits in cells if fits]
        return len(cells) * 2 >= max(1, len(self.typed)) and (not fitting or are_years(fitting))

    def recurring(self, index: int) -> int:
        later = [self.filled[i] for i in self.order if i > index]
        later = [cells for cells in later if cells != self.filled[index]]
        return sum(
            any(cells.get(column) == cell for cells in later)
            for column, cell in self.filled[index].items()
            if column not in self.typed
        )


def are_years(cells: list[str]) -> bool:
    return len(cells) > 1 and all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in cells)
