"""This check finds a join that loses rows which have no partner."""

from typing import Any

import pandas as pd

from tabwright_common.spelling import spelling_key
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import GAP_FILLS, GAP_TESTS, STATISTICS, quoted, texts
from ..evidence.joins import Side, sides
from ..record.context import CheckContext
from ..record.derivation import EVERY, Derivation, Suspicion
from ..record.graph import Op

OPERATIONS = frozenset({"merge", "join"})
_ASKS_FOR_MATCHES = (
    r"\bmatch|in both|\bknown\b|registered|(listed|appear|found|present|exist)\w* in|on file"
    r"|at least one|匹配|同时|已登记|已知|都有"
)


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    both = sides(op) if isinstance(op.value, pd.DataFrame) else None
    if both is None or both[2] == "outer" or op.argument(None, "indicator"):
        return None
    left, right, how = both
    if how != "right" and len(op.value) == left.rows and right.unique:
        if how == "inner":
            return None
        added = [name for name in right.columns - left.columns if name in op.value.columns]
        if not added or not op.value[added[0]].hasnans:
            return None
    for side, other, stays in ((left, right, how == "left"), (right, left, how == "right")):
        if _holds_the_facts(side, other, side is left) and not _is_a_choice(other):
            lost = side.lost(other)
            if lost.any():
                return _suspicion(op, side, other, lost, stays)
    return None


def _is_grouped(side: Side) -> bool:
    return "group" in _step_kinds(side)


def _step_kinds(side: Side) -> set[str]:
    found, step = set(), side.op.last_step
    while step:
        if step.op.name != "drop_duplicates" and step.rows_out < step.rows_in:
            found.add(step.kind)
        step = step.after
    return found


def _holds_the_facts(side: Side, other: Side, is_left: bool) -> bool:
    """Rows of a lookup table that nothing refers to are no loss."""
    if side.op.table is None:
        return False
    if side.unique != other.unique:
        return other.unique
    if _is_grouped(side) != _is_grouped(other):
        return _is_grouped(side)
    return is_left


def _is_a_choice(other: Side) -> bool:
    """Joining to a filtered table, or to a typed-in list of keys, is a way to filter."""
    only_keys = other.op.table is None and other.columns <= set(other.names)
    return only_keys or bool(_step_kinds(other) & {"filter", "limit"})


def _suspicion(op: Op, side: Side, other: Side, lost: Any, stays: bool) -> Suspicion:
    keys = side.index[lost].unique()[:200].tolist()
    near = isinstance(keys[0], str) and set(map(spelling_key, keys)) & set(
        map(spelling_key, texts(other.index))
    )
    count, total, partner = int(lost.sum()), side.rows, other.op.table
    theirs, table = other.columns - side.columns, side.op.table

    ours, side_is_right = {EVERY, *side.columns - other.columns}, side.op is not op.subject

    def settles(later: Op) -> bool:
        tests = later.notes.get("compared", ())
        chosen = any(column in theirs and operator != "ne" for column, operator, _ in tests)
        return later.name in GAP_TESTS or (stays and later.name in GAP_FILLS) or chosen

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        later = derivation.after(op)
        if not near and (derivation.asks(_ASKS_FOR_MATCHES) or any(map(settles, later))):
            return None
        only_a_test = derivation.needs[op].isdisjoint(ours) and derivation.followed_by(
            op, {"drop_duplicates"}
        )
        if only_a_test and side_is_right:
            return None
        if stays:
            used = [one for one in later if one.column in theirs and one.name in ("mul", "div")]
            used += [one for one in later if one.name == "mul" and one.args[0].column in theirs]
            used += [one for one in later if one.name == "sum" and one.column in theirs]
            if not any(
                one.name == "sum" or derivation.followed_by(one, STATISTICS) for one in used
            ):
                return None
        facts = {"table": table, "other": partner, "stays": stays, "near": bool(near)}
        cells = {"found": quoted(keys)}
        return warn("join_drops_rows", op.line, n=count, rows=total, cells=cells, **facts)

    return suspicion
