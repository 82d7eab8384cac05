"""This module gives each part of an expression the op that pandas has for it, with its values."""

import contextlib
import re
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from sqlglot import exp

from ..record.graph import Op
from .probe import quote
from .query import NotFollowed, sql
from .rows import Rows, no_values
from .syntax import branches, columns_in, function_name, is_constant, resolve
from .values import Values
from .witnesses import VALUE, add_witnesses, telling

_COMPARISONS = {"neq": "ne", "lte": "le", "gte": "ge", "in": "isin", "between": "between"}
_COMPARISONS |= {"eq": "eq", "lt": "lt", "gt": "gt", "nullsafeeq": "eq", "nullsafeneq": "ne"}
_ARITHMETIC = ("add", "sub", "mul", "div")
_NAMES = {name: name for name in (*_ARITHMETIC, "round")} | {"and": "&", "or": "|", "not": "~"}
_NAMES |= {"lower": "str.lower", "upper": "str.upper", "trim": "str.strip", "cast": "astype"}
_NAMES |= {part: f"dt.{part}" for part in ("year", "quarter", "month", "dayofweek")}
_NAMES |= {"dayname": "dt.day_name", "monthname": "dt.month_name"}
_NAMES |= {"coalesce": "fillna", "nullif": "replace", "case": "where", "if": "where"}
_SEARCHES = {name: f"str.{name}" for name in ("contains", "startswith", "endswith")}
_SEARCHES |= {
    "regexplike": "str.contains",
    "regexpfullmatch": "str.fullmatch",
    "like": "",
    "ilike": "",
}
_CONVERSIONS = frozenset({"trycast", "try", "try_strptime"})
_HANDED_ON = ("group sizes", "ranked")


