"""This module follows a join, with the keys of its two sides for the checks."""

from dataclasses import replace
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


def joined(
    tracer: Tracer,
    scope: Names,
    left: Rows,
    right: Rows,
    join: exp.Join,
    where: list[exp.Expr],
) -> Rows:
    """Conditions move between the join and `where`, so that the join is on keys alone."""
    how = join.side.lower().replace("full", "outer") or "inner"
    is_test = join.kind in ("SEMI", "ANTI")
    conditions, keys = conjuncts(join.args.get("on")), _shared_keys(left, right, join)
    # What a later join keeps unmatched must not meet this one's conditions.
    later = join.parent.args["joins"][(join.index or 0) + 1 :] if join.parent else []
    is_plain = how == "inner" and not (is_test or join.method in ("ASOF", "POSITIONAL"))
    is_plain = is_plain and not any(one.side in ("RIGHT", "FULL") for one in later)
    if is_plain and not (conditions or keys):
        conditions = [one for one in where if _pair(one, left, right)]
        where[:] = [one for one in where if not _pair(one, left, right)]
    is_using = bool(keys)
    keys += filter(None, (_pair(one, left, right) for one in conditions))
    others = [one for one in conditions if not _pair(one, left, right)]
    if how in ("inner", "left") and (own := [c for c in others if is_within(c, right.sources)]):
        right = filtered(tracer, scope, right, own, "WHERE").nested(alias=right.sources[0].alias)
        others = [one for one in others if one not in own]
    if is_plain and keys:
        where[:0], others = others, []

    matches = [f"{scope.rendered(one)} = {scope.rendered(other)}" for one, other in keys]
    on = " AND ".join([*matches, *(f"({scope.rendered(one)})" for one in others)]) or "TRUE"
    ending = f"USING ({', '.join(quote(key.name) for key, _ in keys)})" if is_using else f"ON {on}"
    kind = " ".join(filter(None, (join.side, join.kind if is_test else "")))
    method = "" if join.method == "NATURAL" else join.method

    def text(one: str, other: str, kind: str = kind) -> str:
        rest = "" if method == "POSITIONAL" else ending
        return f"{one} {method} {kind} JOIN {other.removeprefix('FROM ')} {rest}"

    sources = [*left.sources, *(() if is_test else right.sources)]
    rows = Rows(
        left.op,
        [name for source in sources for name in source.columns],
        text(left.full, right.full),
        None,
        is_whole=False,
        is_large=left.is_large or right.is_large,
        sources=sources,
        notes={**right.notes, **left.notes},
    )
    ours, theirs, lead = _comparable(tracer, scope, left, right, keys)
    if ours.sample and theirs.sample:
        # Rows on the left that only the sample of the right leaves unmatched are no evidence.
        seen_kind = kind if lead is not theirs else {"LEFT": "", "FULL": "RIGHT"}.get(kind, kind)
        sample = text(ours.sample, theirs.sample, seen_kind)
        rows = replace(rows, sample=sample, is_whole=lead.is_whole)
        if lead is theirs and is_test:
            rows = tracer.exactly(rows)
    rows = tracer.counted(rows, lead)

    label = f"{(kind or ('' if keys or others else 'cross')).lower()} join".strip()
    label += f" {right.op.table or 'a typed-in table'}"
    op = _merge(tracer, scope, ours, theirs, keys, rows, join, label, how, lead is theirs)
    if others:
        both = Expressions(tracer, replace(rows, sources=[*left.sources, *right.sources]), scope)
        both.is_checked, both.rows = False, replace(both.rows, op=_pairs(tracer, op, join))
        op.influences += map(both.op, others)
    elif keys and not (is_test or method):
        tracer.check(op, rows)
    fates = {}
    if not method and join.kind != "ANTI":
        fates["unmatched"] = text(left.full, right.full, "ANTI")
    return tracer.step(op, "filter" if is_test else "join", left, rows, **fates)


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


def _pairs(tracer: Tracer, merge: Op, node: exp.Expr) -> Op:
    """Give the pairs of rows that a join's other conditions are tested on."""
    return tracer.make("merge", node, merge.value, merge.subject, *merge.args, text="pairs")


