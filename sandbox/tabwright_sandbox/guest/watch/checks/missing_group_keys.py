"""This check finds a grouping that silently leaves out the rows whose key is missing."""

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import GAP_TESTS, sample
from ..evidence.keys import GROUPINGS, grouping_keys, picks_labels
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import Op

OPERATIONS = GROUPINGS
_WINNERS = frozenset({"idxmax", "idxmin", "argmax", "nlargest", "nsmallest", "head", "max", "min"})
_NOT_A_BREAKDOWN = _WINNERS | {"transform", "iloc", "len", "ngroups", "shift", "rank", "map"}
_EXCLUDES_GAPS = (
    r"(exclud|ignor|without|drop|omit|remov|skip|leav)[^.?]*(missing|null|nan|blank|unknown|no )"
    r"|\bknown|\brecorded|non-?(null|missing|empty)|(that|which|who) ha(ve|s|d) an? "
    r"|已知|非空|(不含|忽略|排除|不包括|去掉|剔除).*(缺失|空|未)"
)


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    if op.argument(None, "dropna") is not None and op.name != "pivot_table":
        return None
    if op.argument(None, "dropna") is False:
        return None
    for series, name in grouping_keys(op):
        if sample(series.array).isna().any() and (missing := int(series.isna().sum())):
            return _suspicion(op, name, series.name, missing, len(series))
    return None


def _suspicion(op: Op, name: str, column: object, missing: int, total: int) -> Suspicion:
    shares = bool(op.argument(None, "normalize"))

    def narrows(later: Op) -> bool:
        return later.name in _NOT_A_BREAKDOWN or (picks_labels(later) and not shares)

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        counted_apart = any(
            one.name in GAP_TESTS and one.column == column for one in derivation.ops
        )
        explained = derivation.found & {"unmapped_values", "coerced_to_missing", "join_drops_rows"}
        if counted_apart or explained or derivation.asks(_EXCLUDES_GAPS):
            return None
        if not derivation.reaches_result(op, narrows):
            return None
        return warn("missing_group_keys", op.line, n=missing, rows=total, column=name)

    return suspicion
