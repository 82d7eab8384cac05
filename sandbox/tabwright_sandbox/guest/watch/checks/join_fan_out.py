"""This check finds a join that repeats rows which are then added up or counted."""

import re
from typing import Any

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import COUNTS, STATISTICS
from ..evidence.joins import Side, sides
from ..evidence.keys import aggregates
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import FRAMES, Op

OPERATIONS = frozenset({"merge", "join"})
_SUMS = STATISTICS - {"min", "max", "nanmin", "nanmax"}
_UNDOING = frozenset({"drop_duplicates", "duplicated", "nunique", "unique", "first", "set", "isin"})


_PER_UNIT = (
    r"price|cost|fee|rate|weight|kg|unit|each|per|fare|tax|value|point|hour|价|费|重|率|成本"
)


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    both = sides(op) if isinstance(op.value, FRAMES) and "validate" not in op.kwargs else None
    if both is None or both[0].op.table == both[1].op.table == _same_rows(*both[:2]):
        return None
    left, right, _ = both
    if right.unique:
        return None if left.unique else _lookup_summed(op, left, right)
    repeated = right.index[right.index.duplicated()].unique()
    hit = left.index[left.index.isin(repeated)]
    if not len(hit):
        return None
    # With a lookup table on the left, each row on the right still appears once.
    many_to_many = not hit.is_unique
    tables, rows_in, rows_out = (left.op.table, right.op.table), left.rows, len(op.value)
    own = left.columns - set(left.names)
    others = right.columns - left.columns
    if many_to_many:
        own, others = own | right.columns - set(right.names), set()
    keys = [f"`{name}`" for name in right.names if name in context.source]

    def undoes(later: Op) -> bool:
        # A filter on the repeated side may be what picks one row for each key.
        narrowed = later.step and later.step.kind == "filter" and (later.rows or 0) <= rows_in
        picks_one = narrowed and any(o.column in right_only for k in later.args for o in _parts(k))
        in_query = narrowed and any(str(c) in str(later.argument(0)) for c in right_only)
        mixed = later.name in ("mul", "div") and any(o.column in others for o in later.operands())
        return bool(later.name in _UNDOING or picks_one or in_query or mixed)

    right_only = right.columns - left.columns

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        for later in derivation.after(op, undoes):
            uses = aggregates(later) or {column: {later.name} for column in _measured(later)}
            adds = any(how & _SUMS and (many_to_many or c in own) for c, how in uses.items())
            counts = any(how & COUNTS for how in uses.values()) and (
                many_to_many or _asks_how_many(derivation, tables[0])
            )
            if adds or counts:
                facts = {"table": tables[0], "other": tables[1], "keys": keys, "at": later.line}
                return warn("join_fan_out", op.line, rows=rows_in, n=rows_out, **facts)
        return None

    return suspicion


def _lookup_summed(op: Op, left: Side, right: Side) -> Suspicion:
    """A budget or a capacity, looked up for many rows, is not theirs to add up. A price is."""
    looked_up = {
        c for c in right.columns - left.columns if not re.search(_PER_UNIT, str(c).lower())
    }
    facts = {"case": "lookup", "table": right.op.table, "rows": right.rows, "n": len(op.value)}

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        for later in derivation.after(op, lambda o: o.name in _UNDOING or o.name in ("mul", "div")):
            summed = later.name == "sum" and later.column in looked_up
            if summed and later.subject and later.subject.raw and not later.step:
                return warn("join_fan_out", op.line, at=later.line, **facts)
        return None

    return suspicion


def _same_rows(left: Side, right: Side) -> str | None:
    return left.op.table if left.rows == right.rows and left.columns == right.columns else ""


def _parts(op: Op, depth: int = 4) -> list[Op]:
    return [op, *(p for one in op.operands() if depth for p in _parts(one, depth - 1))]


def _measured(op: Op) -> list[Any]:
    return [op.column] if op.column else list((op.subject and op.subject.selects) or [None])


def _asks_how_many(derivation: Derivation, table: str | None) -> bool:
    thing = re.escape(str(table).removesuffix("s"))
    return derivation.asks(
        rf"(how many|number of|count of) (\w+ )?{thing}|多少.?{thing}|{thing}的?数"
    )
