"""This module gives each part of an expression the op that pandas has for it, with its values."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import duckdb
import pandas as pd
from sqlglot import exp

from ..record.graph import Op
from .probe import quote
from .query import NotFollowed, sql
from .rows import Rows, Tracer
from .syntax import columns_in, is_aggregate, is_constant, resolve

_COMPARISONS = {
    **{"eq": "eq", "neq": "ne", "lt": "lt", "lte": "le", "gt": "gt", "gte": "ge"},
    **{"nullsafeeq": "eq", "nullsafeneq": "ne", "between": "between", "in": "isin"},
}
_NAMES = {
    **{"and": "&", "or": "|", "not": "~", "add": "add", "sub": "sub", "mul": "mul", "div": "div"},
    **{"lower": "str.lower", "upper": "str.upper", "trim": "str.strip", "round": "round"},
    **{"year": "dt.year", "month": "dt.month", "quarter": "dt.quarter", "dayname": "dt.day_name"},
    **{"monthname": "dt.month_name", "dayofweek": "dt.dayofweek", "nullif": "replace"},
    **{"coalesce": "fillna", "case": "where", "if": "where", "cast": "astype"},
}
_SEARCHES = {
    **{"contains": "str.contains", "startswith": "str.startswith", "endswith": "str.endswith"},
    **{"regexplike": "str.contains", "regexpfullmatch": "str.fullmatch", "like": "", "ilike": ""},
}
_CONVERSIONS = frozenset({"trycast", "try", "try_strptime"})
_HANDED_ON = ("group sizes", "ranked")


class Subqueries(Protocol):
    def rendered(self, node: exp.Expr) -> str:
        """Give SQL that the probe can run."""

    def inner(self, node: exp.Expr) -> tuple[Rows, list[exp.Column]]:
        """Give a subquery's rows, and the columns that it takes from the query around it."""


