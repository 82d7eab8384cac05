"""This module gives the rows for the names in a query, and follows the queries behind them."""

from collections.abc import Sequence
from dataclasses import replace

import duckdb
import pandas as pd
from sqlglot import exp

from . import probe
from .probe import quote
from .query import NotFollowed, Query, Stored, sql
from .rows import Rows, Source, Tracer, blank
from .select import Select
from .syntax import resolve

_GENERATORS = (exp.GenerateSeries, exp.Unnest, exp.Explode)
_EXTRAS = ("pivots", "sample", "joins", "laterals", "when")


class Scope:
    """A name is followed when it is first read, so an unused CTE costs nothing and says nothing."""

    def __init__(self, tracer: Tracer, query: Query, outer: "Scope | None" = None) -> None:
        self._tracer, self._query = tracer, query
        self._ctes: dict[str, tuple[exp.CTE, Scope]] = dict(outer._ctes) if outer else {}
        self._followed: dict[object, Rows] = outer._followed if outer else {}

    def whole(self) -> Rows:
        if self._query.tree is None:
            raise NotFollowed
        return self.follow(self._query.tree)

    def follow(self, node: exp.Expr) -> Rows:
        tracer, scope = self._tracer, self._with_ctes(node)
        outer, tracer.query = tracer.query, self._query
        try:
            if isinstance(node, exp.Select):
                rows = Select(tracer, scope, node).rows()
            elif any(map(node.args.get, ("order", "limit", "offset"))):
                rows = scope.follow(_as_select(node))
            elif isinstance(node, exp.SetOperation):
                rows = scope._combined(node)
            elif isinstance(node, exp.Subquery) and not any(map(node.args.get, _EXTRAS)):
                rows = scope.follow(node.this)
            elif isinstance(node, exp.Values):
                rows = self._typed_in(node)
            else:
                raise NotFollowed
        finally:
            tracer.query = outer
        return rows

    def _with_ctes(self, node: exp.Expr) -> "Scope":
        scope = self
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            earlier, scope = scope, Scope(self._tracer, self._query, scope)
            scope._ctes[cte.alias.lower()] = cte, earlier
        return scope

    def _named(self, name: str) -> Rows:
        cte, scope = self._ctes.get(name, (None, self))
        source = self._query.scope.get(name)
        key = id(cte) if cte else source.op if isinstance(source, Stored) else source
        if key not in self._followed:
            if cte and cte.parent and cte.parent.args.get("recursive") and _reads(cte.this, name):
                raise NotFollowed
            if cte:
                rows = self._renamed(scope.follow(cte.this), cte.alias_column_names)
            elif isinstance(source, Stored):
                rows = self._stored(source)
            elif source:
                scope = Scope(self._tracer, source)
                scope._followed = self._followed
                rows = scope.whole()
            else:
                raise NotFollowed
            self._followed[key] = self._kept(rows)
        return self._followed[key]

    def _kept(self, rows: Rows) -> Rows:
        """Few rows that were made from many are not made again for each later step."""
        if rows.is_large and rows.is_whole and rows.sample:
            return replace(rows, sample=self._tracer.probe.keep(f"SELECT * {rows.sample}"))
        return rows

    def _stored(self, source: Stored) -> Rows:
        tracer, data = self._tracer, source.data
        if isinstance(data, pd.DataFrame):
            tail, count = f"FROM {tracer.probe.name(data)}", len(data)
        else:
            tail, count = f"FROM {data.scan}", data.rows
        rows = Rows(source.op, tracer.probe.columns(tail), tail, tail, count, count)
        if count <= probe.WHOLE:
            return rows
        sample = f"FROM ({tracer.probe.sample(data, count)})"
        seen = tracer.probe.count(sample)
        op = tracer.selection(source.op, rows.columns, seen)
        op.notes["sample of"] = count
        return replace(rows, op=op, sample=sample, seen=seen, is_whole=False, is_large=True)

    def _typed_in(self, node: exp.Expr) -> Rows:
        tracer, tail = self._tracer, f"FROM {self.rendered(node)}"
        columns, count = tracer.probe.columns(tail), tracer.probe.count(tail)
        op = tracer.make(
            "DataFrame", node, blank(count, columns), tracer.literal(None), text="values"
        )
        op.words = frozenset(part.name for part in node.find_all(exp.Literal))
        return Rows(op, columns, tail, tail, count, count).nested()

    def source(self, node: exp.Expr, select: exp.Select) -> Rows:
        if any(map(node.args.get, _EXTRAS)):
            raise NotFollowed
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            if node.db.lower() not in ("", "main", "temp", "memory"):
                raise NotFollowed
            rows = self._renamed(self._named(node.name.lower()), node.alias_column_names)
        elif isinstance(node, exp.Subquery):
            rows = self._kept(self._renamed(self.follow(node.this), node.alias_column_names))
        elif isinstance(node, (exp.Values, *_GENERATORS)) or isinstance(node.this, _GENERATORS):
            if node.find(exp.Query):
                raise NotFollowed
            rows = self._typed_in(node)
        else:
            raise NotFollowed
        alias = node.alias or (node.name if isinstance(node, exp.Table) else "") or f"__{id(node)}"
        source = Source(alias, rows.columns, rows.op, rows.nested().full)
        op = self._tracer.selection(rows.op, _read_columns(source, select), rows.seen)
        return replace(rows.nested(alias=alias), op=op, sources=[source])

    def _renamed(self, rows: Rows, names: Sequence[str]) -> Rows:
        new = [*names, *rows.columns[len(names) :]]
        if new == rows.columns:
            return rows
        pairs = list(zip(rows.columns, new, strict=True))
        items = ", ".join(f"{quote(old)} AS {quote(name)}" for old, name in pairs)
        op = self._tracer.renamed(rows, new)
        return replace(rows.nested(items), op=op, columns=new)

    def _combined(self, node: exp.SetOperation) -> Rows:
        tracer, left, right = self._tracer, self.follow(node.this), self.follow(node.expression)
        by_name, is_union = node.args.get("by_name"), isinstance(node, exp.Union)
        right = right if by_name else self._renamed(right, left.columns)
        word = f"{node.key.upper()}{'' if node.args.get('distinct') and not is_union else ' ALL'}"
        word += " BY NAME" if by_name else ""

        def text(one: str | None, other: str | None) -> str:
            return f"FROM ((SELECT * {one}) {word} (SELECT * {other}))"

        full = text(left.full, right.full)
        sample = left.sample and right.sample and text(left.sample, right.sample)
        rows = Rows(left.op, tracer.probe.columns(full), full, sample)
        is_whole, is_large = left.is_whole and right.is_whole, left.is_large or right.is_large
        rows = replace(rows, is_whole=is_whole, is_large=is_large)
        frame = blank(0, rows.columns)
        if not is_union:
            label = f"{node.key} {right.op.table or 'a typed-in table'}"
            op = tracer.make(
                "[]", node.expression, frame, left.op, text=label, influences=[right.op]
            )
            rows = tracer.counted(tracer.exactly(rows), left)
            return tracer.step(op, "filter", left, rows, dropped=left.without(rows))
        op = tracer.make("concat", None, frame, left.op, right.op)
        count = None if left.count is None or right.count is None else left.count + right.count
        is_estimate, seen = left.is_estimate or right.is_estimate, left.seen + right.seen
        rows = replace(rows, op=op, count=count, seen=seen, is_estimate=is_estimate)
        if not node.args.get("distinct"):
            return rows
        op = tracer.make("drop_duplicates", node.expression, frame, op, text="union")
        after = tracer.counted(tracer.exactly(rows).nested("DISTINCT *"), rows)
        return tracer.step(op, "drop", rows, after, dropped=rows.without(after))

    def rendered(self, node: exp.Expr) -> str:
        if not node.find(exp.Table):
            return sql(node)
        holder = exp.Paren(this=node.copy())
        local = {cte.alias.lower() for cte in holder.find_all(exp.CTE)}
        for table in list(holder.find_all(exp.Table)):
            if isinstance(table.this, exp.Identifier) and table.name.lower() not in local:
                rows = self._named(table.name.lower())
                alias = table.args.get("alias") or exp.TableAlias(this=table.this)
                table.replace(exp.Subquery(this=exp.Var(this=f"SELECT * {rows.full}"), alias=alias))
        return sql(holder.this)

    def reads_large(self, node: exp.Expr) -> bool:
        local = {cte.alias.lower() for cte in node.find_all(exp.CTE)}
        names = {table.name.lower() for table in node.find_all(exp.Table)} - local - {""}
        return any(self._named(name).is_large for name in sorted(names))

    def inner(self, node: exp.Expr) -> tuple[Rows, list[exp.Column]]:
        select = node.unnest()
        try:
            self._tracer.probe.columns(self.rendered(select))
        except duckdb.BinderException:
            if not isinstance(select, exp.Select):
                raise NotFollowed from None
            return Select(self._tracer, self._with_ctes(select), select).correlated()
        return self.follow(select), []


def _reads(node: exp.Expr, name: str) -> bool:
    return any(table.name.lower() == name for table in node.find_all(exp.Table))


def _as_select(node: exp.Expr) -> exp.Select:
    """Give `SELECT * FROM (a UNION b) ORDER BY ...` for a union that is ordered or limited."""
    inner, select = node.copy(), exp.select("*")
    inner.set("with_", None)
    for key in ("order", "limit", "offset"):
        select.set(key, inner.args.pop(key, None))
    select.set("from_", exp.From(this=exp.Subquery(this=inner)))
    return select


def _read_columns(source: Source, select: exp.Select) -> list[str]:
    """Give the columns that a query may take from one source. Another may have the same names."""
    joins = select.args.get("joins") or ()
    stars = [item.text("table").lower() for item in select.expressions if item.is_star]
    if {"", source.alias.lower()} & {*stars} or any(join.method == "NATURAL" for join in joins):
        return source.columns
    using = [exp.column(one.name) for join in joins for one in join.args.get("using") or ()]
    found = (resolve(column, [source]) for column in (*select.find_all(exp.Column), *using))
    return list(dict.fromkeys(one[1] for one in found if one))
