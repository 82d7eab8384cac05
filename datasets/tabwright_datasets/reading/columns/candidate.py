"""A candidate is a text column on its way to another type, with the code that took it there."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from ...table import Note
from . import dates, numbers


@dataclass(frozen=True, slots=True)
class Candidate:
    """This is a text column that may hold another type."""

    name: str
    # The column's distinct values after `cleaning`, which is code to append to the column.
    values: pd.Series
    cleaning: str = ""
    markers: tuple[str, ...] = ()
    # Units that `cleaning` removed.
    units: frozenset[str] = frozenset()
    # These hold only if the column is converted.
    notes: tuple[Note, ...] = ()
    number: numbers.NumberStyle | None = None
    date: dates.DateStyle | None = None
    is_duration: bool = False

    def then(self, code: str) -> Self:
        """Run one more step on the values, and keep it if it changes any."""
        values = eval(f"values{code}", {"pd": pd, "values": self.values})
        if values.equals(self.values):
            return self
        return replace(self, values=values, cleaning=self.cleaning + code)

    def rewritten(self, pattern: str, replacement: str) -> Self:
        return self.then(f".str.replace({pattern!r}, {replacement!r}, regex=True)")

    def without(self, is_marker: pd.Series) -> Self:
        """Read some of the values as missing."""
        markers = sorted(set(self.values[is_marker]))
        return replace(
            self,
            values=self.values[~is_marker],
            cleaning=self.cleaning + masking(markers),
            markers=(*self.markers, *markers),
        )

    def noted(self, kind: str, key: str, /, **values: Any) -> Self:
        return replace(self, notes=(*self.notes, Note.of(self.name, kind, key, **values)))


def masking(markers: list[str]) -> str:
    return f".mask(lambda text: text.isin({markers!r}))" if markers else ""


def examples(cells: pd.Series) -> dict[str, list[str]]:
    """Give a few cells for a note to quote."""
    return {"found": [repr(cell[:40]) for cell in cells.drop_duplicates().iloc[:3]]}
