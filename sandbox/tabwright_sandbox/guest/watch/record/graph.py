"""A site is a watched place in the code, and an op records each time that one ran."""

from __future__ import annotations

import ast
import datetime
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, Resampler, SeriesGroupBy

from tabwright_common.text import shorten

FRAMES = (pd.DataFrame, pd.Series)
GROUPED = (DataFrameGroupBy, SeriesGroupBy, Resampler)
ARRAYS = (*FRAMES, pd.Index, np.ndarray, pd.api.extensions.ExtensionArray)
CONTAINERS = (list, tuple, set, frozenset, dict)
SCALARS = (str, int, float, np.generic, datetime.date, datetime.timedelta, pd.Period, range, slice)

# Operations that hand on their subject itself, or one item of it.
ALIASES = frozenset({"<same>", "<each>", "<element>", "<parameter>"})
# Operations that choose, order or repackage rows and leave their values as they are.
ROW_CHOICES = ALIASES | {
    *("[]", "loc", "iloc", "query", "dropna", "drop_duplicates", "drop", "copy", "head", "tail"),
    *("sample", "sort_values", "sort_index", "nlargest", "nsmallest", "reset_index", "set_index"),
    *("iterrows", "itertuples", "tolist", "to_list", "to_numpy", "values", "list", "groupby"),
}

_DRAWING = frozenset({"plot", "bar", "barh", "pie", "hist", "scatter", "heatmap", "imshow"})
_sequence = itertools.count()


class Site:
    """This is one watched place in the code."""

    subject: Site | None = None
    args: Sequence[Site] = ()
    kwargs: Sequence[tuple[str, Site]] = ()
    key = ""
    """This is the variable that is read, called or written into, qualified by its scope."""
    binds: Sequence[str] = ()
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    words: frozenset[str] = frozenset()
    """These strings and attribute names stand for a block once it runs unwatched."""
    iterated = False
    written = ""
    """A "store" or a "call" is about to change the value, and pandas counts references to it."""
    statement = False
    function: Site | None = None
    """This is the function whose outcome this value decides."""
    passes = 0
    parts: Mapping[object, Site] = MappingProxyType({})
    """These are the sites, of the kind "sql", inside the queries that this call makes."""
    seen_at = 0.0
    op: Op | None = None
    value: Any = None
    target: Callable[[], Any] | None = None

    def __init__(self, kind: str, name: str, node: ast.AST, cell: int) -> None:
        self.kind, self.name, self.node, self.cell = kind, name, node, cell
        self.line: int = getattr(node, "lineno", 0)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            self.line = node.func.end_lineno or self.line


class Op:
    """An op is one evaluation. `np.mean(x)` and `x.mean()` are both "mean" with the subject x.

    `value` is whole while the operation, or one that takes it, is being inspected. After that
    only a small value stays.
    """

    table: str | None = None
    """This is the loaded table that the value descends from; None for what was typed in."""
    column: str | None = None
    raw = False
    """The values are those of the loaded table, although rows may be gone."""
    changed: frozenset[Any] = frozenset()
    has_columns = False
    selects: tuple[Any, ...] | None = None
    rows: int | None = None
    identity = 0
    reference: Callable[[], Any] | None = None
    step: RowChange | None = None
    last_step: RowChange | None = None
    suspicions: Sequence[Callable[..., Any]] = ()
    """These are what checks returned, to be called once the result is known."""
    hint: Op | None = None
    """A function is being applied to this data."""
    words: frozenset[str] = frozenset()

    def __init__(
        self,
        name: str,
        site: Site | None = None,
        subject: Op | None = None,
        args: Sequence[Op] = (),
        kwargs: dict[str, Op] | None = None,
    ) -> None:
        self.name, self.site, self.subject, self.args = name, site, subject, args
        self.kwargs = kwargs or {}
        self.influences: list[Op] = []
        """These also decided the value: a condition, a function's body, an appended item."""
        self.notes: dict[str, Any] = {}
        self.value: Any = None
        self.order = next(_sequence)

    @property
    def line(self) -> int | None:
        return self.site.line if self.site else None

    @property
    def is_sql(self) -> bool:
        return self.site is not None and self.site.kind == "sql"

    @property
    def code(self) -> str:
        if self.is_sql and self.site and isinstance(self.site.node, ast.Constant):
            return str(self.site.node.value)
        return one_line(ast.unparse(self.site.node)) if self.site else self.table or self.name

    @property
    def source(self) -> Any:
        return self.subject.value if self.subject else None

    @property
    def draws(self) -> bool:
        return self.name.partition(".")[0] in _DRAWING or self.name.endswith("plot")

    def operands(self) -> list[Op]:
        return [*([self.subject] if self.subject else ()), *self.args, *self.kwargs.values()]

    def operand(self, position: int | None, keyword: str = "") -> Op | None:
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.kwargs.get(keyword)

    def argument(self, position: int | None, keyword: str = "", default: Any = None) -> Any:
        operand = self.operand(position, keyword)
        return default if operand is None else operand.value

    def chain(self) -> Iterator[Op]:
        """This operation, its subject, that one's subject and so on."""
        op: Op | None = self
        while op is not None:
            yield op
            op = op.subject

    def mentions(self) -> set[str]:
        found = set(self.words)
        for operand in (*self.args, *self.kwargs.values()):
            found.update(strings_in(operand.value), operand.words)
        return found

    def release(self) -> None:
        if not is_small(self.value):
            self.value = None


class RowChange:
    """One filter, join, drop or grouping took `rows_in` rows and gave `rows_out`."""

    def __init__(self, op: Op, kind: str, rows_in: int, rows_out: int) -> None:
        self.op, self.kind, self.rows_in, self.rows_out = op, kind, rows_in, rows_out
        self.after = op.last_step
        self.is_estimate = False
        self.rows: Callable[[], dict[str, Any]] | None = None


def is_small(value: Any) -> bool:
    if isinstance(value, (*SCALARS, ModuleType)):
        return not isinstance(value, str) or len(value) < 10_000
    if isinstance(value, CONTAINERS):
        items = value.values() if isinstance(value, dict) else value
        return len(value) <= 300 and not any(isinstance(item, ARRAYS) for item in items)
    return False


def strings_in(value: Any, depth: int = 3) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, pd.NamedAgg):
        yield from strings_in([value.column, value.aggfunc])
    elif isinstance(value, pd.Grouper):
        yield from strings_in(getattr(value, "key", None))
    elif depth and isinstance(value, CONTAINERS) and len(value) <= 300:
        for item in value.items() if isinstance(value, dict) else value:
            yield from strings_in(item, depth - 1)


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | frozenset | range) else [value]


def one_line(code: str, limit: int = 90) -> str:
    return shorten(code.replace("\n", " "), limit)


def is_mask(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], bool | np.bool_)
    return isinstance(value, ARRAYS) and value.ndim == 1 and getattr(value, "dtype").kind == "b"  # noqa: B009
