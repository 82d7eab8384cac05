"""This module has DuckDB compute every part of some expressions, over the rows in view."""

from collections.abc import Iterator, Sequence

import duckdb
import pandas as pd
from sqlglot import exp

from .rows import Names, Rows, Tracer, no_values
from .syntax import arguments, branches, columns_in, is_aggregate, is_constant, resolve


class Values:
    """A part's `guard` is the condition under which it counts, as in the branch of a CASE."""

    def __init__(self, tracer: Tracer, rows: Rows, scope: Names) -> None:
        self.tracer, self.rows, self.scope = tracer, rows, scope
        self._values: dict[str, pd.Series] = {}

    def fetch(self, nodes: Sequence[tuple[exp.Expr, str]]) -> None:
        """Get the values of every part in one query, so that they agree row for row."""
        parts = (part for node, guard in nodes for part in self._parts(node, guard))
        items = list(dict.fromkeys(parts))
        try:
            found = self.tracer.values(self.rows, items)
        except (duckdb.DataError, duckdb.InvalidInputException):
            # The query itself never tried a cast on the rows that an earlier condition left out.
            safe = [item if "SELECT" in item else f"TRY({item})" for item in items]
            found = self.tracer.values(self.rows, safe)
        self._values.update(zip(items, found, strict=True))

    def value(self, node: exp.Expr, guard: str = "") -> pd.Series:
        return self._values.get(self._text(node, guard), no_values())

    def all_hold(self, conditions: Sequence[exp.Expr]) -> pd.Series:
        tests = [self.value(one).fillna(False).astype(bool) for one in conditions]
        return pd.concat(tests, axis=1).all(axis=1)

    def _text(self, node: exp.Expr, guard: str) -> str:
        text = self.scope.rendered(node)
        return f"CASE WHEN {guard} THEN {text} END" if guard else f"({text})"

    def _parts(self, node: exp.Expr, guard: str) -> Iterator[str]:
        if is_constant(node) or isinstance(node, exp.Query):
            return
        is_value = isinstance(node, exp.Condition) or is_aggregate(node)
        if is_value and node.key not in ("any", "all") and not node.find(exp.Explode, exp.Columns):
            yield self._text(node, guard)
        if not self._is_leaf(node):
            for part, its_guard in self._below(node, guard):
                yield from self._parts(part, its_guard)

    def _is_leaf(self, node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) or is_aggregate(node)

    def _below(self, node: exp.Expr, guard: str) -> Iterator[tuple[exp.Expr, str]]:
        def both(*more: str) -> str:
            return " AND ".join(filter(None, (guard, *more)))

        passed: list[str] = []
        if isinstance(node, exp.Case | exp.If):
            for test, outcome in branches(node):
                condition = f"({self.scope.rendered(test)})" if test else ""
                yield from [(test, guard)] if test else []
                yield outcome, both(*passed, condition)
                passed.append(f"{condition} IS NOT TRUE")
        elif isinstance(node, exp.Coalesce):
            for part in (node.this, *node.expressions):
                yield part, both(*passed)
                passed.append(f"({self.scope.rendered(part)}) IS NULL")
        elif isinstance(node, exp.Lambda | exp.Dot | exp.Comprehension):
            yield from ((c, guard) for c in columns_in(node) if resolve(c, self.rows.sources))
        else:
            for part in node.iter_expressions():
                is_call = isinstance(node, exp.Window) and part is node.this
                yield from ((one, guard) for one in (arguments(part) if is_call else [part]))
