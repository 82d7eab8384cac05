"""Code that is run as it is written, so that what is shown is what produced the table."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..table import TABLE_SLOT, Note, fill_slots

LINE_WIDTH = 96


class Code(str):
    """An argument that is an expression, not a literal."""


def call(function: str, *arguments: object, **keywords: object) -> Code:
    parts = [_source(argument) for argument in arguments]
    parts += [f"{name}={_source(value)}" for name, value in keywords.items()]
    if len(function) + sum(len(part) + 2 for part in parts) <= LINE_WIDTH - 16:
        return Code(f"{function}({', '.join(parts)})")
    lines = "".join("    " + part.replace("\n", "\n    ") + ",\n" for part in parts)
    return Code(f"{function}(\n{lines})")


def _source(value: object) -> str:
    return value if isinstance(value, Code) else repr(value)


def column_code(name: str) -> Code:
    return Code(f"{TABLE_SLOT}[{name!r}]")


class Recipe:
    def __init__(self, paths: Sequence[Path], part: str | None = None) -> None:
        self.part = part
        self.notes: list[Note] = []
        self.imports = {"import pandas as pd"}
        self.helpers: dict[str, str] = {}
        self.lines: list[str] = []
        self.paths = paths
        self._scope: dict[str, Any] = {"pd": pd, "paths": [str(path) for path in paths]}

    @property
    def frame(self) -> pd.DataFrame:
        frame: pd.DataFrame = self._scope["table"]
        return frame

    @property
    def template(self) -> str:
        # Modules of the standard library are the ones imported under their own names.
        standard = sorted(line for line in self.imports if " as " not in line)
        others = sorted(self.imports.difference(standard))
        head = "\n\n".join("\n".join(group) for group in (standard, others) if group)
        gap = "\n\n\n" if self.helpers else "\n\n"
        return gap.join([head, *self.helpers.values(), "\n".join(self.lines)]) + "\n"

    def needs(self, *modules: str) -> None:
        for module in modules:
            self.imports.add(f"import {module}")
            exec(f"import {module}", self._scope)

    def helper(self, function: Callable[..., Any], *modules: str) -> str:
        """Copy a function from `steps` into the code."""
        self.needs(*modules)
        name = function.__name__
        if name not in self.helpers:
            self.helpers[name] = inspect.getsource(function).rstrip()
            exec(self.helpers[name], self._scope)
        return name

    def evaluate(self, expression: str) -> Any:
        """Try an expression without adding it to the code."""
        paths = [f"paths[{index}]" for index in range(len(self.paths))]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return eval(fill_slots(expression, "table", paths), self._scope)

    def assign(self, expression: str) -> None:
        self._scope["table"] = self.evaluate(expression)
        self.lines.append(f"{TABLE_SLOT} = {expression}")

    def assign_column(self, name: str, expression: str) -> None:
        self.frame[name] = self.evaluate(expression)
        self.lines.append(f"{column_code(name)} = {expression}")

    def restart(self) -> None:
        self._scope.pop("table", None)
        self.lines.clear()

    def note(self, column: str | None, kind: str, message: str, summary: str = "") -> None:
        self.notes.append(Note(column, kind, message, summary))
