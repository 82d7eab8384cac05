"""This module follows units through a query."""

from typing import Any

from tabwright.values.format import QUANTITY
from tabwright.views.units.rules import (
    COUNT,
    LOST,
    OPERATORS,
    TEST,
    TYPED,
    Labels,
    combined,
    reduced,
)

# These are by sqlglot's name for a node. Each kept one has the unit of its first argument.
_SQL_KEEPING = frozenset(
    """alias paren neg cast trycast window filter ordered coalesce nullif lag lead firstvalue
    lastvalue anyvalue greatest least floor ceil""".split()  # noqa: SIM905
)
_SQL_FUNCTIONS = {"avg": "mean", "countif": "count", "approxdistinct": "count"}
_SQL_FUNCTIONS |= {"stddev": "std", "stddevsamp": "std", "percentilecont": "quantile"}


class QueryTracer:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels

    def follow(self, text: str) -> str:
        """Name the columns of a query. Only one with a single column has a unit as a whole."""
        from tabwright.views.in_words.sql import parsed

        try:
            return self._select(parsed(text))
        except Exception:  # A query can be anything, and a unit is not worth an answer.
            return LOST

    def _select(self, node: Any) -> str:
        if node.key == "subquery":
            return self._select(node.this)
        if node.key != "select":
            # The parts of a union may put different figures in one column.
            self._labels.named |= dict.fromkeys(node.named_selects, LOST)
            return LOST
        sources = [node.args.get("from_"), *(node.args.get("joins") or ())]
        for inner in (*node.ctes, *filter(None, sources)):
            if inner.key == "cte" or inner.this.key == "subquery":
                self._select(inner.this)
        before, units = dict(self._labels.named), {}
        replaced = [new for item in node.expressions for new in item.args.get("replace") or ()]
        for item in (*node.expressions, *replaced):
            label = item.alias_or_name if item.key in ("alias", "column") else ""
            label = label or item.sql("duckdb", normalize_functions="lower")
            # A column that is handed on may well be an id, which no sum is.
            own = item.unalias()
            units[label] = self._column(own.name) if own.key == "column" else self._term(item)
            if label not in self._labels.stated:
                self._labels.named[label] = units[label]  # The next item may use it.
        for key in node.args["order"].expressions[:1] if node.args.get("order") else ():
            name = list(units)[int(key.this.name) - 1] if key.this.is_int else key.this.name
            self._labels.ranked = units.get(name) or self._term(key)
        self._labels.named = before | units
        return "" if len(units) > 1 or node.is_star else next(iter(units.values()))

    def _column(self, name: str) -> str:
        known = (
            label
            for label in (*self._labels.named, *self._labels.stated)
            if label.lower() == name.lower()
        )
        return self._labels.unit_of(next(known, name), "")

    def _term(self, node: Any) -> str:
        from sqlglot import exp

        name = node.name.lower() if node.key == "anonymous" else node.key
        match name:
            case "column":
                return self._column(node.name) or QUANTITY
            case "literal" | "null":
                return TYPED
            case "subquery" | "select":
                named, unit = dict(self._labels.named), self._select(node)
                self._labels.named = named
                return unit
            case "case" | "if":
                cases = node.args.get("ifs") or [node]
                ends = [c.args.get(end) for c in (*cases, node) for end in ("true", "false")]
                parts = list(filter(None, [*ends, node.args.get("default")]))
                if all(part.is_number and float(part.name) in (0, 1) for part in parts):
                    return TEST
                units = set(map(self._term, parts)) - {TYPED}
                return units.pop() if len(units) == 1 else LOST
            case "argmax" | "argmin":
                self._labels.ranked = self._term(node.expression)
                return self._term(node.this)
            case "mode":
                self._labels.ranked = COUNT
                return self._term(node.this)
        if name in OPERATORS:
            left, right = node.this.unnest(), node.expression.unnest()
            typed = [float(side.name) for side in (left, right) if side.key == "literal"]
            if name == "mul" and typed == [1]:  # It only makes a whole number a float.
                return self._term(right if left.is_number else left)
            first, second = self._term(left), self._term(right)
            return combined(first, OPERATORS[name], second, 100 in typed, left.key == "sub")
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return TEST
        given = next(iter(node.expressions), None) if node.key == "anonymous" else node.this
        unit = self._term(given) if isinstance(given, exp.Expr) else ""
        return unit if name in _SQL_KEEPING else reduced(unit, _SQL_FUNCTIONS.get(name, name))
