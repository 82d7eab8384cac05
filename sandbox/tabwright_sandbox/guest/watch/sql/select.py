"""This module follows one SELECT, clause by clause in the order that SQL gives them meaning."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import pandas as pd
from sqlglot import exp

from ..record.graph import Op, one_line
from .conditions import filtered
from .expressions import Expressions, Subqueries, handed_on
from .grouping import Groups
from .joins import joined
from .probe import quote
from .query import NotFollowed
from .rows import Rows, Tracer, blank
from .syntax import aggregates_in, columns_in, conjuncts, is_constant, own_parts, resolve

_FOLLOWED = frozenset(
    {"expressions", "from_", "joins", "where", "group", "having", "qualify", "distinct", "order"}
    | {"limit", "offset", "with_", "windows"}
)
_TIE_DEPTH = 60


class Names(Subqueries, Protocol):
    def source(self, node: exp.Expr, select: exp.Select) -> Rows:
        """Give the rows of an item of a FROM clause."""

    def reads_large(self, node: exp.Expr) -> bool:
        """Tell whether a subquery in the node reads a large table."""


class Select:
    def __init__(self, tracer: Tracer, scope: Names, node: exp.Select) -> None:
        if any(value and key not in _FOLLOWED for key, value in node.args.items()):
            raise NotFollowed
        self._tracer, self._scope, self._node = tracer, scope, _with_windows(node.copy())
        self._where = conjuncts(self._node.args.get("where"))
        self._rows = self._from()

    def correlated(self) -> tuple[Rows, list[exp.Column]]:
        """Give the rows that a subquery looks through, and the columns it takes from outside."""
        sources, node = self._rows.sources, self._node
        every = [
            c for part in node.iter_expressions() if part.key != "from" for c in columns_in(part)
        ]
        outer = [column for column in every if not resolve(column, sources)]
        own = [c for c in self._where if all(resolve(one, sources) for one in columns_in(c))]
        self._where = [condition for condition in own if not condition.find(exp.Query)]
        used = {found[1]: column for column in every if (found := resolve(column, sources))}
        self._node = exp.select(*(column.copy() for column in used.values()) if used else "1")
        return self.rows(), outer

    def _from(self) -> Rows:
        tracer, node = self._tracer, self._node
        first = node.args.get("from_")
        if first is None:
            tail = "FROM (SELECT 1 AS __one)"
            return Rows(tracer.make("<value>", None, blank(1, []), None), [], tail, tail, 1, 1)
        rows = self._scope.source(first.this, node)
        for join in node.args.get("joins") or ():
            if isinstance(join.this, exp.Unnest) and columns_in(join.this):
                rows = self._unnested(rows, join)
            else:
                right = self._scope.source(join.this, node)
                rows = joined(tracer, self._scope, rows, right, join, self._where)
        return rows

    def _unnested(self, rows: Rows, join: exp.Join) -> Rows:
        tracer, each = self._tracer, Expressions(self._tracer, rows, self._scope)
        each.is_checked = False
        after = tracer.counted(rows.then(self._scope.rendered(join)), rows)
        added = tracer.probe.columns(f"SELECT * {after.full}")[len(rows.columns) :]
        made = each.op(join.this)
        frame = blank(after.seen, [*rows.columns, *added])
        subject = tracer.make("assign", None, frame, rows.op, kwargs=dict.fromkeys(added, made))
        op = tracer.make("explode", join.this, frame, subject)
        source = replace(rows.sources[0], alias=join.this.alias, columns=added, op=subject)
        after = replace(after, columns=list(frame), sources=[*rows.sources, source])
        return tracer.step(op, "reshape", rows, after, kept=f"SELECT * {after.full}")

    def rows(self) -> Rows:
        tracer, scope, node, rows = self._tracer, self._scope, self._node, self._rows
        if scope.reads_large(node):
            rows = replace(rows, is_large=True)
            rows = rows if tracer.probe.is_quick else replace(rows, sample=None, is_whole=False)
        outputs = self._outputs()
        items = ", ".join(
            f"{scope.rendered(item)} AS {quote(name)}" for name, item in outputs.items()
        )
        gaps = {}
        if self._where:
            where = [self._spelt_out(one, outputs) for one in self._where]
            rows = filtered(tracer, scope, rows, where, "WHERE")
            gaps = rows.op.notes.pop("gaps")
        having, qualify = (
            [self._spelt_out(one, outputs) for one in conjuncts(node.args.get(key))]
            for key in ("having", "qualify")
        )
        order = list(self._order(outputs))
        uses = [*outputs.values(), *having, *qualify, *(key for key, _ in order)]
        each = Expressions(tracer, rows, scope)
        if node.args.get("group") or any(call for use in uses for call in aggregates_in(use)):
            keys, text = self._group(outputs)
            each = Groups(tracer, rows, scope, keys, uses)
            rows = each.group(node.args.get("group") if keys else None, text, gaps)
        if having:
            rows = filtered(tracer, scope, rows, having, "HAVING", each, items)
        if any(isinstance(part, exp.Window) for use in uses for part in own_parts(use)):
            rows = self._whole(rows)
        if qualify:
            rows = filtered(tracer, scope, rows, qualify, "QUALIFY", each, items)
        return self._finished(rows, each, outputs, order)

    def _whole(self, rows: Rows) -> Rows:
        return rows if rows.is_whole else replace(
            self._tracer.counted(self._tracer.exactly(rows), rows),
            count=rows.count,
            is_estimate=rows.is_estimate,
        )  # fmt: skip

    def _finished(
        self,
        rows: Rows,
        each: Expressions,
        outputs: dict[str, exp.Expr],
        order: list[tuple[exp.Expr, exp.Expr]],
    ) -> Rows:
        """Follow the select list, DISTINCT, ORDER BY and LIMIT."""
        tracer, scope, node = self._tracer, self._scope, self._node
        columns, keys = dict(outputs), []
        for key, _ in order:
            name = next((name for name, item in columns.items() if item == key), None)
            keys.append(name or f"order key {len(keys) + 1}")
            columns.setdefault(keys[-1], key)
        computed = {
            name: item
            for name, item in columns.items()
            if (found := resolve(item, rows.sources)) is None or found[1] != name
        }
        each.rows = rows
        each.fetch([(item, "") for item in computed.values()])
        made = {name: each.op(item) for name, item in computed.items()}
        op = rows.op
        if made:
            op = tracer.make("assign", None, blank(rows.seen, list(columns)), op, kwargs=made)
            op.notes["aggregated"] = isinstance(each, Groups)
        notes = {**rows.notes, **{name: handed_on(one) for name, one in made.items()}}
        items = ", ".join(
            f"{scope.rendered(item)} AS {quote(name)}" for name, item in columns.items()
        )
        before, rows = rows, replace(rows.nested(items), op=op, columns=list(columns), notes=notes)
        if any(item.find(exp.Explode) for item in columns.values()):
            op = tracer.make("explode", node.find(exp.Explode), blank(0, rows.columns), op)
            rows = tracer.counted(rows, before)
            rows = tracer.step(op, "reshape", before, rows, kept=f"SELECT * {rows.full}")
        ordering = ", ".join(
            scope.rendered(_reordered(ordered, name))
            for name, (_, ordered) in zip(keys, order, strict=True)
        )
        ordering = ordering and f"ORDER BY {ordering}"
        if distinct := node.args.get("distinct"):
            rows = self._distinct(rows, distinct, outputs, ordering)
        if keys:
            rows = self._sorted(rows, keys, ordering, order[0][1])
        if node.args.get("limit") or node.args.get("offset"):
            rows = self._limited(rows, ordering)
        op = selection(tracer, rows.op, list(outputs), rows)
        return replace(rows.nested(", ".join(map(quote, outputs))), op=op, columns=list(outputs))

    def _distinct(
        self, rows: Rows, node: exp.Expr, outputs: dict[str, exp.Expr], ordering: str
    ) -> Rows:
        tracer, names, on = self._tracer, list(outputs), node.args.get("on")
        if on:
            wanted = [self._meant(key, outputs) for key in on.expressions or [on.unnest()]]
            names = [name for name, item in outputs.items() if item in wanted]
            if len(names) < len(wanted):
                raise NotFollowed
        listed = ", ".join(map(quote, names))
        is_every_column = self._node.is_star and not on
        shown = "" if is_every_column else ", ".join(tracer.shown(outputs[name]) for name in names)
        written = [name for name in names if name in shown]
        known = dict(zip(written, tracer.values(rows, list(map(quote, written))), strict=True))
        subject = tracer.make("<same>", None, pd.DataFrame(known), rows.op)
        op = tracer.make(
            "drop_duplicates",
            self._node.expressions[0],
            blank(0, rows.columns),
            subject,
            tracer.literal(names, None, shown),
            text=one_line(f"distinct {shown}".strip()),
        )
        tracer.check(op, rows)
        choice = f"DISTINCT ON ({listed}) *"
        after = tracer.counted(tracer.exactly(rows).then(ordering).nested(choice), rows)
        repeats = f"row_number() OVER (PARTITION BY {listed} {ordering}) > 1"
        fates = {
            "kept": f"SELECT * {after.full}",
            "dropped": f"SELECT * {rows.full} QUALIFY {repeats}",
        }
        return tracer.step(op, "drop", rows, after, **fates)

    def _sorted(self, rows: Rows, keys: list[str], ordering: str, first: exp.Expr) -> Rows:
        tracer, limit = self._tracer, self._node.args.get("limit")
        seen = tracer.exactly(rows) if limit else rows
        top = seen.then(
            f"{ordering} LIMIT {self._number(limit) + _TIE_DEPTH}" if limit else ordering
        )
        values = tracer.values(top.nested(), list(map(quote, keys)))
        frame = pd.DataFrame(dict(zip(keys, values, strict=True)))
        subject = tracer.make("<same>", None, frame, rows.op)
        op = tracer.make("sort_values", first, frame, subject, tracer.literal(keys))
        op.notes["descending"] = bool(first.args.get("desc"))
        if seen.sample is not None:
            tracer.check(op, seen)
        if not seen.is_whole or self._node.args.get("offset"):
            op.notes.pop("ranking", None)
        return replace(rows, op=op)

    def _limited(self, rows: Rows, ordering: str) -> Rows:
        tracer, limit, offset = self._tracer, *map(self._node.args.get, ("limit", "offset"))
        most, skipped = self._number(limit) if limit else None, self._number(offset)
        clause = f"{ordering} {'' if most is None else f'LIMIT {most}'} OFFSET {skipped}"
        seen = tracer.exactly(rows)
        count = rows.count and max(rows.count - skipped, 0)
        count = count if count is None or most is None else min(count, most)
        after = replace(seen.then(clause).nested(), count=count, seen=count or 0)
        after = replace(after, is_estimate=rows.is_estimate and count != most)
        label = " ".join(tracer.shown(part).strip().lower() for part in (limit, offset) if part)
        size = tracer.literal(most if count is None else count)
        op = tracer.make("head", limit or offset, blank(0, rows.columns), rows.op, size, text=label)
        if ordering:
            tracer.check(op, seen)
        if most == 1:
            op.notes.pop("ranking", None)
        listed = f"SELECT * {after.full}"
        return tracer.step(
            op,
            "limit",
            rows,
            after,
            kept=listed,
            dropped=f"SELECT * {rows.full} EXCEPT ALL {listed}",
        )

    def _number(self, clause: exp.Expr | None) -> int:
        if clause is None:
            return 0
        options = clause.args.get("limit_options")
        if options and (options.args.get("percent") or options.args.get("with_ties")):
            raise NotFollowed
        number = clause.expression or clause.args.get("count") or exp.Literal.number(1)
        if isinstance(number, exp.Literal):
            return int(number.name)
        return int(self._tracer.probe.row(f"SELECT {self._scope.rendered(number)}")[0])

    # Names

    def _outputs(self) -> dict[str, exp.Expr]:
        """Give the select list by the names of its columns, with stars and aliases spelt out."""
        found: dict[str, exp.Expr] = {}
        for item in self._node.expressions:
            if any(isinstance(part, exp.Columns) for part in own_parts(item)):
                raise NotFollowed
            is_star = item.is_star and not isinstance(item, exp.Query)
            for name, value in (
                self._star(item) if is_star else [(self._name(item), item.unalias())]
            ):
                taken, unique, number = set(map(str.lower, found)), name, 0
                while unique.lower() in taken:
                    unique = f"{name}_{(number := number + 1)}"
                found[unique] = self._spelt_out(value, found)
        return found

    def _name(self, item: exp.Expr) -> str:
        found = resolve(item, self._rows.sources)
        if found and found[1].lower() == item.name.lower():
            return found[1]
        named = isinstance(item, exp.Column)
        return item.alias or (item.name if named else self._tracer.shown(item))

    def _star(self, item: exp.Expr) -> Iterator[tuple[str, exp.Expr]]:
        star, table = (item.this, item.table) if isinstance(item, exp.Column) else (item, "")
        if not isinstance(star, exp.Star) or star.args.get("ilike"):
            raise NotFollowed
        left_out = [
            (one.text("table").lower(), one.name.lower()) for one in star.args.get("except_") or ()
        ]
        replaced = {one.alias.lower(): one.this for one in star.args.get("replace") or ()}
        renamed = {one.this.name.lower(): one.alias for one in star.args.get("rename") or ()}
        joins = self._node.args.get("joins") or ()
        shared = {one.name.lower() for join in joins for one in join.args.get("using") or ()}
        is_natural, met = any(join.method == "NATURAL" for join in joins), set[str]()
        for source in self._rows.sources:
            for name in source.columns if table.lower() in ("", source.alias.lower()) else ():
                key = name.lower()
                is_shared = not table and (key in shared or (is_natural and key in met))
                if not {("", key), (source.alias.lower(), key)} & {*left_out} and not (
                    is_shared and key in met
                ):
                    column = exp.column(name, None if is_shared else source.alias, quoted=True)
                    yield renamed.get(key, name), replaced.get(key, column)
                met.add(key)

    def _spelt_out(self, node: exp.Expr, outputs: dict[str, exp.Expr]) -> exp.Expr:
        """Put in the expressions for which the aliases of the select list stand."""
        aliases = {name.lower(): item for name, item in outputs.items()}
        holder = exp.Paren(this=node.copy())
        is_having = isinstance(node.find_ancestor(exp.Having, exp.Select), exp.Having)
        for column in columns_in(holder):
            item = None if column.table else aliases.get(column.name.lower())
            # In HAVING, the alias of an aggregate comes before a column of the same name.
            wins = (
                item
                and is_having
                and any(aggregates_in(item))
                and not column.find_ancestor(exp.AggFunc)
            )
            if item and (wins or not resolve(column, self._rows.sources)):
                holder.meta["label"] = self._tracer.shown(node)
                column.replace(exp.paren(item) if isinstance(item, exp.Binary) else item.copy())
        found: exp.Expr = holder.this.pop()
        found.meta.update(holder.meta)
        return found

    def _meant(
        self, key: exp.Expr, outputs: dict[str, exp.Expr], alias_wins: bool = True
    ) -> exp.Expr:
        if isinstance(key, exp.Literal) and key.is_int:
            return list(outputs.values())[int(key.name) - 1]
        if alias_wins and isinstance(key, exp.Column) and not key.table:
            for name, item in outputs.items():
                if name.lower() == key.name.lower():
                    return item
        return self._spelt_out(key, outputs)

    def _order(self, outputs: dict[str, exp.Expr]) -> Iterator[tuple[exp.Expr, exp.Expr]]:
        """Give each key of ORDER BY, with the part that has its direction."""
        order = self._node.args.get("order")
        for ordered in order.expressions if order else ():
            if isinstance(ordered.this, exp.Var):
                yield from ((item, ordered) for item in outputs.values())
            else:
                yield self._meant(ordered.this, outputs), ordered

    def _group(self, outputs: dict[str, exp.Expr]) -> tuple[list[exp.Expr], str]:
        """Give the keys, and the clause as the probe can run it without the select list."""
        group = self._node.args.get("group") or exp.Group()
        if group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
            spelt = self._spelt_out(group, outputs)
            sets = (exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)
            parts = spelt.walk(prune=lambda part: not isinstance(part, sets))
            return [p for p in parts if not isinstance(p, sets)], self._scope.rendered(spelt)
        if group.args.get("all"):
            plain = [item for item in outputs.values() if not any(aggregates_in(item))]
            keys = [item for item in plain if not item.find(exp.Window)]
        else:
            listed = [
                k
                for key in group.expressions
                for k in (key.expressions if key.key == "tuple" else [key])
            ]
            keys = [self._meant(key, outputs, alias_wins=False) for key in listed]
        keys = [key.unnest() for key in keys if not is_constant(key)]
        return keys, f"GROUP BY {', '.join(map(self._scope.rendered, keys))}"


def selection(tracer: Tracer, subject: Op, names: list[str], rows: Rows) -> Op:
    """Give the op that takes some columns of a frame."""
    op = tracer.make("[]", None, blank(rows.seen, names), subject)
    op.selects = tuple(names)
    ranking = subject.notes.get("ranking")
    if ranking and not set(names) <= ranking.keys:
        op.notes["ranking"] = ranking
    return op


def _reordered(ordered: exp.Expr, name: str) -> exp.Expr:
    copy = ordered.copy()
    copy.set("this", exp.column(name, quoted=True))
    return copy


def _with_windows(node: exp.Select) -> exp.Select:
    """Put each named window where it is used."""
    named = {window.name.lower(): window for window in node.args.get("windows") or ()}
    node.set("windows", None)
    for window in node.find_all(exp.Window) if named else ():
        if definition := named.get(window.text("alias").lower()):
            window.set("alias", None)
            for key in ("partition_by", "order", "spec"):
                if not window.args.get(key):
                    window.set(key, definition.copy().args.get(key))
    return node
