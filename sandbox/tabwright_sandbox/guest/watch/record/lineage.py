"""This module tells each new operation which table and column its value comes from."""

import ast
from typing import Any

import pandas as pd
from pandas.api.typing import DataFrameGroupBy, Resampler

from .graph import ALIASES, ARRAYS, ROW_CHOICES, SCALARS, Op

_ROW_SOURCES = ALIASES | {"iterrows", "itertuples", "loc", "iloc", "to_dict"}


def inherit(op: Op, value: Any) -> None:
    op.value, op.identity = value, id(value)
    if isinstance(value, ARRAYS) and value.ndim:
        op.rows = len(value)
    op.has_columns = isinstance(value, pd.DataFrame | DataFrameGroupBy | Resampler)
    parent = next((one for one in (*op.operands(), *op.influences) if one.table), None)
    if parent is None:
        return
    op.table, op.last_step, op.changed = parent.table, parent.last_step, parent.changed
    op.raw = parent.raw and parent is op.subject and op.name in ROW_CHOICES
    if op.name == "concat":
        tables = list(dict.fromkeys(part.table for part in stacked_by(op) if part.table))
        op.table = (
            " + ".join(tables if len(tables) < 5 else [tables[0], "…", tables[-1]]) or op.table
        )
        op.last_step = None
    if not parent.has_columns:
        op.column = parent.column
    elif parent is op.subject:
        _from_frame(op, parent)


def is_container(op: Op) -> bool:
    return not op.has_columns and op.rows is None and op.column is None


def stacked_by(concat: Op) -> list[Op]:
    """Give the frames and columns that are in the lists which `concat` was given."""
    seen, pending, found = {concat}, [concat], list[Op]()
    for op in pending:
        for part in (*op.operands(), *op.influences):
            if part not in seen:
                seen.add(part)
                (pending if is_container(part) else found).append(part)
    return found


def _from_frame(op: Op, frame: Op) -> None:
    op.selects = _selection(op, frame.value)
    if op.selects is not None:
        if len(op.selects) == 1 and not op.has_columns:
            op.column = str(op.selects[0])
            op.raw = frame.raw and op.selects[0] not in frame.changed
    elif op.name in ("<store>", "assign"):
        written = written_columns(op)
        op.raw, op.changed = frame.raw and bool(written), frame.changed | set(written)
    elif op.name in ("merge", "join"):
        op.raw = frame.raw
    elif op.name in _ROW_SOURCES and not isinstance(op.value, SCALARS):
        op.has_columns = op.name in ALIASES or op.name not in ("loc", "iloc") or _is_row(op)


def _is_row(op: Op) -> bool:
    return op.has_columns or not isinstance(op.argument(0), tuple)


def written_columns(op: Op) -> list[Any]:
    if op.name == "assign":
        return list(op.kwargs)
    key = op.argument(0)
    return list(_labels(key[-1] if isinstance(key, tuple) else key) or ())


def _selection(op: Op, frame: Any) -> tuple[Any, ...] | None:
    if op.site and op.site.kind == "attribute":
        frame = getattr(frame, "obj", frame) if isinstance(frame, DataFrameGroupBy) else frame
        names = frame.index if isinstance(frame, pd.Series) else getattr(frame, "_fields", ())
        names = frame.columns if isinstance(frame, pd.DataFrame) else names
        return (op.name,) if op.name in names and not hasattr(pd.DataFrame, op.name) else None
    key = op.argument(0)
    if op.name == "iloc" and isinstance(key, tuple) and isinstance(frame, pd.DataFrame):
        return _labels(frame.columns[key[-1]]) if isinstance(key[-1], int | list) else None
    if op.name in ("[]", "get"):
        return _labels(key)
    if op.name in ("loc", "at") and op.args and len(op.args[0].args) == 2:
        pair = op.args[0]
        is_range = pair.site is not None and isinstance(pair.site.node, ast.Slice)
        return None if is_range else _labels(pair.args[1].value)
    if op.name in ("loc", "at") and isinstance(key, tuple) and len(key) == 2:
        return _labels(key[1])
    return None


def _labels(key: Any) -> tuple[str, ...] | None:
    if isinstance(key, str):
        return (key,)
    if isinstance(key, list | pd.Index) and len(key) and all(isinstance(k, str) for k in key):
        return tuple(key)
    return None