class Expressions:
    """`guard` is a condition under which a part counts, as in the branch of a CASE."""

    def __init__(self, tracer: Tracer, rows: Rows, scope: Subqueries) -> None:
        self.tracer, self.rows, self.scope = tracer, rows, scope
        self.is_checked = True
        self._values: dict[str, pd.Series] = {}

    # Values

    def fetch(self, nodes: Sequence[tuple[exp.Expr, str]]) -> None:
        """Get the values of every part in one query, so that they agree row for row."""
        parts = (part for node, guard in nodes for part in self._parts(node, guard))
        items = list(dict.fromkeys(parts))
        try:
            found = self.tracer.values(self.rows, items)
        except (duckdb.ConversionException, duckdb.InvalidInputException):
            # The query itself never tried a cast on the rows that an earlier condition left out.
            safe = [item if "SELECT" in item else f"TRY({item})" for item in items]
            found = self.tracer.values(self.rows, safe)
        self._values.update(zip(items, found, strict=True))

    def _parts(self, node: exp.Expr, guard: str) -> Iterator[str]:
        if is_constant(node) or isinstance(node, exp.Query):
            return
        if _has_values(node):
            yield self._text(node, guard)
        if not self._is_leaf(node):
            for part, its_guard in self._below(node, guard):
                yield from self._parts(part, its_guard)

    def _is_leaf(self, node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) or is_aggregate(node)

    def _text(self, node: exp.Expr, guard: str) -> str:
        text = self.scope.rendered(node)
        return f"CASE WHEN {guard} THEN {text} END" if guard else f"({text})"

    def value(self, node: exp.Expr, guard: str = "") -> pd.Series:
        return self._values.get(self._text(node, guard), pd.Series([], dtype=float))

    def _below(self, node: exp.Expr, guard: str) -> Iterator[tuple[exp.Expr, str]]:
        def both(*more: str) -> str:
            return " AND ".join(filter(None, (guard, *more)))

        passed: list[str] = []
        if isinstance(node, exp.Case | exp.If):
            for test, outcome in _branches(node):
                condition = f"({self.scope.rendered(test)})" if test else ""
                yield from [(test, guard)] if test else []
                yield outcome, both(*passed, condition)
                passed.append(f"{condition} IS NOT TRUE")
        elif isinstance(node, exp.Coalesce):
            for part in (node.this, *node.expressions):
                yield part, both(*passed)
                passed.append(f"({self.scope.rendered(part)}) IS NULL")
        elif isinstance(node, exp.Lambda | exp.Dot | exp.Comprehension):
            yield from ((column, guard) for column in columns_in(node) if self._find(column))
        elif isinstance(node, exp.Window):
            for part in node.iter_expressions():
                inside = arguments(part) if part is node.this else [part]
                yield from ((one, guard) for one in inside)
        else:
            yield from ((part, guard) for part in node.iter_expressions())

    # Operations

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
        kind = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
        if kind in _COMPARISONS:
            return self._comparison(_COMPARISONS[kind], node, guard)
        if kind in _SEARCHES and isinstance(node.expression, exp.Literal):
            return self._search(kind, node, guard)
        if isinstance(node, exp.Case) and (mapped := self._mapping(node, guard)):
            return mapped
        if kind in _CONVERSIONS:
            source = next(node.this.iter_expressions()) if kind == "try" else _first(node)
            return self.make("to_numeric", node, guard, self.op(source, guard))
        parts = [self.op(part, its) for part, its in self._below(node, guard)]
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return self.make("isna", node, guard, parts[0])
        if isinstance(node, exp.Window):
            return self.window(node, guard, parts)
        if isinstance(node, exp.Extract) or kind in ("date_part", "datepart"):
            kind = _first(node).name.lower()
        name = _NAMES.get(kind, "<sql>")
        if name not in ("add", "sub", "mul", "div"):
            parts.sort(key=lambda part: part.name == "<literal>")
        op = self.make(name, node, guard, *parts)
        if name in ("round", "astype"):
            op.notes |= handed_on(parts[0])
        return op

    def make(self, name: str, node: exp.Expr, guard: str, *parts: Op, **options: Any) -> Op:
        kwargs = {key: self.tracer.literal(value) for key, value in options.items()}
        subject, *args = parts or [self.tracer.literal(None)]
        op = self.tracer.make(name, node, self.value(node, guard), subject, *args, kwargs=kwargs)
        # Arithmetic on what was already aggregated has nothing to be checked for.
        is_due = self.rows.sample is not None or name in _COMPARISONS.values()
        return self.tracer.check(op, self.rows) if self.is_checked and is_due else op

    def _find(self, node: exp.Expr) -> Any:
        return resolve(node, self.rows.sources)

    def column(self, node: exp.Expr, values: pd.Series) -> Op:
        if (found := self._find(node)) is None:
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
                value = value.item() if hasattr(value, "item") else value
        op = self.tracer.literal(value)
        query = self.tracer.query
        if any(map(query.place.is_computed, node.walk())):
            op.table = next((one.table for one in query.given if one.table), None)
        return op

    def _subquery(self, node: exp.Expr) -> Op:
        rows, outer = self.scope.inner(node)
        taken = [self.column(one, pd.Series([], dtype=float)) for one in outer if self._find(one)]
        op = self.tracer.make("<sql>", node, None, rows.op, text="subquery", influences=taken)
        op.notes["rows"] = rows
        return op

    def window(self, node: exp.Window, guard: str, parts: list[Op]) -> Op:
        op = self.make("transform", node, guard, *parts)
        order = node.args.get("order")
        if isinstance(node.this, exp.RowNumber) and order and len(order.expressions) == 1:
            key = order.expressions[0]
            groups = [self.value(part, guard) for part in node.args.get("partition_by") or ()]
            end = "argmax" if key.args.get("desc") else "argmin"
            op.notes["ranked"] = end, self.value(key.this, guard), groups, self.rows
        return op

    # Conditions

    def _comparison(self, name: str, node: exp.Expr, guard: str) -> Op:
        left, *others = node.iter_expressions()
        if is_constant(left) and name in ("eq", "ne"):
            left, others = others[0], [left]
        subject, operands = self.op(left, guard), [self.op(other, guard) for other in others]
        typed = [one for one in operands if one.name == "<literal>"]
        for one in typed:
            one.value = _as_held(one.value, subject.value)
        if len(typed) == len(operands) and subject.name != "<literal>":
            self._witness(subject, left, _telling(name, others, typed, subject.value))
        if name == "isin" and len(typed) == len(operands):
            merged = self.tracer.literal([one.value for one in typed])
            merged.table = next((one.table for one in typed if one.table), None)
            operands = [merged]
        op = self.make(name, node, guard, subject, *operands)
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
        plain = node.copy()
        plain.set("negate", None)
        hits = self.value(node, guard)
        hits = self._values[self._text(plain, guard)] = (
            ~hits if node.args.get("negate") and len(hits) else hits
        )
        if not hits.any():
            test = plain.copy()
            test.set("this", exp.column("__value"))
            if self._witness(subject, node.this, [sql(test)]):
                self._values[self._text(plain, guard)] = pd.Series([True])
        is_text = pd.api.types.infer_dtype(subject.value) in ("string", "categorical")
        op = self.make(name if is_text else "<sql>", plain, guard, subject, pattern, **options)
        return self.make("~", node, guard, op) if node.args.get("negate") else op

    def _witness(self, subject: Op, node: exp.Expr, tests: Sequence[str]) -> bool:
        """Add a row that meets each test, if the data has one, since a sample proves no absence."""
        source = subject.notes.get("source") if subject.raw else None
        on_disk = source and subject.table in self.tracer.context.on_disk
        if not tests or self.rows.sample is None or (self.rows.is_whole and not on_disk):
            return False
        if source:
            values = f"SELECT {quote(subject.column or node.name)} AS __value {source.full}"
        else:
            values = f"SELECT {self.scope.rendered(node)} AS __value {self.rows.full}"
        found = [self.tracer.probe.frame(f"FROM ({values}) WHERE {t} LIMIT 1") for t in tests]
        if rows := [frame["__value"] for frame in found if len(frame)]:
            subject.value = pd.concat([*rows, subject.value], ignore_index=True)
        return bool(rows)

    def _mapping(self, node: exp.Case, guard: str) -> Op | None:
        """A CASE that gives constants for the values of one column is a mapping, or bins."""
        branches = [(test, outcome) for test, outcome in _branches(node) if test]
        outcomes = {sql(outcome) for _, outcome in branches}
        default = node.args.get("default")
        columns = [column for test, _ in branches for column in columns_in(test)]
        if len(outcomes) < 2 or len(set(map(sql, columns))) != 1 or node.find(exp.Query):
            return None
        if default and not isinstance(default, exp.Null) and sql(default) not in ("0", "0.0"):
            return None
        if not all(is_constant(outcome) for _, outcome in branches) or self._is_grouped():
            return None
        entries = {
            self._constant(key).value: sql(outcome)
            for test, outcome in branches
            if isinstance(test, exp.EQ | exp.In)
            for key in list(test.iter_expressions())[1:]
        }
        column = self.column(columns[0], self.value(columns[0], guard))
        tests = [self.value(test, guard).fillna(False).astype(bool) for test, _ in branches]
        placed = self.value(node, guard).where(pd.concat(tests, axis=1).any(axis=1))
        name, table = "map" if entries else "cut", self.tracer.literal(entries)
        op = self.tracer.check(self.tracer.make(name, node, placed, column, table), self.rows)
        op.words = frozenset(part.name for part in node.find_all(exp.Literal))
        if default and not isinstance(default, exp.Null):
            return self.make("fillna", node, guard, op, self.tracer.literal(0))
        return op

    def _is_grouped(self) -> bool:
        return False


