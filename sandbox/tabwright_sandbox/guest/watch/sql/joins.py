"""This module follows a join, with the keys of its two sides for the checks."""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import pandas as pd
from sqlglot import exp

from ..record.graph import Op
from . import probe
from .conditions import filtered
from .expressions import Expressions
from .probe import quote
from .rows import Names, Rows, Source, Tracer, blank
from .syntax import conjuncts, is_within, resolve

Keys = list[tuple[exp.Expr, exp.Expr]]


@dataclass
class _Join:
    """This is a join, with its conditions sorted by what they do."""

    node: exp.Join
    keys: Keys
    is_using: bool
    on_right: list[exp.Expr]
    """These choose among the rows of the right side, before it is joined."""
    others: list[exp.Expr]

    @property
    def how(self) -> str:
        return self.node.side.lower().replace("full", "outer") or "inner"

    @property
    def is_test(self) -> bool:
        return self.node.kind in ("SEMI", "ANTI")

    @property
    def kind(self) -> str:
        return self.node.kind if self.is_test else self.node.side

    @property
    def method(self) -> str:
        return "" if self.node.method == "NATURAL" else self.node.method

    def text(self, scope: Names, left: str, right: str, kind: str) -> str:
        tests = [f"{scope.rendered(one)} = {scope.rendered(other)}" for one, other in self.keys]
        tests += [f"({scope.rendered(one)})" for one in self.others]
        ending = "" if self.method == "POSITIONAL" else f"ON {' AND '.join(tests) or 'TRUE'}"
        if self.is_using:
            ending = f"USING ({', '.join(quote(key.name) for key, _ in self.keys)})"
        return f"{left} {self.method} {kind} JOIN {right.removeprefix('FROM ')} {ending}"


def _sorted_out(node: exp.Join, left: Rows, right: Rows, where: list[exp.Expr]) -> _Join:
    """Conditions move between the join and `where`, so that the join is on keys alone."""
    conditions, shared = conjuncts(node.args.get("on")), _shared_keys(left, right, node)
    join = _Join(node, shared, bool(shared), [], [])
    # What a later join keeps unmatched must not meet this one's conditions.
    later = node.parent.args["joins"][(node.index or 0) + 1 :] if node.parent else []
    is_plain = not (join.kind or join.method or any(one.side in ("RIGHT", "FULL") for one in later))
    if is_plain and not (conditions or shared):
        conditions = [one for one in where if _pair(one, left, right)]
        where[:] = [one for one in where if one not in conditions]
    for condition in conditions:
        if pair := _pair(condition, left, right):
            join.keys.append(pair)
        elif join.how in ("inner", "left") and is_within(condition, right.sources):
            join.on_right.append(condition)
        else:
            join.others.append(condition)
    if is_plain and join.keys:
        where[:0], join.others = join.others, []
    return join


def joined(
    tracer: Tracer, scope: Names, left: Rows, right: Rows, node: exp.Join, where: list[exp.Expr]
) -> Rows:
    join = _sorted_out(node, left, right, where)
    if join.on_right:
        right = filtered(tracer, scope, right, join.on_right, "WHERE")
        right = right.nested(alias=right.sources[0].alias)
    sources = [*left.sources, *(() if join.is_test else right.sources)]
    columns = [name for source in sources for name in source.columns]
    rows = Rows(left.op, columns, join.text(scope, left.full, right.full, join.kind), None)
    is_large, notes = left.is_large or right.is_large, {**right.notes, **left.notes}
    rows = replace(rows, is_whole=False, is_large=is_large, sources=sources, notes=notes)
    ours, theirs, lead = _comparable(tracer, scope, left, right, join.keys)
    if ours.sample and theirs.sample:
        # Rows on the left that only the sample of the right leaves unmatched are no evidence.
        kind = (
            {"LEFT": "", "FULL": "RIGHT"}.get(join.kind, join.kind) if lead is theirs else join.kind
        )
        sample = join.text(scope, ours.sample, theirs.sample, kind)
        rows = replace(rows, sample=sample, is_whole=lead.is_whole)
        rows = tracer.exactly(rows) if lead is theirs and join.is_test else rows
    rows = tracer.counted(rows, lead)
    op = _merge(tracer, scope, join, (ours, theirs), lead is theirs, rows, where)
    fates = {}
    if not join.method and join.kind != "ANTI":
        fates["unmatched"] = join.text(scope, left.full, right.full, "ANTI")
    return tracer.step(op, "filter" if join.is_test else "join", left, rows, **fates)