def _shared_keys(left: Rows, right: Rows, join: exp.Join) -> Keys:
    names = [one.name for one in join.args.get("using") or ()]
    if join.method == "NATURAL":
        names = [name for name in right.columns if name.lower() in map(str.lower, left.columns)]
    return [(exp.column(name, quoted=True),) * 2 for name in names]


def _pair(condition: exp.Expr, left: Rows, right: Rows) -> tuple[exp.Expr, exp.Expr] | None:
    if isinstance(condition, exp.EQ) and not condition.find(exp.Query):
        for one, other in (
            (condition.this, condition.expression),
            (condition.expression, condition.this),
        ):
            if is_within(one, left.sources) and is_within(other, right.sources):
                return one, other
    return None


def _comparable(
    tracer: Tracer, scope: Names, left: Rows, right: Rows, keys: Keys
) -> tuple[Rows, Rows, Rows]:
    """Give the two sides, and the one that leads: the other has every partner of its sample."""
    if left.sample is None or right.sample is None or (left.is_whole and right.is_whole):
        return left, right, left
    ours, theirs = (", ".join(scope.rendered(pair[n]) for pair in keys) for n in (0, 1))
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
    wanted = f"WHERE ({theirs}) IN (SELECT {ours} {left.sample}) LIMIT {probe.WHOLE + 1}"
    partners = tracer.probe.keep(f"SELECT {items} {whole_right.sample} {wanted}")
    if tracer.probe.count(partners) > probe.WHOLE:
        return whole_left, right, right
    return left, replace(right, sample=f"{partners} AS {quote(right.sources[0].alias)}"), left


def _merge(
    tracer: Tracer,
    scope: Names,
    left: Rows,
    right: Rows,
    keys: Keys,
    rows: Rows,
    join: exp.Join,
    label: str,
    how: str,
    right_leads: bool,
) -> Op:
    sides, names, values = [], [], []
    for side, nodes in ((left, [one for one, _ in keys]), (right, [other for _, other in keys])):
        shown = side
        if right_leads and side is left and keys and left.sample and right.sample:
            ours, theirs = (", ".join(scope.rendered(pair[n]) for pair in keys) for n in (0, 1))
            wanted = f"WHERE ({ours}) IN (SELECT {theirs} {right.sample})"
            shown = replace(side, sample=f"{side.sample} {wanted}")
        each = Expressions(tracer, shown, scope)
        each.fetch([(node, "") for node in nodes])
        found = [resolve(node, side.sources) for node in nodes]
        names.append([f[1] if f else tracer.shown(n) for f, n in zip(found, nodes, strict=True)])
        values.append([each.value(node) for node in nodes])
        computed = {
            name: each.op(node)
            for name, node, f in zip(names[-1], nodes, found, strict=True)
            if not f
        }
        sides.append(tracer.make("assign", None, blank(0, side.columns), side.op, kwargs=computed))
        sides[-1].raw = side.op.raw
    pairs = [_alike(*pair) for pair in zip(*values, strict=True)]
    for place, (op, side) in enumerate(zip(sides, (left, right), strict=True)):
        known = dict(zip(names[place], (pair[place] for pair in pairs), strict=True))
        op.value = blank(len(pairs[0][place]) if pairs else 0, side.columns, known)
        if pairs and len(op.value) >= probe.WHOLE and not side.is_whole:
            tracer.skipped = tracer.skipped or op
    # Unlike pandas, SQL matches no missing key with another.
    lookup = 0 if right_leads or how == "right" else 1
    sides[lookup].value = sides[lookup].value.dropna(subset=names[lookup])
    options = {"how": how, "left_on": names[0], "right_on": names[1]}
    return tracer.make(
        "merge",
        join,
        blank(rows.seen, rows.columns),
        *sides,
        text=label,
        kwargs={name: tracer.literal(value) for name, value in options.items()},
    )


def _alike(one: pd.Series, other: pd.Series) -> tuple[Any, Any]:
    """SQL converts text that is compared with numbers or dates."""
    kinds = {one.dtype.kind, other.dtype.kind}
    if len(kinds) > 1 and "M" in kinds:
        return pd.to_datetime(one, errors="coerce"), pd.to_datetime(other, errors="coerce")
    if len(kinds) > 1 and kinds & set("iuf"):
        return pd.to_numeric(one, errors="coerce"), pd.to_numeric(other, errors="coerce")
    return one, other
