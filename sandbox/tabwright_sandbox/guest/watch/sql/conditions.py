"""This module follows WHERE, HAVING and QUALIFY."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from sqlglot import exp

from ..record.graph import one_line
from .expressions import Expressions
from .rows import Names, Rows, Tracer, blank
from .syntax import resolve, tested_for_gaps


def filtered(
    tracer: Tracer,
    scope: Names,
    rows: Rows,
    conditions: Sequence[exp.Expr],
    keyword: str,
    each: Expressions | None = None,
    items: str = "*",
) -> Rows:
    """`items` is the select list with which the kept and the dropped rows are listed."""
    each = each or Expressions(tracer, rows, scope)
    each.rows = rows
    each.fetch([(one, "") for one in conditions])
    whole = exp.and_(*conditions)
    test = scope.rendered(whole)
    after = tracer.counted(rows.then(f"{keyword} {test}"), rows)
    subject, tested = (
        rows.op,
        [one for one in conditions if keyword != "WHERE" or not tested_for_gaps(one)],
    )
    masks = [each.op(one) for one in tested]
    gaps = {}
    if columns := [c for one in conditions if one not in tested and (c := tested_for_gaps(one))]:
        passed = [each.value(one).fillna(False).astype(bool) for one in tested]
        kept = functools.reduce(pd.Series.__and__, passed) if passed else slice(None)
        for column in columns:
            found = resolve(column, rows.sources)
            gaps[found[1] if found else column.name] = each.value(column)[kept]
        frame = pd.DataFrame(gaps)
        before = tracer.make("<same>", None, frame, subject)
        subset = {"subset": tracer.literal(list(gaps))}
        subject = tracer.make("dropna", whole, frame.dropna(), before, kwargs=subset)
        tracer.check(subject, rows)
    label = " AND ".join(
        one.meta.get("label") or tracer.shown(_enclosed(one, conditions)) for one in conditions
    )
    label = one_line(label if keyword == "WHERE" else f"{keyword.lower()} {label}")
    op = tracer.make("[]", whole, blank(after.seen, rows.columns), subject, *masks, text=label)
    op.notes["gaps"] = gaps
    op.selects = None
    listed = f"SELECT {items} {rows.full} {keyword}"
    fates = {"kept": f"{listed} {test}", "dropped": f"{listed} ({test}) IS NOT TRUE"}
    return tracer.step(op, "filter", rows, replace(after, op=op), **fates)


def _enclosed(condition: exp.Expr, conditions: Sequence[exp.Expr]) -> exp.Expr:
    return (
        exp.paren(condition) if isinstance(condition, exp.Or) and len(conditions) > 1 else condition
    )
