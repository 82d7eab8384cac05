"""This module follows DISTINCT, ORDER BY and LIMIT, over the columns of a select list."""

from dataclasses import replace

import pandas as pd
from sqlglot import exp

from .. import leaders
from ..evidence.ties import labels_at_ends
from ..record.graph import Op, one_line
from .probe import quote
from .query import NotFollowed, sql
from .rows import Rows, Tracer, blank

_TIE_DEPTH, _FEW_ROWS = 60, 1_000


def order_by(keys: dict[str, exp.Expr]) -> str:
    """Give the clause for columns by name, each with the part that has its direction."""
    parts = [exp.Ordered(**{**key.args, "this": None}) for key in keys.values()]
    listed = ", ".join(quote(name) + sql(part) for name, part in zip(keys, parts, strict=True))
    return listed and f"ORDER BY {listed}"


def distinct(
    tracer: Tracer, rows: Rows, node: exp.Expr, names: list[str], shown: str, ordering: str
) -> Rows:
    written = [name for name in names if name in shown]
    known = dict(zip(written, tracer.values(rows, list(map(quote, written))), strict=True))
    subject = tracer.make("<same>", None, pd.DataFrame(known), rows.op)
    keys, label = tracer.literal(names, None, shown), one_line(f"distinct {shown}".strip())
    op = tracer.make("drop_duplicates", node, blank(0, rows.columns), subject, keys, text=label)
    tracer.check(op, rows)
    listed = ", ".join(map(quote, names))
    after = tracer.exactly(rows).nested(f"DISTINCT ON ({listed}) *", then=ordering)
    after = tracer.counted(after, rows)
    repeats = f"{rows.full} QUALIFY row_number() OVER (PARTITION BY {listed} {ordering}) > 1"
    return tracer.step(op, "drop", rows, after, dropped=repeats)


def in_order(
    tracer: Tracer, rows: Rows, keys: dict[str, exp.Expr], select: exp.Select, outputs: list[str]
) -> Rows:
    limit, seen, ordering = select.args.get("limit"), rows, order_by(keys)
    if limit:
        seen = tracer.exactly(rows)
        ordering += f" LIMIT {_number(tracer, limit) + _TIE_DEPTH}"
    # Where the rows are few, their other columns come too, to name the runner-up.
    is_short = min(seen.seen, _number(tracer, limit) if limit else seen.seen) <= _FEW_ROWS
    names = list(dict.fromkeys([*keys, *outputs * is_short]))
    values = tracer.values(seen.nested(then=ordering), list(map(quote, names)))
    found = pd.DataFrame(dict(zip(names, values, strict=True)))
    frame = found[list(keys)]
    op = sorting(tracer, rows.op, frame, next(iter(keys.values())))
    if seen.sample is not None:
        tracer.check(op, seen)
    if not seen.is_whole or select.args.get("offset"):
        op.notes.pop("ranking", None)
    elif is_short:
        first = found.head(leaders.DEPTH)
        leaders.keep(op, first[outputs].set_axis([None] * len(first)), first[names[0]])
    if (
        limit
        and "ranking" in op.notes
        and frame.duplicated().iloc[_number(tracer, limit) :][:1].any()
    ):
        # These tell who is tied at the cut, and whether the choice among them shows.
        columns = tracer.values(seen.nested(then=ordering), list(map(quote, outputs)))
        shown = pd.DataFrame(dict(zip(outputs, columns, strict=True)))
        op.notes["outputs"] = list(map(repr, shown.to_numpy(object).tolist()))
        op.notes["labels"] = labels_at_ends(
            shown.drop(columns=list(keys), errors="ignore"), len(shown)
        )
    return replace(rows, op=op)


def sorting(tracer: Tracer, rows: Op, keys: pd.DataFrame, node: exp.Expr | None) -> Op:
    """Give the op of a sort, from its keys in their final order."""
    subject = tracer.make("<same>", None, keys, rows)
    return tracer.make("sort_values", node, keys, subject, tracer.literal(list(keys.columns)))


def limited(tracer: Tracer, rows: Rows, select: exp.Select, ordering: str) -> Rows:
    limit, offset = select.args.get("limit"), select.args.get("offset")
    most = _number(tracer, limit) if limit else None
    skipped = _number(tracer, offset) if offset else 0
    count = rows.count and max(rows.count - skipped, 0)
    if count is not None and most is not None:
        count = min(count, most)
    seen, clause = tracer.exactly(rows), "" if most is None else f"LIMIT {most}"
    after = seen.nested(then=f"{ordering} {clause} OFFSET {skipped}")
    after = replace(
        after, count=count, seen=count or 0, is_estimate=rows.is_estimate and count != most
    )
    label = " ".join(tracer.shown(part).strip().lower() for part in (limit, offset) if part)
    size = tracer.literal(count if most is None else most)
    op = tracer.make("head", limit or offset, blank(0, rows.columns), rows.op, size, text=label)
    if ordering:
        tracer.check(op, seen)
    if most == 1:
        op.notes.pop("ranking", None)  # Taking its one row is no second choice.
    return tracer.step(op, "limit", rows, after, dropped=rows.without(after))


def _number(tracer: Tracer, clause: exp.Expr) -> int:
    options = clause.args.get("limit_options")
    if options and (options.args.get("percent") or options.args.get("with_ties")):
        raise NotFollowed
    number = clause.expression or clause.args.get("count") or exp.Literal.number(1)
    return int(number.name if number.is_int else tracer.probe.row(f"SELECT {sql(number)}")[0])
