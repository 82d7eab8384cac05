"""A join that repeats rows which are then added up or counted."""

from ..context import Context
from ..graph import FRAMES, Op
from ..joins import Side, sides
from ..story import Finding, Story, Verdict
from .values import STATISTICS, rows, spoken_of

OPERATIONS = frozenset({"merge", "join"})
_COUNTS = frozenset({"len", "shape", "size", "count", "value_counts", "crosstab"})
_SUMS = STATISTICS - {"min", "max", "nanmin", "nanmax"}
_UNDOING = frozenset({"drop_duplicates", "duplicated", "nunique", "unique", "first", "set", "isin"})


def inspect(op: Op, context: Context) -> Verdict | None:
    both = sides(op) if isinstance(op.value, FRAMES) and "validate" not in op.kwargs else None
    if both is None or both[0].op.table == both[1].op.table == _same_rows(*both[:2]):
        return None
    left, right, _ = both
    if right.unique:
        return None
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
            measured = {later.column} if later.column else later.mentions()
            if later.name in ("agg", "aggregate") and not later.mentions() & (_SUMS | _COUNTS):
                continue
            adds = later.name in _SUMS and (many_to_many or measured & own)
            counts = later.name in _COUNTS and (many_to_many or _counts_left(story, *tables))
            if adds or counts:
                text = (
                    f"joins {rows(rows_in)} of {tables[0]} into {rows_out:,} because {keys} repeats "
                    f"in {tables[1] or 'the other table'}, so line {later.line} counts some rows "
                    "more than once"
                )
                return Finding("join_fan_out", op.line, text)
        return None

    return verdict


def _same_rows(left: Side, right: Side) -> str | None:
    """The table, if it is being paired with itself on purpose."""
    return left.op.table if left.rows == right.rows and left.columns == right.columns else ""


def _parts(op: Op, depth: int = 4) -> list[Op]:
    return [op, *(p for one in op.operands() if depth for p in _parts(one, depth - 1))]


def _counts_left(story: Story, left: str | None, right: str | None) -> bool:
    return spoken_of(left, story.question) and not spoken_of(right, story.question)
