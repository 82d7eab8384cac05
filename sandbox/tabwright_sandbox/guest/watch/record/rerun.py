"""This module runs an answer's code again with one thing changed, and leaves no trace of it.

A kernel cannot fork. So the cells run in a namespace of their own, from the tables as they were
loaded, and code that could reach anything outside that namespace is not run again at all.
"""

import ast
import contextlib
import copy
import functools
import io
import random
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tabwright_common.sql import changes_database

from ... import sql_values
from ..budget import Budget, OutOfTime
from .context import Tables
from .difference import Alternative, Items, compare, items_of
from .graph import Op
from .syntax import Block, root_name

QUICK_SECONDS = 0.3
"""Code that took more CPU time than this, its imports aside, is not run again."""

_CHANGE, _CHECK_TIME = "__tabwright_change__", "__tabwright_check_time__"
_LEAVES_TRACES = re.compile(
    r"plt|sns|.*plot.*|hist|scatter_matrix|dendrogram|[Ff]igure|\w*Display|open|save\w*|dump|tofile"
    r"|to_(csv|excel|parquet|pickle|feather|sql)|write\w*|default_rng|sleep|\w*Executor|Thread"
    r"|setattr|set_option|options|explain_change"
)
_SORTS_NAN_ANYHOW = re.compile(r"\bstatistics\b|\bsorted\(|\.sort\(")


@dataclass
class PastCell:
    source: str
    chance: tuple[Any, Any] = field(
        default_factory=lambda: (random.getstate(), np.random.get_state())
    )
    """These are the states of the two global random generators when the cell began."""
    seconds: float | None = None
    """It is None unless the cell ran to its end."""

    @functools.cached_property
    def block(self) -> Block:
        return _block(ast.parse(self.source))

    @functools.cached_property
    def inputs(self) -> set[str]:
        """These are the variables that the cell may read before it has set them."""
        found: set[str] = set()
        for statement in reversed(ast.parse(self.source).body):
            block = _block(statement)
            is_certain = isinstance(statement, ast.Assign | ast.Import | ast.ImportFrom)
            found = (found - block.assigns if is_certain else found) | block.reads
            found |= block.assigns if isinstance(statement, ast.AugAssign) else set()
        return found

    @functools.cached_property
    def is_contained(self) -> bool:
        tree = ast.parse(self.source)
        if "duckdb" in self.source and changes_database(tree):
            return False
        used = set(self.block.reads)
        for node in ast.walk(tree):
            match node:
                # Any other attribute that is not called may be a column, such as `df.open`.
                case ast.Call(ast.Attribute(_, name)) | ast.Attribute(
                    _, "plot" | "options" as name
                ):
                    used.add(name)
        return not any(map(_LEAVES_TRACES.fullmatch, used))


def _block(tree: ast.AST) -> Block:
    block = Block([tree])
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            block.assigns.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Call) and any(k.arg == "inplace" for k in node.keywords):
            block.changes.update(filter(None, [root_name(node)]))
    return block


