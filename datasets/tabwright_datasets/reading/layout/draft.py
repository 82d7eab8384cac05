"""A draft is a table on its way out of a sheet, with a record of each row that it loses."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tabwright_common.text import shorten

from ...table import TABLE_SLOT as TABLE
from ..recipe import Recipe, column_code
from .body import Body, Rows, texts
from .plan import Plan
from .sheet import line_of

MOST_LEFT_OUT = 100
LONGEST_TEXT = 300


@dataclass(slots=True)
class Draft:
    """Rows are known here by the frame's index, which stays as it was read until the end."""

    recipe: Recipe
    plan: Plan
    # This gives the sheet rows, from 0, of labels of the index.
    locate: Callable[[Rows], Rows]
    columns: dict[str, int] = field(init=False)
    left_out: list[tuple[int, str, str]] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    total_rows: set[int] = field(default_factory=set)
    # Each is a column, a value, its address, and the first and last row that it adds up.
    stated_totals: list[tuple[str, float, str, int, int]] = field(default_factory=list)
    is_statement: bool = False
    # These columns hold headings, and have no place of their own in the sheet.
    added: list[str] = field(default_factory=list)
    # These are the labels of the rows that stayed, from before they were numbered anew.
    index: pd.Index = field(init=False)

    def __post_init__(self) -> None:
        names = map(str, self.frame.columns)
        self.columns = {name: self.plan.region.left + i for i, name in enumerate(names)}
        self.index = self.frame.index

    @property
    def frame(self) -> pd.DataFrame:
        return self.recipe.frame

    def body(self) -> Body:
        return Body(self.frame.copy(deep=False), self.plan.sheet, self.locate, self.columns)

    def rename(self, names: dict[str, str]) -> None:
        self.columns = {names.get(name, name): place for name, place in self.columns.items()}
        self.stated_totals = [(names.get(t[0], t[0]), *t[1:]) for t in self.stated_totals]

    def text_code(self, name: str) -> str:
        code = column_code(name)
        return code if self.frame[name].dtype == "str" else f"{code}.astype('str')"

    def keep(self, expression: str, why: str) -> None:
        """Run code that leaves rows out, and remember what they said."""
        before = self.frame
        self.recipe.assign(expression)
        gone = before[~before.index.isin(self.frame.index)].head(MOST_LEFT_OUT)
        gone = gone.drop(columns=self.added)
        for row, cells in zip(self.locate(gone.index.to_numpy()), texts(gone), strict=True):
            if text := shorten(line_of(cells), LONGEST_TEXT):
                self.left_out.append((int(row) + 1, why, text))
                self.footnotes += [text] * (why == "footnote")

    def drop(self, labels: Collection[int], why: str) -> None:
        """Leave rows out by their words if those single them out, as that fits a later file too."""
        is_gone = self.frame.index.isin(list(labels))
        expression = f"{TABLE}.drop(index={sorted(map(int, labels))})"
        for name in map(str, self.frame.columns[:4]):
            cells = self.frame[name][is_gone].drop_duplicates().tolist()
            is_text = all(isinstance(cell, str) for cell in cells)
            if is_text and np.array_equal(self.frame[name].isin(cells), is_gone):
                expression = f"{TABLE}[~{column_code(name)}.isin({cells!r})]"
                break
        self.keep(expression, why)
