"""This module follows WHERE, HAVING and QUALIFY."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from sqlglot import exp

from ..record.graph import Op, one_line
from .expressions import Expressions
from .rows import Names, Rows, Tracer, blank
from .syntax import is_constant, resolve, tested_for_gaps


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
    gap_tests = list(filter(None, map(tested_for_gaps, conditions))) if keyword == "WHERE" else []
    tested = [one for one in conditions if not (gap_tests and tested_for_gaps(one))]
    masks = list(map(each.op, tested))
    subject = _without_gaps(each, gap_tests, tested) if gap_tests else rows.op
    label = " AND ".join(
        one.meta.get("label") or tracer.shown(_enclosed(one, conditions)) for one in conditions
    )
    label = one_line(label if keyword == "WHERE" else f"{keyword.lower()} {label}")
    op = tracer.make("[]", whole, blank(after.seen, rows.columns), subject, *masks, text=label)
    op.notes["gaps"], op.selects = dict(subject.source.items()) if gap_tests else {}, None
    listed = f"SELECT {items} {rows.full} {keyword}"
    fates = {"kept": f"{listed} {test}", "dropped": f"{listed} ({test}) IS NOT TRUE"}
    return tracer.step(op, "filter", rows, replace(after, op=op), **fates)


def _without_gaps(each: Expressions, columns: list[exp.Column], others: list[exp.Expr]) -> Op:
    """`IS NOT NULL` is `dropna`, over the rows that the other conditions keep."""
    tracer, rows = each.tracer, each.rows
    varying = [one for one in others if not is_constant(one)]
    kept = each.all_hold(varying) if varying else slice(None)
    names = [(resolve(column, rows.sources) or (None, column.name))[1] for column in columns]
    frame = pd.DataFrame({n: each.value(c)[kept] for n, c in zip(names, columns, strict=True)})
    before = tracer.make("<same>", None, frame, rows.op)
    subset = {"subset": tracer.literal(names)}
    return tracer.check(
        tracer.make("dropna", columns[0], frame.dropna(), before, kwargs=subset), rows
    )


def _enclosed(condition: exp.Expr, conditions: Sequence[exp.Expr]) -> exp.Expr:
    return (
        exp.paren(condition) if isinstance(condition, exp.Or) and len(conditions) > 1 else condition
    )