class Expressions(Values):
    is_checked = True

    def op(self, node: exp.Expr, guard: str = "") -> Op:
        if isinstance(node, exp.Paren | exp.Alias | exp.Ordered):
            return self.op(node.this, guard)
        if isinstance(node, exp.Query):
            return self._subquery(node)
        if is_constant(node):
            return self._constant(node)
        if isinstance(node, exp.Column):
            return self.column(node, self.value(node, guard))
        if isinstance(node, exp.Columns | exp.PositionalColumn):
            raise NotFollowed
        kind = function_name(node)
        if kind in _COMPARISONS and not node.args.get("field"):
            return self._comparison(_COMPARISONS[kind], node, guard)
        if kind in _SEARCHES and isinstance(node.expression, exp.Literal):
            return self._search(kind, node, guard)
        if isinstance(node, exp.Case) and (mapped := self._mapping(node, guard)):
            return mapped
        if kind in _CONVERSIONS:
            source = next(node.this.iter_expressions()) if kind == "try" else _first(node)
            return self.make("to_numeric", node, self.value(node, guard), self.op(source, guard))
        parts = [self.op(part, its) for part, its in self._below(node, guard)]
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return self.make("isna", node, self.value(node, guard), parts[0])
        if isinstance(node, exp.Window):
            return self._window(node, guard, parts)
        if isinstance(node, exp.Extract) or kind in ("date_part", "datepart"):
            kind = _first(node).name.lower()
        name = _NAMES.get(kind, "<sql>")
        if name not in _ARITHMETIC:
            parts.sort(key=lambda part: part.name == "<literal>")
        op = self.make(name, node, self.value(node, guard), *parts)
        if name in ("round", "astype"):
            op.notes |= handed_on(parts[0])
        return op

    def make(self, name: str, node: exp.Expr, values: Any, *parts: Op, **options: Any) -> Op:
        kwargs = {key: self.tracer.literal(value) for key, value in options.items()}
        subject, *args = parts or [self.tracer.literal(None)]
        op = self.tracer.make(name, node, values, subject, *args, kwargs=kwargs)
        # Arithmetic on what was already aggregated has nothing to be checked for.
        is_due = self.rows.sample is not None or name in _COMPARISONS.values()
        return self.tracer.check(op, self.rows) if self.is_checked and is_due else op

    def column(self, node: exp.Expr, values: pd.Series) -> Op:
        if (found := resolve(node, self.rows.sources)) is None:
            raise NotFollowed
        source, name = found
        op = self.named(name, node, values)
        op.table = source.op.table or op.table
        op.raw = source.op.raw and name not in source.op.changed
        op.notes |= {"source": source, **self.rows.notes.get(name, {})}
        return op

    def named(self, name: str, node: exp.Expr, values: pd.Series) -> Op:
        tracer = self.tracer
        return tracer.make("[]", node, values.rename(name), self.rows.op, tracer.literal(name))

    def _constant(self, node: exp.Expr) -> Op:
        value: Any = None
        if isinstance(node, exp.Literal):
            value = node.name if node.is_string else _number(node.name)
        elif isinstance(node, exp.Boolean):
            value = node.this
        elif isinstance(node, exp.Condition):
            with contextlib.suppress(duckdb.BinderException):  # It may be part of a lambda.
                value = self.tracer.probe.frame(f"SELECT {sql(node)}").iat[0, 0]
                value = value.item() if isinstance(value, np.generic) else value
                value = value if pd.api.types.is_scalar(value) else None
        op = self.tracer.literal(value)
        query = self.tracer.query
        if any(map(query.place.is_computed, node.walk())):
            op.table = next((one.table for one in query.given if one.table), None)
        return op

    def _subquery(self, node: exp.Expr) -> Op:
        rows, outer = self.scope.inner(node)
        taken = [self.column(one, no_values()) for one in outer if resolve(one, self.rows.sources)]
        op = self.tracer.make("<sql>", node, None, rows.op, text="subquery", influences=taken)
        op.notes["rows"] = rows
        return op

    def _window(self, node: exp.Window, guard: str, parts: list[Op]) -> Op:
        op = self.make("transform", node, self.value(node, guard), *parts)
        order = node.args.get("order")
        if isinstance(node.this, exp.RowNumber) and order and len(order.expressions) == 1:
            key = order.expressions[0]
            groups = [self.value(part, guard) for part in node.args.get("partition_by") or ()]
            end = "argmax" if key.args.get("desc") else "argmin"
            op.notes["ranked"] = end, self.value(key.this, guard), groups, self.rows
        return op

    def _comparison(self, name: str, node: exp.Expr, guard: str) -> Op:
        left, *others = node.iter_expressions()
        if is_constant(left) and name in ("eq", "ne"):
            left, others = others[0], [left]
        subject, operands = self.op(left, guard), [self.op(other, guard) for other in others]
        typed = [one for one in operands if one.name == "<literal>"]
        for one in typed:
            one.value = _as_held(one.value, subject.value)
        if len(typed) == len(operands) and subject.name != "<literal>":
            constants = [(part, one.value) for part, one in zip(others, typed, strict=True)]
            add_witnesses(self, subject, left, telling(name, constants, subject.value))
        if name == "isin" and len(typed) == len(operands):
            merged = self.tracer.literal([one.value for one in typed])
            merged.table = next((one.table for one in typed if one.table), None)
            operands = [merged]
        op = self.make(name, node, self.value(node, guard), subject, *operands)
        if name == "isin" and isinstance(node.parent, exp.Not):
            op.notes["nulls listed"] = self._nulls(operands[0], others)
        if name in ("eq", "le") and "ranked" in subject.notes and operands[0].value == 1:
            op.influences.append(self._first_of_each(subject, node))
        return op

    def _nulls(self, listed: Op, nodes: list[exp.Expr]) -> int:
        rows: Rows | None = listed.notes.get("rows")
        if rows is None or listed.influences or len(rows.columns) != 1:
            return sum(isinstance(node, exp.Null) for node in nodes)
        if self.rows.sample is None:
            return 0
        return self.tracer.probe.count(
            f"{rows.nested().full} WHERE {quote(rows.columns[0])} IS NULL"
        )

    def _first_of_each(self, number: Op, node: exp.Expr) -> Op:
        end, scores, groups, rows = number.notes["ranked"]
        grouped = scores.groupby(groups, dropna=False) if groups else scores
        winners = grouped.size() if groups else None
        subject = self.tracer.make("<sql>", node, grouped, number)
        subject.column = None
        return self.tracer.check(self.tracer.make(end, node, winners, subject), rows)

    def _search(self, kind: str, node: exp.Expr, guard: str) -> Op:
        subject, pattern = self.op(node.this, guard), self._constant(node.expression)
        name, options = _SEARCHES[kind], dict[str, Any]()
        if not name:
            name, pattern.value = _like(pattern.value, kind == "ilike")
        elif kind == "contains":
            pattern.value = re.escape(pattern.value).replace("\\ ", " ")
        if kind == "ilike" or "i" in getattr(node.args.get("flag"), "name", ""):
            options["case"] = False
        hits, is_negated = self.value(node, guard), node.args.get("negate")
        hits = ~hits if is_negated and len(hits) else hits
        test = type(node)(**{**node.copy().args, "this": exp.column(VALUE), "negate": None})
        if not hits.any() and add_witnesses(self, subject, node.this, [sql(test)]):
            hits = pd.Series([True])
        if pd.api.types.infer_dtype(subject.value) not in ("string", "categorical"):
            name = "<sql>"
        op = self.make(name, node, hits, subject, pattern, **options)
        return self.make("~", node, self.value(node, guard), op) if is_negated else op

    def _mapping(self, node: exp.Case, guard: str) -> Op | None:
        """A CASE that gives constants for the values of one column is a mapping, or bins."""
        cases = [(test, outcome) for test, outcome in branches(node) if test]
        outcomes = {sql(outcome) for _, outcome in cases}
        default = node.args.get("default")
        columns = [column for test, _ in cases for column in columns_in(test)]
        if len(outcomes) < 2 or len(set(map(sql, columns))) != 1 or node.find(exp.Query):
            return None
        if default and not isinstance(default, exp.Null) and sql(default) not in ("0", "0.0"):
            return None
        if not all(is_constant(outcome) for _, outcome in cases):
            return None
        entries = {
            self._constant(key).value: sql(outcome)
            for test, outcome in cases
            if isinstance(test, exp.EQ | exp.In)
            for key in list(test.iter_expressions())[1:]
        }
        column = self.column(columns[0], self.value(columns[0], guard))
        tests = [self.value(test, guard).fillna(False).astype(bool) for test, _ in cases]
        placed = self.value(node, guard).where(pd.concat(tests, axis=1).any(axis=1))
        name, table = "map" if entries else "cut", self.tracer.literal(entries)
        op = self.tracer.check(self.tracer.make(name, node, placed, column, table), self.rows)
        op.words = frozenset(part.name for part in node.find_all(exp.Literal))
        if default and not isinstance(default, exp.Null):
            return self.make("fillna", node, self.value(node, guard), op, self.tracer.literal(0))
        return op


