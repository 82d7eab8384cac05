"""A join that repeats rows which are then added up or counted."""

import re
from typing import Any

from ..context import Context
from ..graph import FRAMES, Op
from ..joins import Side, sides
from ..story import Finding, Story, Verdict
from .keys import aggregates
from .values import STATISTICS, rows

OPERATIONS = frozenset({"merge", "join"})
_COUNTS = frozenset({"len", "shape", "size", "count", "value_counts", "crosstab"})
_SUMS = STATISTICS - {"min", "max", "nanmin", "nanmax"}
_UNDOING = frozenset({"drop_duplicates", "duplicated", "nunique", "unique", "first", "set", "isin"})


_PER_UNIT = (
    r"price|cost|fee|rate|weight|kg|unit|each|per|fare|tax|value|point|hour|价|费|重|率|成本"
)


def inspect(op: Op, context: Context) -> Verdict | None:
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
    keys = ", ".join(f"`{name}`" for name in right.names if name in context.source) or "its key"

    def undoes(later: Op) -> bool:
        # A filter on the repeated side may be what picks one row for each key.
        narrowed = later.step and later.step.kind == "filter" and (later.rows or 0) <= rows_in
        picks_one = narrowed and any(o.column in right_only for k in later.args for o in _parts(k))
        in_query = narrowed and any(str(c) in str(later.argument(0)) for c in right_only)
        mixed = later.name in ("mul", "div") and any(o.column in others for o in later.operands())
        return bool(later.name in _UNDOING or picks_one or in_query or mixed)

    right_only = right.columns - left.columns

    def verdict(story: Story) -> Finding | None:
        for later in story.after(op, undoes):
            uses = aggregates(later) or {column: {later.name} for column in _measured(later)}
            adds = any(how & _SUMS and (many_to_many or c in own) for c, how in uses.items())
            counts = any(how & _COUNTS for how in uses.values()) and (
                many_to_many or _asks_how_many(story, tables[0])
            )
            if adds or counts:
                text = (
                    f"joins {rows(rows_in)} of {tables[0]} into {rows_out:,} because {keys} "
                    f"repeats in {tables[1] or 'the other table'}, so line {later.line} counts "
                    "some rows more than once"
                )
                return Finding("join_fan_out", op.line, text)
        return None

    return verdict


def _lookup_summed(op: Op, left: Side, right: Side) -> Verdict:
    """A budget or a capacity, looked up for many rows, is not theirs to add up. A price is."""
    looked_up = {
        c for c in right.columns - left.columns if not re.search(_PER_UNIT, str(c).lower())
    }
    text = f"repeats the {rows(right.rows)} of {right.op.table} over {len(op.value):,} joined rows"

    def verdict(story: Story) -> Finding | None:
        for later in story.after(op, lambda o: o.name in _UNDOING or o.name in ("mul", "div")):
            summed = later.name == "sum" and later.column in looked_up
            if summed and later.subject and later.subject.raw and not later.step:
                twice = f"so line {later.line} adds some of them more than once"
                return Finding("join_fan_out", op.line, f"{text}, {twice}")
        return None

    return verdict


def _same_rows(left: Side, right: Side) -> str | None:
    """The table, if it is being paired with itself on purpose."""
    return left.op.table if left.rows == right.rows and left.columns == right.columns else ""


def _parts(op: Op, depth: int = 4) -> list[Op]:
    return [op, *(p for one in op.operands() if depth for p in _parts(one, depth - 1))]


def _measured(op: Op) -> list[Any]:
    return [op.column] if op.column else list((op.subject and op.subject.selects) or [None])


def _asks_how_many(story: Story, table: str | None) -> bool:
    thing = re.escape(str(table).removesuffix("s"))
    return story.asks(rf"(how many|number of|count of) (\w+ )?{thing}|多少.?{thing}|{thing}的?数")