class Rerun:
    """Each method gives None when it cannot tell, and the doubt then stands."""

    def __init__(
        self,
        cells: Mapping[int, PastCell],
        used: Collection[int],
        tables: Tables,
        given: Mapping[str, Any],
        value: Any,
        budget: Budget,
    ) -> None:
        """The last cell gave `value`. `given` is what the kernel held besides what cells made."""
        self._all, self._used, self._tables, self._given = cells, used, tables, given
        self._value, self._budget = value, budget
        self.ran_out = False

    @property
    def is_possible(self) -> bool:
        return self._actual is not None

    def sources(self) -> list[str]:
        return [cell.source for cell in self._cells.values()]

    def with_rows(self, name: str, rows: Any, tolerance: float) -> Alternative | None:
        table = self._tables.in_memory[name]
        kept = table[rows]
        kept = kept.reset_index(drop=True) if isinstance(table.index, pd.RangeIndex) else kept
        return self._alternative({name: kept}, None, None, tolerance)

    def with_column(
        self, loaded: "pd.Series[Any]", mended: Any, tolerance: float = 0.0
    ) -> Alternative | None:
        """Put other values in the place of a loaded column, in each table that has it."""
        tables = self._holding(loaded)
        for table in tables.values():
            table[loaded.name] = mended
        return self._alternative(tables, None, None, tolerance) if tables else None

    def without_cells(
        self, loaded: "pd.Series[Any]", rows: Any, tolerance: float = 0.0
    ) -> Alternative | None:
        """Make them missing or, for code that cannot do with missing values, drop their rows."""
        if not any(_SORTS_NAN_ANYHOW.search(source) for source in self.sources()):
            found = self.with_column(loaded, loaded.mask(rows), tolerance)
            if found and not found.has_new_gaps:
                return found
        names = list(self._holding(loaded))
        return self.with_rows(names[0], ~rows, tolerance) if len(names) == 1 else None

    def _holding(self, loaded: "pd.Series[Any]") -> dict[str, pd.DataFrame]:
        return {
            name: table.copy(deep=False)
            for name, table in self._tables.in_memory.items()
            if loaded.name in table.columns and loaded.equals(table[loaded.name])
        }

    def with_value(self, op: Op, change: Callable[[Any], Any]) -> Alternative | None:
        """Pass the value of one operation through `change` on its way."""
        return None if op.is_sql or not op.site else self._alternative({}, op, change, 0.0)

    def _alternative(
        self, tables: Mapping[str, pd.DataFrame], op: Op | None, change: Any, tolerance: float
    ) -> Alternative | None:
        if self._actual is None:
            return None
        other = self._run(tables, op, change)
        found = None if other is None else compare(self._actual, other, tolerance)
        return None if found and found.differs and not self._repeats else found

    @functools.cached_property
    def _cells(self) -> dict[int, PastCell]:
        """These are the last cell and those that it builds on, in order."""
        found: dict[int, PastCell] = {}
        wanted: set[str] = set()
        for number, cell in reversed(list(self._all.items())):
            if cell.seconds is None:
                continue
            block = cell.block
            if not found or number in self._used or wanted & (block.assigns | block.changes):
                found[number] = cell
                wanted = (wanted - block.assigns) | cell.inputs
        return dict(reversed(found.items()))

    @functools.cached_property
    def _actual(self) -> Items | None:
        cells = self._cells.values()
        seconds = sum(cell.seconds or 0 for cell in cells)
        if seconds > QUICK_SECONDS or not all(cell.is_contained for cell in cells):
            return None
        try:
            return None if self._value is None else items_of(self._value)
        except ValueError:
            return None

    @functools.cached_property
    def _repeats(self) -> bool:
        """A difference means nothing unless the code gives its own answer when nothing changes."""
        again = self._run({}, None, None)
        return again is not None and not compare(self._actual or [], again).differs

    def _run(self, tables: Mapping[str, pd.DataFrame], op: Op | None, change: Any) -> Items | None:
        passes = 0

        def changed(value: Any) -> Any:
            nonlocal passes
            passes += 1
            return change(value)

        try:
            with _no_traces(), self._budget.spending():
                namespace = self._namespace(tables) | {_CHANGE: changed, _CHECK_TIME: _check_time}
                for number, cell in self._cells.items():
                    at = op.site.node if op and op.site and op.site.cell == number else None
                    value = _execute(cell, at, namespace)
                found = items_of(sql_values.fetch(value))
        except OutOfTime:
            self.ran_out = True
            return None
        except (Exception, SystemExit):
            return None
        # In a loop, the change was meant for only one of the passes.
        return found if op is None or passes == 1 else None

    def _namespace(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
        frames = {}
        for name, table in {**self._tables.in_memory, **tables}.items():
            frames[name] = table.copy(deep=False)
            frames[name].attrs = {}
        namespace = {"__name__": "__main__", "display": print, **frames}
        for name, value in self._given.items():
            if isinstance(value, TableName):
                namespace[name] = frames[value]
            else:
                namespace[name] = value if isinstance(value, type(ast)) else copy.deepcopy(value)
        return namespace


class TableName(str):
    """Among the given variables, it stands for that loaded table."""


@contextlib.contextmanager
def _no_traces() -> Iterator[None]:
    chance, filters = PastCell("").chance, warnings.filters[:]
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        _set_chance(chance)
        warnings.filters[:] = filters  # type: ignore[index]


def _set_chance(states: tuple[Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])


def _check_time() -> None:
    """A bare `except:` in the code must not swallow the end of the budget."""
    if isinstance(error := sys.exception(), OutOfTime):
        raise error


def _execute(cell: PastCell, at: ast.AST | None, namespace: dict[str, Any]) -> Any:
    tree = ast.fix_missing_locations(_Prepare(at).visit(ast.parse(cell.source)))
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    _set_chance(cell.chance)
    exec(compile(tree, "<rerun>", "exec"), namespace)
    value = eval(compile(ast.Expression(last), "<rerun>", "eval"), namespace) if last else None
    if "result" in cell.block.assigns | cell.block.changes and "result" in namespace:
        return namespace["result"]
    if value is not None:
        namespace["result"] = value
    return value


class _Prepare(ast.NodeTransformer):
    def __init__(self, at: ast.AST | None) -> None:
        self._at = at and _place(at)

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.ExceptHandler):
            node.body.insert(0, ast.Expr(ast.Call(ast.Name(_CHECK_TIME, ast.Load()), [], [])))
        elif isinstance(node, ast.expr) and _place(node) == self._at:
            return ast.copy_location(ast.Call(ast.Name(_CHANGE, ast.Load()), [node], []), node)
        return node


def _place(node: Any) -> tuple[Any, ...]:
    return type(node), node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
