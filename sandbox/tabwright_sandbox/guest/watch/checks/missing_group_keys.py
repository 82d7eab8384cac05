"""A grouping that silently leaves out the rows whose key is missing."""

from ..context import Context
from ..graph import Op
from ..story import Finding, Story, Verdict
from .keys import GROUPINGS, grouping_keys, picks_labels
from .values import GAP_TESTS, rows, sample

OPERATIONS = GROUPINGS
_WINNERS = frozenset({"idxmax", "idxmin", "argmax", "nlargest", "nsmallest", "head", "max", "min"})
_NOT_A_BREAKDOWN = _WINNERS | {"transform", "iloc", "len", "ngroups", "shift", "rank", "map"}
_EXCLUDES_GAPS = (
    r"(exclud|ignor|without|drop|omit|remov|skip|leav)[^.?]*(missing|null|nan|blank|unknown|no )"
    r"|\bknown|\brecorded|non-?(null|missing|empty)|(that|which|who) ha(ve|s|d) an? "
    r"|已知|非空|(不含|忽略|排除|不包括|去掉|剔除).*(缺失|空|未)"
)


def inspect(op: Op, context: Context) -> Verdict | None:
    if op.argument(None, "dropna") is not None and op.name != "pivot_table":
        return None
    if op.argument(None, "dropna") is False:
        return None
    for series, name in grouping_keys(op):
        if sample(series.array).isna().any() and (missing := int(series.isna().sum())):
            return _verdict(op, name, series.name, missing, len(series))
    return None


def _verdict(op: Op, name: str, column: object, missing: int, total: int) -> Verdict:
    shares = bool(op.argument(None, "normalize"))

    def narrows(later: Op) -> bool:
        return later.name in _NOT_A_BREAKDOWN or (picks_labels(later) and not shares)

    def verdict(story: Story) -> Finding | None:
        counted_apart = any(one.name in GAP_TESTS and one.column == column for one in story.ops)
        explained = story.found & {"unmapped_values", "coerced_to_missing", "join_drops_rows"}
        if counted_apart or explained or story.asks(_EXCLUDES_GAPS):
            return None
        if not story.reaches_result(op, narrows):
            return None
        text = f"leaves out {missing:,} of {rows(total)} from its groups because {name} is missing"
        return Finding("missing_group_keys", op.line, text)

    return verdict
