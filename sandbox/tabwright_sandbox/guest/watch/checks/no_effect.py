"""This check finds a statement that was meant to change the data and changed nothing."""

from typing import Any, cast

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import EXAMINED_WHOLE
from ..record.context import CheckContext
from ..record.derivation import EVERY, Derivation
from ..record.graph import FRAMES, ROW_CHOICES, Op

_CHANGES = frozenset(
    {
        *("dropna", "fillna", "drop", "drop_duplicates", "replace", "rename", "astype", "assign"),
        *("sort_values", "sort_index", "set_index", "query", "clip", "round", "map", "apply"),
        *("where", "mask", "ffill", "bfill", "interpolate", "merge", "abs", "[]", "loc"),
        *("to_numeric", "to_datetime", "str.strip", "str.lower", "str.upper", "str.title"),
        *("str.replace", "str.casefold", "str.capitalize", "mul", "div", "add", "sub", "eq"),
    }
)
OPERATIONS = _CHANGES
_REORDERINGS = frozenset({"sort_values", "sort_index"})
_POSITIONAL = frozenset({"head", "tail", "iloc", "first", "last", "index", "drop_duplicates"})


def inspect(op: Op, context: CheckContext) -> None:
    dropped = op.site and op.site.statement
    if dropped and isinstance(op.value, FRAMES) and isinstance(op.source, FRAMES):
        small = op.source.size <= EXAMINED_WHOLE
        op.notes["same"] = small and op.source.equals(cast(Any, op.value))


def _why(op: Op, derivation: Derivation) -> dict[str, Any] | None:
    if op.notes.get("temporary"):
        return {"case": "copy"}
    if op.notes.get("changes rows") and op.site and op.site.statement:
        return {"case": "discards", "code": op.code}
    if op.name == "<store>":
        rows = op.subject and any(one.name == "iterrows" for one in op.subject.chain())
        on_row = rows and op.subject and op.subject.name in ("<element>", "<store>", "<same>")
        return {"case": "row"} if on_row else None
    if op.notes.get("in place") or op.name not in _CHANGES or op.rows is None:
        return None
    if op.name in ("[]", "loc") and not op.step:
        return None
    if op.site and op.site.statement:
        return {"case": "compares" if op.name == "eq" else "discards", "code": op.code}
    if op.step and op.step.rows_out < op.step.rows_in and op.site and _never_read(op, derivation):
        kept = {"n": op.step.rows_out, "rows": op.step.rows_in}
        return {"case": "unused", "variable": op.site.binds[0], **kept}
    return None


def _never_read(op: Op, derivation: Derivation) -> bool:
    names = op.site.binds if op.site else ()
    return len(names) == 1 and derivation.has_value and names[0] not in derivation.variables_read


def _still_used(op: Op, derivation: Derivation) -> bool:
    """Tell whether the result goes on to use what the statement failed to change."""
    base = next((one for one in op.chain() if one is not op and one in derivation.needs), None)
    if base is None:
        return False
    later = [one for one in derivation.after(base) if one.order > op.order]
    repeated = op.name not in ("[]", "loc", "<store>") and any(o.name == op.name for o in later)
    if op.step and op.step.kind == "filter":
        repeated = any(one.step and one.step.kind == "filter" for one in later)
    column = op.column or (op.argument(0) if op.name == "<store>" else None)
    if isinstance(column, str) and base.has_columns:
        repeated |= any(one.name == "<store>" and one.argument(0) == column for one in later)
        if not derivation.needs[base] & {column, EVERY}:
            return False
    if op.name in _REORDERINGS and not any(one.name in _POSITIONAL for one in later):
        return derivation.reaches_result(base, lambda one: one.name not in ROW_CHOICES)
    return not repeated and (bool(later) or base in derivation.roots)


def review(derivation: Derivation) -> AnswerWarning | None:
    for op in derivation.statements:
        used = op in derivation.needs and (derivation.has_value or op is derivation.statements[-1])
        if used or op.table is None or op.notes.get("same"):
            continue
        if (why := _why(op, derivation)) and _still_used(op, derivation):
            return warn("no_effect", op.line, **why)
    return None
