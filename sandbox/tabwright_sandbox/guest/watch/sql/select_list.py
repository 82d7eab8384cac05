"""This module spells out a select list, and the clauses that refer to it by alias or position."""

from collections.abc import Callable, Iterator, Sequence

from sqlglot import exp

from .query import NotFollowed
from .rows import Source
from .syntax import aggregates_in, columns_in, is_constant, own_parts, resolve

_SETS = (exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)


class SelectList:
    def __init__(
        self, node: exp.Select, sources: Sequence[Source], shown: Callable[[exp.Expr], str]
    ) -> None:
        self._node, self._sources, self._shown = node, sources, shown
        self.outputs: dict[str, exp.Expr] = {}
        """It holds each column's expression by name, in terms of the sources alone."""
        for item in node.expressions:
            if any(isinstance(part, exp.Columns) for part in own_parts(item)):
                raise NotFollowed
            if item.is_star and not isinstance(item, exp.Query):
                for name, value in self._star(item):
                    self._add(name, value)
            else:
                self._add(self._name(item), item.unalias())

    def _add(self, name: str, value: exp.Expr) -> None:
        taken, unique, number = set(map(str.lower, self.outputs)), name, 0
        while unique.lower() in taken:
            number += 1
            unique = f"{name}_{number}"
        self.outputs[unique] = self.spelt_out(value)

    def _name(self, item: exp.Expr) -> str:
        found = resolve(item, self._sources)
        if found and found[1].lower() == item.name.lower():
            return found[1]
        return item.alias or (item.name if isinstance(item, exp.Column) else self._shown(item))

    def _star(self, item: exp.Expr) -> Iterator[tuple[str, exp.Expr]]:
        star, table = (item.this, item.table) if isinstance(item, exp.Column) else (item, "")
        if not isinstance(star, exp.Star) or star.args.get("ilike"):
            raise NotFollowed
        replaced = {one.alias.lower(): one.this for one in star.args.get("replace") or ()}
        renamed = {one.this.name.lower(): one.alias for one in star.args.get("rename") or ()}
        joins = () if table else self._node.args.get("joins") or ()
        shared = {one.name.lower() for join in joins for one in join.args.get("using") or ()}
        is_natural, met = any(join.method == "NATURAL" for join in joins), set[str]()
        for source in self._sources:
            left_out = {resolve(one, [source]) for one in star.args.get("except_") or ()}
            for name in source.columns if table.lower() in ("", source.alias.lower()) else ():
                key = name.lower()
                is_repeat = key in met and (is_natural or key in shared)
                if (source, name) not in left_out and not is_repeat:
                    column = exp.column(name, None if key in shared else source.alias, quoted=True)
                    yield renamed.get(key, name), replaced.get(key, column)
                met.add(key)

    def _aliased(self, node: exp.Expr) -> exp.Expr | None:
        if not isinstance(node, exp.Column) or node.table:
            return None
        return next((v for k, v in self.outputs.items() if k.lower() == node.name.lower()), None)

    def spelt_out(self, node: exp.Expr, is_having: bool = False) -> exp.Expr:
        """Put in the expressions for which aliases stand. The label stays as it was written."""
        holder, label = exp.Paren(this=node.copy()), ""
        for column in columns_in(holder):
            if (item := self._aliased(column)) is None:
                continue
            # In HAVING, the alias of an aggregate comes before a column of the same name.
            wins = is_having and any(aggregates_in(item)) and not column.find_ancestor(exp.AggFunc)
            if wins or not resolve(column, self._sources):
                label = self._shown(node)
                column.replace(exp.paren(item) if isinstance(item, exp.Binary) else item.copy())
        found: exp.Expr = holder.this.pop()
        found.meta["label"] = label
        return found

    def meant(self, key: exp.Expr, alias_wins: bool = True) -> exp.Expr:
        """Give the expression for a key of ORDER BY, GROUP BY or DISTINCT ON."""
        if isinstance(key, exp.Literal) and key.is_int:
            return list(self.outputs.values())[int(key.name) - 1]
        return (alias_wins and self._aliased(key)) or self.spelt_out(key)

    def order(self) -> Iterator[tuple[exp.Expr, exp.Expr]]:
        """Give each key of ORDER BY, with the part that has its direction."""
        order = self._node.args.get("order")
        for ordered in order.expressions if order else ():
            if isinstance(ordered.this, exp.Var):
                yield from ((item, ordered) for item in self.outputs.values())
            else:
                yield self.meant(ordered.this), ordered

    def distinct_on(self) -> list[exp.Expr]:
        distinct = self._node.args.get("distinct")
        keys = distinct.args.get("on") if distinct else None
        return list(map(self.meant, _listed(keys.unnest()))) if keys else []

    def group(self) -> tuple[list[exp.Expr], exp.Expr]:
        """Give the keys of GROUP BY, and the clause as it can run without the select list."""
        group = self._node.args.get("group") or exp.Group()
        if group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
            spelt = self.spelt_out(group)
            parts = spelt.walk(prune=lambda part: not isinstance(part, _SETS))
            return [part for part in parts if not isinstance(part, _SETS)], spelt
        if group.args.get("all"):
            plain = [item for item in self.outputs.values() if not any(aggregates_in(item))]
            keys = [item for item in plain if not item.find(exp.Window)]
        else:
            listed = (key for part in group.expressions for key in _listed(part))
            keys = [self.meant(key, alias_wins=False) for key in listed]
        keys = [key.unnest() for key in keys if not is_constant(key)]
        return keys, exp.Group(expressions=[key.copy() for key in keys])


def _listed(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node]


def with_windows(node: exp.Select) -> exp.Select:
    """Give a copy that has each named window where it is used."""
    node = node.copy()
    named = {window.name.lower(): window for window in node.args.get("windows") or ()}
    node.set("windows", None)
    for window in node.find_all(exp.Window) if named else ():
        if definition := named.get(window.text("alias").lower()):
            window.set("alias", None)
            for key in ("partition_by", "order", "spec"):
                if not window.args.get(key):
                    window.set(key, definition.copy().args.get(key))
    return node