def _merge(
    tracer: Tracer,
    scope: Names,
    join: _Join,
    both: tuple[Rows, Rows],
    right_leads: bool,
    rows: Rows,
    where: list[exp.Expr],
) -> Op:
    left, right = both
    if right_leads and join.keys and left.sample:
        left = replace(left, sample=f"{left.sample} WHERE {_partnered(scope, join.keys, 0, right)}")
    sides, names = _sides(tracer, scope, (left, right), join.keys, where)
    lookup = 0 if right_leads or join.how == "right" else 1
    _drop_missing_keys(sides[lookup], names[lookup])
    options = {"how": join.how, "left_on": names[0], "right_on": names[1]}
    kwargs = {name: tracer.literal(value) for name, value in options.items()}
    kind = join.method or join.kind or ("" if join.keys or join.others else "cross")
    label = f"{kind.lower()} join {right.op.table or 'a typed-in table'}".strip()
    frame = blank(rows.seen, rows.columns)
    op = tracer.make("merge", join.node, frame, *sides, text=label, kwargs=kwargs)
    if join.others:
        pairs = tracer.make("merge", join.node, frame, *sides, text="pairs")
        each = Expressions(
            tracer, replace(rows, op=pairs, sources=[*left.sources, *right.sources]), scope
        )
        each.is_checked = False
        op.influences += map(each.op, join.others)
    elif join.keys and not (join.is_test or join.method):
        tracer.check(op, rows)
    return op


def unnested(tracer: Tracer, scope: Names, rows: Rows, join: exp.Join) -> Rows:
    """Follow `FROM t, unnest(t.items)`."""
    each = Expressions(tracer, rows, scope)
    each.is_checked = False
    after = tracer.counted(rows.then(scope.rendered(join)), rows)
    added = tracer.probe.columns(f"SELECT * {after.full}")[len(rows.columns) :]
    columns, made = [*rows.columns, *added], dict.fromkeys(added, each.op(join.this))
    subject = tracer.make("assign", None, blank(after.seen, columns), rows.op, kwargs=made)
    op = tracer.make("explode", join.this, subject.value, subject)
    source = Source(join.this.alias, added, subject, after.full)
    after = replace(after, columns=columns, sources=[*rows.sources, source])
    return tracer.step(op, "reshape", rows, after)


def _shared_keys(left: Rows, right: Rows, join: exp.Join) -> Keys:
    names = [one.name for one in join.args.get("using") or ()]
    if join.method == "NATURAL":
        names = [name for name in right.columns if name.lower() in map(str.lower, left.columns)]
    return [(exp.column(name, quoted=True),) * 2 for name in names]


def _pair(condition: exp.Expr, left: Rows, right: Rows) -> tuple[exp.Expr, exp.Expr] | None:
    if isinstance(condition, exp.EQ) and not condition.find(exp.Query):
        for one, other in permutations((condition.this, condition.expression)):
            if is_within(one, left.sources) and is_within(other, right.sources):
                return one, other
    return None