def _first(node: exp.Expr) -> exp.Expr:
    return next(node.iter_expressions())


def handed_on(op: Op) -> dict[str, Any]:
    return {key: op.notes[key] for key in _HANDED_ON if key in op.notes}


def _number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


def _as_held(value: Any, series: Any) -> Any:
    """Unlike pandas, SQL reads `'15'` as a number where the column holds numbers."""
    kind = series.dtype.kind if isinstance(series, pd.Series) else ""
    with contextlib.suppress(ValueError):
        if isinstance(value, str) and kind in ("i", "u", "f"):
            return _number(value)
        if isinstance(value, str) and kind == "b":
            return value.lower() in ("true", "t", "1", "yes", "y")
        if isinstance(value, pd.Timestamp) and kind == "M" and value.tz is None:
            return value.tz_localize(series.dt.tz)
    return value


def _like(pattern: str, any_case: bool) -> tuple[str, str]:
    """Give the pandas method and the pattern that match what LIKE does."""
    core = pattern.strip("%")
    regex = "".join({"%": ".*", "_": ".", " ": " "}.get(c) or re.escape(c) for c in core)
    ends = pattern.startswith("%"), pattern.endswith("%")
    if all(ends):
        return "str.contains", regex
    return "str.fullmatch", ".*" * ends[0] + regex + ".*" * ends[1]
