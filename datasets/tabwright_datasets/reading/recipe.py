"""A recipe is run as it is written, so what is shown is what produced the table."""

import importlib
import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..sheet_layout import Layout
from ..table import TABLE_SLOT, Note, fill_slots

LINE_WIDTH = 96
COLUMN = "\0column\0"
SCOPE_NAME = "tabwright_recipe"

# What pandas warns of here, such as mixed types, is handled and reported as notes.
warnings.filterwarnings("ignore", module=SCOPE_NAME)


class Expression(str):
    """This is an argument that is an expression, not a literal."""


def call(function: str, *arguments: object, **keywords: object) -> Expression:
    parts = [_source(argument) for argument in arguments]
    parts += [f"{name}={_source(value)}" for name, value in keywords.items()]
    if len(function) + sum(len(part) + 2 for part in parts) <= LINE_WIDTH - 16:
        return Expression(f"{function}({', '.join(parts)})")
    lines = "".join("    " + part.replace("\n", "\n    ") + ",\n" for part in parts)
    return Expression(f"{function}(\n{lines})")


def _source(value: object) -> str:
    return value if isinstance(value, Expression) else repr(value)


def column_code(name: str) -> Expression:
    return Expression(f"{TABLE_SLOT}[{name!r}]")


class Recipe:
    def __init__(self, paths: Sequence[Path], part: str | None = None) -> None:
        self.part = part
        self.notes: list[Note] = []
        self.layout = Layout()
        self.imports = {"import pandas as pd"}
        self.helpers: dict[str, str] = {}
        self.lines: list[str] = []
        self.paths = paths
        # Either text of a pair may stand in the code, and the table is the same.
        self.synonyms: list[tuple[str, str]] = []
        # What the cells proved about "decimal" and "dayfirst".
        self.conventions: dict[str, Any] = {}
        # Columns whose stored fractions became text, and the decimal mark they were given.
        self.stored_marks: dict[str, str] = {}
        self.scope: dict[str, Any] = {
            "__name__": SCOPE_NAME,
            "pd": pd,
            "paths": [str(path) for path in paths],
        }

    @property
    def frame(self) -> pd.DataFrame:
        frame: pd.DataFrame = self.scope["table"]
        return frame

    @property
    def units(self) -> dict[str, str]:
        """What a title or header states goes before what the cells were written with."""
        written = {str(note.column): note.message for note in self.notes if note.kind == "unit"}
        # Amounts that were multiplied out are no longer in the scale that the title states.
        scaled = {note.column for note in self.notes if note.kind == "scale"}
        stated = {name: unit for name, unit in self.layout.units.items() if name not in scaled}
        return {name: unit for name, unit in (written | stated).items() if name in self.frame}

    def final_layout(self) -> Layout:
        """Give the layout with what can be known only once the table is finished."""
        stated = tuple(
            total
            for total in self.layout.stated_totals
            if total[0] in self.frame and self.frame[total[0]].dtype.kind in "iuf"
        )
        added_up = tuple(
            float(self._without_totals(name).iloc[first : last + 1].sum())
            for name, _, _, first, last in stated
        )
        return replace(self.layout, units=self.units, stated_totals=stated, added_up=added_up)

    def _without_totals(self, name: str) -> pd.Series:
        column = self.frame[name].reset_index(drop=True)
        return column.mask(column.index.isin(self.layout.total_rows))

    @property
    def template(self) -> str:
        # Modules of the standard library are the ones imported under their own names.
        standard = sorted(line for line in self.imports if " as " not in line)
        others = sorted(self.imports.difference(standard))
        head = "\n\n".join("\n".join(group) for group in (standard, others) if group)
        gap = "\n\n\n" if self.helpers else "\n\n"
        return gap.join([head, *self.helpers.values(), "\n".join(self.lines)]) + "\n"

    def needs(self, module: str) -> str:
        self.imports.add(f"import {module}")
        self.scope[module] = importlib.import_module(module)
        return module

    def helper(self, function: Callable[..., Any]) -> str:
        """Copy a function from `helpers` into the code."""
        name = function.__name__
        if name not in self.helpers:
            self.helpers[name] = inspect.getsource(function).rstrip()
            exec(self.helpers[name], self.scope)
        return name

    def evaluate(self, expression: str) -> Any:
        """Try an expression without adding it to the code."""
        paths = [f"paths[{index}]" for index in range(len(self.paths))]
        return eval(fill_slots(expression, "table", paths), self.scope)

    def bind(self, variable: str, expression: str) -> None:
        """`variable` starts with an underscore, as no table's name does."""
        self.scope[variable] = self.evaluate(expression)
        self.lines.append(f"{variable} = {expression}")

    def assign(self, expression: str) -> None:
        self.scope["table"] = self.evaluate(expression)
        self.lines.append(f"{TABLE_SLOT} = {expression}")

    def assign_column(self, name: str, expression: str) -> None:
        self.frame[name] = self.evaluate(expression)
        self.lines.append(f"{column_code(name)} = {expression}")

    def insert_column(self, position: int, name: str, expression: str) -> None:
        line = f"{TABLE_SLOT}.insert({position}, {name!r}, {expression})"
        self.evaluate(line)
        self.lines.append(line)

    def assign_columns(self, names: Sequence[str], expression: str) -> None:
        """`expression` holds COLUMN in place of each column. Several are written as a loop."""
        if len(names) < 3:
            for name in names:
                self.assign_column(name, expression.replace(COLUMN, column_code(name)))
            return
        changed = {n: self.evaluate(expression.replace(COLUMN, column_code(n))) for n in names}
        columns = {name: changed.get(str(name), column) for name, column in self.frame.items()}
        self.scope["table"] = pd.DataFrame(columns, copy=False)
        each = Expression(f"{TABLE_SLOT}[_name]")
        expression = expression.replace(COLUMN, each)
        self.lines.append(f"for _name in {list(names)!r}:\n    {each} = {expression}")

    def restart(self) -> None:
        self.scope.pop("table", None)
        self.lines.clear()

    def note(self, column: str | None, kind: str, key: str, /, **values: Any) -> None:
        self.notes.append(Note.of(column, kind, key, **values))
