"""This module follows GROUP BY, and the aggregates over groups or over all the rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from ..record.graph import Op, one_line
from .expressions import Expressions
from .query import sql
from .rows import Names, Rows, Tracer, blank
from .syntax import arguments, function_name, function_of, is_aggregate, is_constant, resolve

_AGGREGATES = {
    **dict.fromkeys(["sum", "fsum", "sumkahan", "kahan_sum", "countif"], "sum"),
    **dict.fromkeys(["avg", "mean", "favg", "geomean", "wavg", "weighted_avg"], "mean"),
    **dict.fromkeys(["stddev", "stddevpop", "stddevsamp", "sem", "mad"], "std"),
    **dict.fromkeys(["variance", "variancepop"], "var"),
    **dict.fromkeys(["percentilecont", "percentiledisc", "quantile", "approxquantile"], "quantile"),
    **dict.fromkeys(["first", "last", "anyvalue", "arbitrary"], "first"),
    **{
        name: name for name in ("min", "max", "median", "count", "corr", "mode", "argmax", "argmin")
    },
    "approxdistinct": "nunique",
}


class Groups(Expressions):
    """These are expressions over groups, whose aggregates take expressions over the rows."""

    def __init__(
        self,
        tracer: Tracer,
        rows: Rows,
        scope: Names,
        keys: Sequence[exp.Expr],
        aggregates: Sequence[exp.Expr],
    ) -> None:
        super().__init__(tracer, rows, scope)
        self._each, self._before = Expressions(tracer, rows, scope), rows
        self._keys = {self._same(key): key for key in keys}
        self._aggregates = aggregates
        self._made: dict[str, Op] = {}
        taken = [(part, self._guard(call)) for call in self._aggregates for part in arguments(call)]
        self._each.fetch([*((key, "") for key in keys), *taken])

    def group(self, written: exp.Expr | None, clause: exp.Expr, dropped: Mapping[str, Any]) -> Rows:
        """`dropped` has the columns, as they were, whose gaps an earlier condition removed."""
        tracer, rows = self.tracer, self._before
        if not self._keys:
            one = tracer.exactly(rows).then("GROUP BY ()")
            self.rows = replace(one, count=1, seen=1, is_estimate=False, step=None)
            return self.rows
        names = [self._name(key) for key in self._keys.values()]
        keys = dict(zip(names, map(self._each.value, self._keys.values()), strict=True))
        frame = blank(len(next(iter(keys.values()), ())), rows.columns, keys)
        computed = {
            name: self._each.op(key)
            for name, key in zip(names, self._keys.values(), strict=True)
            if not resolve(key, rows.sources)
        }
        subject = tracer.make("assign", None, frame, rows.op, kwargs=computed)
        subject.raw = rows.op.raw
        shown = ", ".join(map(tracer.shown, self._keys.values()))
        op = tracer.make(
            "groupby",
            written if written and written.expressions else clause,
            frame,
            subject,
            tracer.literal(names, None, shown),
            text=one_line(f"group by {shown}"),
            kwargs={"dropna": tracer.literal(False)},
        )
        op.influences += self._without_gaps(op, dropped)
        tracer.check(op, rows)
        text = self.scope.rendered(clause)
        groups = tracer.counted(tracer.exactly(rows).then(text), rows)
        if groups.count is None and rows.sample is not None and rows.count is not None:
            count = _estimate(tracer, f"{rows.sample} {text}", rows.count)
            groups = replace(groups, count=count, is_estimate=True)
        self.rows = tracer.step(op, "group", rows, groups, kept=rows.full)
        self._each.rows = replace(rows, op=op)
        return self.rows

    def _without_gaps(self, grouping: Op, dropped: Mapping[str, Any]) -> Iterator[Op]:
        """SQL keeps the group with no key, unless it is filtered out or counted by that key."""
        calls = [call for call in self._aggregates if isinstance(call, exp.Count)]
        counted = {self._same(call.this) for call in calls if call.this}
        for same, key in self._keys.items():
            values = self._each.value(key) if same in counted else dropped.get(self._name(key))
            if values is not None and resolve(key, self._before.sources):
                column = self._each.column(key, values)
                op = self.tracer.make("groupby", key, None, column, column)
                yield self.tracer.check(op, self._before)

    def _same(self, node: exp.Expr) -> str:
        """Give a text that is equal for `o.city` and `CITY`."""

        def plain(part: exp.Expr) -> exp.Expr:
            found = resolve(part, self._before.sources)
            return exp.column(found[1], found[0].alias) if found else part

        return sql(node.unnest().transform(plain))

    def _name(self, key: exp.Expr) -> str:
        found = resolve(key, self._before.sources)
        return found[1] if found else self.tracer.shown(key)

    def _guard(self, call: exp.Expr) -> str:
        return (
            f"({self.scope.rendered(call.expression.this)})" if isinstance(call, exp.Filter) else ""
        )

    def _is_leaf(self, node: exp.Expr) -> bool:
        return super()._is_leaf(node) or self._same(node) in self._keys

    def _mapping(self, node: exp.Case, guard: str) -> Op | None:
        return None

    def op(self, node: exp.Expr, guard: str = "") -> Op:
        if is_aggregate(node):
            if (same := self._same(node)) not in self._made:
                self._made[same] = self._aggregate(node)
            self._made[same].value = self.value(node, guard)
            return self._made[same]
        if not isinstance(node, exp.Column | exp.Query) and self._same(node) in self._keys:
            return self.named(
                self._name(self._keys[self._same(node)]), node, self.value(node, guard)
            )
        return super().op(node, guard)

    def _aggregate(self, node: exp.Expr) -> Op:
        tracer, each, call = self.tracer, self._each, function_of(node)
        guard, name = self._guard(node), _AGGREGATES.get(function_name(call), "<sql>")
        taken = arguments(call) + (arguments(node.expression) if node.key == "withingroup" else [])
        parts = [each.op(part, guard) for part in taken if not is_constant(part)]
        conditions = []
        if guard:
            test = Expressions(tracer, each.rows, self.scope)
            test.fetch([(node.expression.this, "")])
            conditions.append(test.op(node.expression.this))
        if name in ("argmax", "argmin") and len(parts) == 2:
            parts.reverse()
            if not self._keys:
                parts[0].value = parts[0].value.set_axis(parts[1].value)
        if not parts:
            parts, name = [self._every_row(node)], "size" if self._keys else "len"
        elif isinstance(call.this, exp.Distinct) and name == "count":
            name = "nunique"
        elif isinstance(call.this, exp.Distinct):
            parts[0] = tracer.make("unique", node, parts[0].value.drop_duplicates(), parts[0])
        subject, value = parts[0], None
        keys = [each.value(key) for key in self._keys.values()]
        if keys and subject.value is not None and len(subject.value) == len(keys[0]):
            subject.value = subject.value.groupby(keys, dropna=False)
            value = subject.value.size()
        op = tracer.make(name, node, value, subject, *parts[1:], influences=conditions)
        return tracer.check(op, self._before)

    def _every_row(self, node: exp.Expr) -> Op:
        """A count of rows needs no values, unless some of the rows are a sheet's totals."""
        rows = self._each.rows
        table = self.tracer.context.tables.in_memory.get(rows.op.table or "")
        frame = None
        if table is not None and "total_rows" in table.attrs and rows.sample and not self._keys:
            frame = self.tracer.probe.frame(f"SELECT * {rows.sample} LIMIT {rows.seen}")
        op = self.tracer.make("[]", node, frame, rows.op)
        op.selects = ()
        return op


def _estimate(tracer: Tracer, grouped_sample: str, rows: int) -> int:
    """Chao's estimate adds the groups that a sample missed, from those that it barely met."""
    counts = "count(*), count(*) FILTER (size = 1), count(*) FILTER (size = 2)"
    met, once, twice = tracer.probe.row(
        f"SELECT {counts} FROM (SELECT count(*) AS size {grouped_sample})"
    )
    return min(rows, int(met + once * (once - 1) // (2 * twice + 2)))
