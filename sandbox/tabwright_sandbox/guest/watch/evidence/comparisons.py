"""This module brings the many ways to compare a column with typed-in values to one form."""

import ast
import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from ..record.context import CheckContext
from ..record.derivation import Derivation
from ..record.expressions import OPERATORS
from ..record.graph import SCALARS, Op, listed
from .columns import EXAMINED_WHOLE, column_of, named

PATTERNS = frozenset(
    {"str.contains", "str.startswith", "str.endswith", "str.match", "str.fullmatch"}
)
LOOKUPS = frozenset({"get", "count", "reindex", "[]", "loc", "get_group"})
EQUALITIES = frozenset({"eq", "ne", "isin", "in", "not in", "query", "eval"}) | PATTERNS | LOOKUPS
BOUNDS = frozenset({"le", "lt", "ge", "gt", "between", "query", "eval"})
_TIDYING = frozenset({"str", "strip", "lower", "upper", "title", "casefold"})
_MOST_VALUES = 300
_MIRRORED = {"le": "ge", "ge": "le", "lt": "gt", "gt": "lt"}
_PLAIN = {"isin": "eq", "in": "eq", "not in": "ne"}


class Comparison(NamedTuple):
    series: Any
    operator: str
    values: list[Any]
    owner: Op
    column: Any
    name: str


def comparisons(op: Op, context: CheckContext) -> list[Comparison]:
    found = list(_query(op) if op.name in ("query", "eval") else _direct(op, context))
    op.notes["compared"] = [(one.column, one.operator, one.values) for one in found]
    return found


def compared_with(derivation: Derivation, column: Any) -> list[Any]:
    """Give every value that a column is compared with anywhere on the way to the result."""
    tests = (test for op in derivation.ops for test in op.notes.get("compared", ()))
    return [value for name, _, values in tests if name == column for value in values]


def _direct(op: Op, context: CheckContext) -> Iterator[Comparison]:
    if op.subject is None or (op.name in LOOKUPS and op.subject.has_columns):
        return
    if op.name == "between":
        upper, series = op.operand(1, "right"), column_of(op.source)
        closed = op.argument(2, "inclusive", "both") in ("both", "right")
        if upper and upper.table is None and series is not None:
            yield _of(op.subject, series, "le" if closed else "lt", [upper.value])
        return
    left, right = [op.subject, *(op.args or op.kwargs.values()), None][:2]
    if op.site and isinstance(op.site.node, ast.Compare):
        left, right = [op.subject, *op.args][-2:]
    if left is None or right is None:
        return
    operator = _PLAIN.get(op.name, op.name)
    if left.table is None:
        left, right, operator = right, left, _MIRRORED.get(operator, operator)
    # So many values are a range or a lookup table, and nobody expects each to occur.
    if isinstance(right.value, range | list | tuple | set) and len(right.value) > _MOST_VALUES:
        return
    values = listed(right.value)
    if (
        right.table
        or left.name in ("columns", "keys", "dtype")
        or not values
        or not all(isinstance(v, SCALARS) for v in values)
    ):
        return
    if op.name in LOOKUPS:
        series, operator = _labels(op, left), "label"
        values = [value for value in values if isinstance(value, str)]
    elif (series := column_of(left.value)) is None:
        series = _tidied_behind(op, left, context)
    if series is not None and values:
        yield _of(left, series, operator, values)


def _of(owner: Op, series: Any, operator: str, values: list[Any]) -> Comparison:
    if operator == "label" and isinstance(series.name, str):
        return Comparison(series, operator, values, owner, series.name, f"`{owner.code}`")
    return Comparison(series, operator, values, owner, owner.column, named(owner))


def _labels(op: Op, owner: Op) -> Any:
    value = owner.value
    if op.name == "count":
        return column_of(value) if isinstance(value, list) else None
    if not any(one.name in ("value_counts", "groupby", "Counter") for one in owner.chain()):
        return None
    if isinstance(value, pd.Series):
        return column_of(value.index)
    return column_of(list(value)) if isinstance(value, dict) else None


def _tidied_behind(op: Op, cell: Op, context: CheckContext) -> Any:
    """Give the column behind `str(value).strip().lower()`, treated in the same way."""
    methods: list[str] = []
    while cell.subject and cell.name in _TIDYING and not cell.args:
        methods, cell = [cell.name, *methods], cell.subject
    series = column_behind(op, cell, context)
    if series is None or (methods and len(series) > EXAMINED_WHOLE):
        return None
    for method in methods:
        series = series.astype(str) if method == "str" else getattr(series.str, method)()
    return series


def column_behind(op: Op, cell: Op, context: CheckContext) -> Any:
    """For an operation on one row at a time, give the whole column, once."""
    in_loop = any(one.name in ("<each>", "<parameter>") for one in cell.chain())
    if not (in_loop and cell.raw and cell.rows is None and context.first_time(op)):
        return None
    return context.loaded(cell)


@functools.lru_cache(maxsize=32)
def _parsed(text: str) -> tuple[ast.AST, list[str]]:
    names: list[str] = re.findall(r"`([^`]*)`", text)
    for position, name in enumerate(names):
        text = text.replace(f"`{name}`", f"_quoted_{position}")
    text = re.sub(r"(?<![\w'\"])@(?=\w)", "_variable_", text).strip()
    # In a query these bind as loosely as `and` and `or`.
    text = re.sub(r"""('[^']*'|"[^"]*")|(&)|\|""", _loosened, text)
    return ast.parse(f"({text})", mode="eval"), names


def _loosened(match: re.Match[str]) -> str:
    return match[1] or (" and " if match[2] else " or ")


def _query(op: Op) -> Iterator[Comparison]:
    frame, text, owner = op.source, op.argument(0, "expr"), op.subject
    if not (isinstance(frame, pd.DataFrame) and isinstance(text, str) and owner):
        return
    tree, names = _parsed(text)
    for left, operator, right in _tests(tree):
        if not isinstance(left, ast.Name) or left.id.startswith("_variable_"):
            left, right, operator = right, left, _MIRRORED.get(operator, operator)
        column = getattr(left, "id", "")
        column = names[int(column[8:])] if column.startswith("_quoted_") else column
        if column in frame.columns and 0 < len(values := _typed_in(right, op)) <= _MOST_VALUES:
            yield Comparison(frame[column], operator, values, owner, column, f"`{column}`")


def _tests(tree: ast.AST) -> Iterator[tuple[ast.AST, str, ast.AST]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            terms = [node.left, *node.comparators]
            for left, operator, right in zip(terms, node.ops, terms[1:], strict=False):
                name = OPERATORS.get(type(operator), "")
                yield left, _PLAIN.get(name, name), right
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            if name := {"isin": "eq", "between": "le"}.get(node.func.attr, ""):
                yield node.func.value, name, node.args[-1]
            elif f"str.{node.func.attr}" in PATTERNS and isinstance(node.func.value, ast.Attribute):
                yield node.func.value.value, f"str.{node.func.attr}", node.args[0]


def _typed_in(node: ast.AST, op: Op) -> list[Any]:
    if isinstance(node, ast.Name):
        variable = op.notes.get("variables", {}).get(node.id.removeprefix("_variable_"))
        if not variable or variable.table is not None:
            return []
        # After `a, b = 1, 2` each name stands for the whole tuple.
        is_unpacked = variable.site and len(variable.site.binds) > 1
        return [] if is_unpacked else listed(variable.value)
    try:
        return listed(ast.literal_eval(node))
    except ValueError:
        return []
