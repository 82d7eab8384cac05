"""A statement that was meant to change the data and changed nothing."""

from typing import Any, cast

from ..context import Context
from ..graph import FRAMES, ROW_CHOICES, Op
from ..story import EVERY, Finding, Story
from .values import EXAMINED_WHOLE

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


def inspect(op: Op, context: Context) -> None:
    dropped = op.site and op.site.statement
    if dropped and isinstance(op.value, FRAMES) and isinstance(op.source, FRAMES):
        small = op.source.size <= EXAMINED_WHOLE
        op.notes["same"] = small and op.source.equals(cast(Any, op.value))


def _why(op: Op, story: Story) -> str:
    if op.notes.get("temporary"):
        return "changes a temporary copy, so the table stays as it was"
    if op.name == "<store>":
        rows = op.subject and any(one.name == "iterrows" for one in op.subject.chain())
        on_row = rows and op.subject and op.subject.name in ("<element>", "<store>", "<same>")
        return "changes a copy of a row, so the table stays as it was" if on_row else ""
    if op.notes.get("in place") or op.name not in _CHANGES or op.rows is None:
        return ""
    if op.name in ("[]", "loc") and not op.step:
        return ""
    if op.site and op.site.statement and op.name == "eq":
        return f"compares in `{op.code}` and assigns nothing, so the table stays as it was"
    if op.site and op.site.statement:
        return f"throws away the result of `{op.code}`, so the table stays as it was"
    if op.step and op.step.rows_out < op.step.rows_in and op.site and _never_read(op, story):
        return (
            f"keeps {op.step.rows_out:,} of {op.step.rows_in:,} rows in `{op.site.binds[0]}`, "
            "which is never used, so the result covers all the rows"
        )
    return ""


def _never_read(op: Op, story: Story) -> bool:
    names = op.site.binds if op.site else ()
    return len(names) == 1 and story.has_value and names[0] not in story.variables_read


def _still_used(op: Op, story: Story) -> bool:
    """Whether the result goes on to use what the statement failed to change."""
    base = next((one for one in op.chain() if one is not op and one in story.needs), None)
    if base is None:
        return False
    later = [one for one in story.after(base) if one.order > op.order]
    repeated = op.name not in ("[]", "loc", "<store>") and any(o.name == op.name for o in later)
    if op.step and op.step.kind == "filter":
        repeated = any(one.step and one.step.kind == "filter" for one in later)
    column = op.column or (op.argument(0) if op.name == "<store>" else None)
    if isinstance(column, str) and base.has_columns:
        repeated |= any(one.name == "<store>" and one.argument(0) == column for one in later)
        if not story.needs[base] & {column, EVERY}:
            return False
    if op.name in _REORDERINGS and not any(one.name in _POSITIONAL for one in later):
        return story.reaches_result(base, lambda one: one.name not in ROW_CHOICES)
    return not repeated and (bool(later) or base in story.roots)


def review(story: Story) -> Finding | None:
    for op in story.statements:
        used = op in story.needs and (story.has_value or op is story.statements[-1])
        if used or op.table is None or op.notes.get("same"):
            continue
        if (why := _why(op, story)) and _still_used(op, story):
            return Finding("no_effect", op.line, why)
    return None
