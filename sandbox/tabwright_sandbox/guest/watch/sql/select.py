"""This module follows one SELECT, clause by clause in the order that SQL gives them meaning."""

from collections.abc import Iterable
from dataclasses import replace

from sqlglot import exp

from .conditions import filtered
from .expressions import Expressions, handed_on
from .grouping import Groups
from .joins import joined, unnested
from .ordering import distinct, in_order, limited, order_by
from .probe import quote
from .query import NotFollowed
from .rows import Names, Rows, Tracer, blank
from .select_list import SelectList, with_windows
from .syntax import aggregates_in, columns_in, conjuncts, own_parts, resolve

_FOLLOWED = frozenset(
    {"expressions", "from_", "joins", "where", "group", "having", "qualify", "distinct", "order"}
    | {"limit", "offset", "with_", "windows"}
)


class Select:
    def __init__(self, tracer: Tracer, scope: Names, node: exp.Select) -> None:
        if any(value and key not in _FOLLOWED for key, value in node.args.items()):
            raise NotFollowed
        self._tracer, self._scope, self._node = tracer, scope, with_windows(node)
        self._where = conjuncts(self._node.args.get("where"))
        self._joined = self._from()

    def _from(self) -> Rows:
        tracer, scope, node = self._tracer, self._scope, self._node
        first = node.args.get("from_")
        if first is None:
            tail = "FROM (SELECT 1 AS __one)"
            return Rows(tracer.make("<value>", None, blank(1, []), None), [], tail, tail, 1, 1)
        rows = scope.source(first.this, node)
        for join in node.args.get("joins") or ():
            if isinstance(join.this, exp.Unnest) and columns_in(join.this):
                rows = unnested(tracer, scope, rows, join)
            else:
                rows = joined(tracer, scope, rows, scope.source(join.this, node), join, self._where)
        return rows

    def correlated(self) -> tuple[Rows, list[exp.Column]]:
        """Give the rows that a subquery looks through, and the columns it takes from outside."""
        sources = self._joined.sources

        def is_own(node: exp.Expr) -> bool:
            return all(resolve(c, sources) for c in columns_in(node)) and not node.find(exp.Query)

        every = columns_in(exp.Tuple(expressions=[p.copy() for p in self._node.iter_expressions()]))
        used = {found[1]: column for column in every if (found := resolve(column, sources))}
        calls = [call for item in self._node.expressions for call in aggregates_in(item)]
        items = [
            *filter(is_own, calls),
            *(exp.First(this=c) if calls else c for c in used.values()),
        ]
        self._where = list(filter(is_own, self._where))
        self._node = exp.select(*(item.copy() for item in items or [exp.true()]))
        return self.rows(), [column for column in every if not resolve(column, sources)]

    def rows(self) -> Rows:
        tracer, scope, node, rows = self._tracer, self._scope, self._node, self._joined
        names = SelectList(node, rows.sources, tracer.shown)
        gaps = {}
        if where := list(map(names.spelt_out, self._where)):
            rows = filtered(tracer, scope, self._affordable(rows, where), where, "WHERE")
            gaps = rows.op.notes.pop("gaps")
        having = [
            names.spelt_out(one, is_having=True) for one in conjuncts(node.args.get("having"))
        ]
        qualify = list(map(names.spelt_out, conjuncts(node.args.get("qualify"))))
        uses = [*names.outputs.values(), *having, *qualify, *(key for key, _ in names.order())]
        calls = [call for use in uses for call in aggregates_in(use)]
        each = Expressions(tracer, rows, scope)
        if calls or node.args.get("group"):
            keys, clause = names.group()
            each = Groups(tracer, self._affordable(rows, [*keys, *calls]), scope, keys, calls)
            rows = each.group(node.args.get("group"), clause, gaps)
        rows = self._affordable(rows, uses)
        if having:
            rows = filtered(tracer, scope, rows, having, "HAVING", each, self._items(names.outputs))
        if not rows.is_whole and any(isinstance(p, exp.Window) for u in uses for p in own_parts(u)):
            rows = tracer.exactly(rows)
        if qualify:
            rows = filtered(
                tracer, scope, rows, qualify, "QUALIFY", each, self._items(names.outputs)
            )
        return self._finished(rows, each, names)

    def _affordable(self, rows: Rows, nodes: Iterable[exp.Expr]) -> Rows:
        """Computing even a sample of an expression runs the whole of any subquery in it."""
        if not any(map(self._scope.reads_large, nodes)):
            return rows
        rows = replace(rows, is_large=True)
        return rows if self._tracer.probe.is_quick else replace(rows, sample=None, is_whole=False)

    def _items(self, columns: dict[str, exp.Expr]) -> str:
        rendered = self._scope.rendered
        return ", ".join(f"{rendered(item)} AS {quote(name)}" for name, item in columns.items())

    def _finished(self, rows: Rows, each: Expressions, names: SelectList) -> Rows:
        tracer, node, outputs = self._tracer, self._node, names.outputs
        columns = dict(outputs)

        def column_for(key: exp.Expr) -> str:
            name = next((name for name, item in columns.items() if item == key), None)
            columns.setdefault(name := name or f"key {len(columns) + 1}", key)
            return name

        order = {column_for(key): ordered for key, ordered in names.order()}
        unique = list(map(column_for, names.distinct_on()))
        rows = self._computed(rows, each, columns)
        if node.args.get("distinct"):
            written = unique or ([] if node.is_star else list(outputs))
            shown = ", ".join(tracer.shown(columns[name]) for name in written)
            first = node.expressions[0]
            rows = distinct(tracer, rows, first, unique or list(outputs), shown, order_by(order))
        if order:
            rows = in_order(tracer, rows, order, node, list(outputs))
        if node.args.get("limit") or node.args.get("offset"):
            rows = limited(tracer, rows, node, order_by(order))
        op = tracer.selection(rows.op, list(outputs), rows.seen)
        return replace(rows.nested(", ".join(map(quote, outputs))), op=op, columns=list(outputs))

    def _computed(self, rows: Rows, each: Expressions, columns: dict[str, exp.Expr]) -> Rows:
        tracer, op, each.rows = self._tracer, rows.op, rows
        computed = {
            name: item
            for name, item in columns.items()
            if (found := resolve(item, rows.sources)) is None or found[1] != name
        }
        each.fetch([(item, "") for item in computed.values()])
        if made := {name: each.op(item) for name, item in computed.items()}:
            op = tracer.make("assign", None, blank(rows.seen, list(columns)), op, kwargs=made)
            op.notes["aggregated"] = isinstance(each, Groups)
        notes = {**rows.notes, **{name: handed_on(one) for name, one in made.items()}}
        after = replace(
            rows.nested(self._items(columns)), op=op, columns=list(columns), notes=notes
        )
        if unnest := next(
            filter(None, (item.find(exp.Explode) for item in columns.values())), None
        ):
            op = tracer.make("explode", unnest, blank(0, after.columns), op)
            return tracer.step(op, "reshape", rows, tracer.counted(after, rows))
        return after