def arguments(call: exp.Expr) -> list[exp.Expr]:
    """Give what an aggregate takes, without DISTINCT, ORDER BY, FILTER or a star."""
    wrappers = (exp.Distinct, exp.Order, exp.Ordered, exp.Where, exp.AggFunc, exp.IgnoreNulls)
    found = []
    for part in call.iter_expressions():
        is_own_call = part is call.this and isinstance(call, exp.Filter | exp.WithinGroup)
        is_inner = isinstance(part, exp.AggFunc) and not isinstance(call, exp.IgnoreNulls)
        if is_own_call or (isinstance(part, wrappers) and not is_inner):
            found += arguments(part)
        elif not part.is_star:
            found.append(part)
    return found


def _has_values(node: exp.Expr) -> bool:
    is_value = isinstance(node, exp.Condition) or is_aggregate(node)
    return is_value and not node.find(exp.Explode, exp.Columns) and not isinstance(
        node, exp.Any | exp.All
    )  # fmt: skip


def _first(node: exp.Expr) -> exp.Expr:
    return next(node.iter_expressions())


def handed_on(op: Op) -> dict[str, Any]:
    return {key: op.notes[key] for key in _HANDED_ON if key in op.notes}


def _branches(node: exp.Expr) -> list[tuple[exp.Expr | None, exp.Expr]]:
    """Give each test with its outcome. ELSE has no test."""
    found: list[tuple[exp.Expr | None, exp.Expr]] = []
    for branch in node.args.get("ifs") or [node]:
        test = branch.this
        if isinstance(node, exp.Case) and node.this:
            test = exp.EQ(this=node.this.copy(), expression=test.copy())
        found.append((test, branch.args["true"]))
    default = node.args.get("default") or node.args.get("false")
    return [*found, (None, default)] if default else found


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


def _telling(name: str, nodes: list[exp.Expr], typed: list[Op], series: Any) -> list[str]:
    """Give tests for the rows that decide the checks of a comparison, and that `series` lacks."""
    if not isinstance(series, pd.Series):
        return []
    if series.dtype.kind != "M":
        pairs = zip(nodes, typed, strict=True) if name in ("eq", "ne", "isin") else ()
        return [
            f"__value = {sql(node)}" for node, one in pairs if not series.isin([one.value]).any()
        ]
    tests = [f"__value = {sql(node)}" for node in nodes if name in ("eq", "ne", "isin")]
    if (
        name in ("eq", "le", "lt", "between")
        and not pd.DatetimeIndex(series.dropna()).is_normalized
    ):
        day = f"CAST({sql(nodes[-1])} AS TIMESTAMP)"
        tests.append(f"__value > {day} AND __value < {day} + INTERVAL 1 DAY")
    return tests


def _like(pattern: str, any_case: bool) -> tuple[str, str]:
    """Give the pandas method and the pattern that match what LIKE does."""
    core = pattern.strip("%")
    regex = "".join({"%": ".*", "_": ".", " ": " "}.get(c) or re.escape(c) for c in core)
    ends = pattern.startswith("%"), pattern.endswith("%")
    if all(ends):
        return "str.contains", regex
    return "str.fullmatch", ".*" * ends[0] + regex + ".*" * ends[1]
