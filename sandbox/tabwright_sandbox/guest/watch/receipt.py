"""This module tells which operations are steps of the receipt, and keeps their rows."""

from typing import Any

import numpy as np
import pandas as pd

from .evidence.joins import sides
from .evidence.keys import grouping_keys
from .evidence.labels import label, row_key
from .record.derivation import Derivation
from .record.graph import FRAMES, GROUPED, Op, RowChange, is_mask
from .record.recorder import WATCHED_PASSES

MAX_STEPS = 60

KINDS = {
    **dict.fromkeys(["[]", "loc", "query", "sum", "mean"], "filter"),
    **dict.fromkeys(["dropna", "drop_duplicates", "drop"], "drop"),
    **dict.fromkeys(["merge", "join", "merge_asof"], "join"),
    **dict.fromkeys(["groupby", "resample", "value_counts", "pivot_table", "crosstab"], "group"),
    **dict.fromkeys(["head", "tail", "nlargest", "nsmallest", "sample"], "limit"),
    **dict.fromkeys(["explode", "melt"], "reshape"),
}


def _mask(op: Op) -> Any:
    if op.name in ("sum", "mean"):
        return op.source
    key = op.argument(0)
    return key[0] if isinstance(key, tuple) and key else key


def recognise(op: Op) -> RowChange | None:
    kind, source = KINDS.get(op.name), op.source
    if kind is None or not isinstance(source, FRAMES):
        return None
    if op.name in ("sum", "mean"):
        if not is_mask(source):
            return None
        matched = op.value if op.name == "sum" else op.value * source.count()
        return RowChange(op, kind, len(source), round(matched) if len(source) else 0)
    if isinstance(op.value, GROUPED):
        return RowChange(op, kind, len(source), op.value.ngroups)
    if not isinstance(op.value, FRAMES):
        return None
    if op.name in ("[]", "loc"):
        key = row_key(op)
        if not (is_mask(_mask(op)) or (key and key.name == "<function>")):
            return None
    if kind == "join" and op.name != "merge_asof" and not op.mentions():
        both = sides(op)
        op.words = frozenset(both[0].names if both else ())  # The keys that pandas chose.
    if op.name == "drop" and len(source) == len(op.value):
        return None
    return RowChange(op, kind, len(source), len(op.value))


def keep_rows(step: RowChange, room: float) -> int:
    """Hold what it takes to list a step's rows, if it fits in `room` cells; gives the cost."""
    op = step.op
    assert op.subject
    masked = step.kind == "filter" and is_mask(mask := _mask(op))
    held = [op.subject] if masked or step.kind == "group" else [op, *op.operands()]
    cost = step.rows_in // 8 * masked + sum(
        one.value.size for one in held if one.name != "<table>" and isinstance(one.value, FRAMES)
    )
    if cost > room:
        return 0
    source = op.source.copy(deep=False)
    if op.name in ("sum", "mean", "value_counts", "crosstab"):
        source = _frame_behind(op.subject, source)
    if masked:
        mask = mask.copy(deep=False) if isinstance(mask, pd.Series) else np.array(mask)
        step.rows = lambda: _split(source, mask)
    elif step.kind == "group":
        keeps_gaps = op.argument(None, "dropna") is False
        keys = [] if keeps_gaps else [key.copy(deep=False) for key, _ in grouping_keys(op)]
        step.rows = lambda: _grouped(source, keys)
    elif step.kind == "join":
        kept, both = op.value.copy(deep=False), op.name != "merge_asof" and sides(op)
        step.rows = lambda: (
            {"kept": kept} | ({"unmatched": source[both[0].unmatched(both[1])]} if both else {})
        )
    else:
        kept = op.value.copy(deep=False)
        step.rows = lambda: {"kept": kept} | _dropped(source, kept, step)
    return int(cost)


def _frame_behind(op: Op, mask: Any) -> Any:
    for earlier in op.chain():
        frame = earlier.reference() if earlier.reference else None
        if isinstance(frame, pd.DataFrame) and frame.index.equals(mask.index):
            return frame.copy(deep=False)
    return mask


def _split(source: Any, mask: Any) -> dict[str, Any]:
    if isinstance(mask, pd.Series):
        aligned = mask if mask.index.equals(source.index) else mask.reindex(source.index)
        mask = aligned.to_numpy(dtype=bool, na_value=False)
    return {"kept": source[mask], "dropped": source[~mask]}


def _grouped(source: Any, keys: list[Any]) -> dict[str, Any]:
    known = [key.notna().to_numpy() for key in keys if len(key) == len(source)]
    return _split(source, np.all(known, axis=0)) if known else {"kept": source}


def _dropped(source: Any, kept: Any, step: RowChange) -> dict[str, Any]:
    if step.kind == "reshape":
        return {}
    if source.index.is_unique and "ignore_index" not in step.op.kwargs:
        return {"dropped": source[~source.index.isin(kept.index)]}

    def numbered(frame: Any) -> Any:
        # The labels do not tell rows apart, so equal rows are matched off one by one.
        hashes = pd.util.hash_pandas_object(frame.astype(str), index=False).reset_index(drop=True)
        return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])

    return {"dropped": source[~numbered(source).isin(numbered(kept))]}


def in_derivation(derivation: Derivation) -> list[list[RowChange]]:
    """Give the steps of a result in order, each with the later passes of its loop."""
    passes: dict[object, list[RowChange]] = {}
    for op in derivation.ops:
        # A step that was too slow to count keeps its number, since a rerun may be quicker.
        if step := op.step or op.notes.get("uncounted"):
            passes.setdefault(op.site, []).append(step)
    return list(passes.values())[:MAX_STEPS]


def sampled_tables(derivation: Derivation) -> list[str]:
    """Give the tables of which the checks of a query saw only a sample."""
    return sorted({op.table for op in derivation.ops if op.table and "sample of" in op.notes})


def row_counts(derivation: Derivation) -> list[dict[str, Any]]:
    numbers: dict[RowChange | None, int] = {}
    lines = []
    for number, passes in enumerate(in_derivation(derivation), 1):
        if passes[0].op.step is None:
            continue
        # A view that two queries read is followed twice, but that is no loop.
        step, count = passes[0], len({id(one.op.notes.get("pass", one)) for one in passes})
        times = "many" if count >= WATCHED_PASSES else count
        lines.append(
            {
                "number": number,
                "line": step.op.line,
                "kind": step.kind,
                "label": label(step.op) + (f" (first of {times} passes)" if count > 1 else ""),
                "table": step.op.table,
                "rows_in": int(step.rows_in),
                "rows_out": int(step.rows_out),
                "estimated": step.is_estimate,
                "after": numbers.get(step.after),
            }
        )
        numbers.update(dict.fromkeys(passes, number))
    return lines