def _comparable(
    tracer: Tracer, scope: Names, left: Rows, right: Rows, keys: Keys
) -> tuple[Rows, Rows, Rows]:
    """Give the two sides, and the one that leads: the other has every partner of its sample."""
    if left.sample is None or right.sample is None or (left.is_whole and right.is_whole):
        return left, right, left
    theirs = ", ".join(scope.rendered(key) for _, key in keys)
    whole_left, whole_right = (
        side if side.is_whole else replace(side, sample=side.full) for side in (left, right)
    )
    is_larger = not right.is_whole and (right.count or 0) > (left.count or 0)
    distinct = f"FROM (SELECT DISTINCT {theirs} {right.sample})"
    # A large lookup table does not lead, since few of its rows may have a partner.
    if is_larger and not (keys and tracer.probe.count(distinct) == right.seen):
        return whole_left, right, right
    if not keys:
        return left, whole_right, left
    items = tracer.probe.narrowed(f"SELECT * {whole_right.sample}")
    wanted = f"WHERE {_partnered(scope, keys, 1, left)} LIMIT {probe.WHOLE + 1}"
    partners = tracer.probe.keep(f"SELECT {items} {whole_right.sample} {wanted}")
    if tracer.probe.count(partners) > probe.WHOLE:
        return whole_left, right, right
    return left, replace(right, sample=f"{partners} AS {quote(right.sources[0].alias)}"), left


def _partnered(scope: Names, keys: Keys, place: int, other: Rows) -> str:
    """Give the test that a row of one side has a partner in the other's sample."""
    own, theirs = (", ".join(scope.rendered(pair[n]) for pair in keys) for n in (place, 1 - place))
    return f"({own}) IN (SELECT {theirs} {other.sample})"


def _sides(
    tracer: Tracer, scope: Names, both: tuple[Rows, Rows], keys: Keys, where: list[exp.Expr]
) -> tuple[list[Op], list[list[str]]]:
    """Give an op for each side, whose value is a frame with its keys, and the keys' names."""
    ops, names, values = [], [], []
    for place, side in enumerate(both):
        nodes, each = [pair[place] for pair in keys], Expressions(tracer, side, scope)
        own = [one for one in where if is_within(one, side.sources) and not one.find(exp.Query)]
        each.fetch([(node, "") for node in (*nodes, *own)])
        named = [((resolve(n, side.sources) or (None, tracer.shown(n)))[1], n) for n in nodes]
        computed = {name: each.op(n) for name, n in named if not resolve(n, side.sources)}
        op = tracer.make("assign", None, blank(0, side.columns), side.op, kwargs=computed)
        op.raw = side.op.raw
        if own and nodes:
            op.notes["wanted"] = each.all_hold(own).to_numpy()
        ops.append(op)
        names.append([name for name, _ in named])
        values.append(list(map(each.value, nodes)))
    pairs = [_alike(*pair) for pair in zip(*values, strict=True)]
    for place, (op, side) in enumerate(zip(ops, both, strict=True)):
        known = dict(zip(names[place], (pair[place] for pair in pairs), strict=True))
        op.value = blank(len(pairs[0][place]) if pairs else 0, side.columns, known)
        if len(op.value) >= probe.WHOLE and not side.is_whole:
            tracer.skipped = tracer.skipped or op
    return ops, names


def _drop_missing_keys(side: Op, names: list[str]) -> None:
    """Unlike pandas, SQL matches no missing key with another."""
    has_key = side.value[names].notna().all(axis=1).to_numpy()
    if not has_key.all():
        side.value = side.value[has_key]
        if "wanted" in side.notes:
            side.notes["wanted"] = side.notes["wanted"][has_key]


def _alike(one: pd.Series, other: pd.Series) -> tuple[Any, Any]:
    """SQL converts text that is compared with numbers or dates."""
    kinds = {one.dtype.kind, other.dtype.kind}
    if len(kinds) > 1 and "M" in kinds:
        return pd.to_datetime(one, errors="coerce"), pd.to_datetime(other, errors="coerce")
    if len(kinds) > 1 and kinds & set("iuf"):
        return pd.to_numeric(one, errors="coerce"), pd.to_numeric(other, errors="coerce")
    return one, other
