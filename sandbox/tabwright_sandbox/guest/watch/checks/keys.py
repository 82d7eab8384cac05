"""The columns by which an operation groups or counts."""

from typing import Any

import pandas as pd

from ..graph import FRAMES, Op, listed
from .values import column_of, named

GROUPINGS = frozenset({"groupby", "value_counts", "pivot_table", "crosstab"})


def grouping_keys(op: Op) -> list[tuple[Any, str]]:
    """Each key's values, with its name for a message."""
    source = op.source
    if op.name == "groupby":
        parts = [op.operand(0, "by")]
    elif op.name == "pivot_table":
        parts = [op.operand(1, "index"), op.operand(2, "columns")]
    elif op.name == "crosstab":
        parts = [op.subject, op.operand(None, "index"), op.operand(0, "columns")]
    elif isinstance(source, pd.DataFrame):
        parts = [op.operand(0, "subset")]
        if parts[0] is None and op.subject and op.subject.selects:
            parts = [op.subject.operand(0)]
    elif isinstance(source, pd.api.typing.SeriesGroupBy):
        return [(source.obj, named(op.subject))]
    else:
        parts = [op.subject]
    found = []
    for part in filter(None, parts):
        keys = listed(part.value)
        if isinstance(source, FRAMES) and all(isinstance(key, str) for key in keys):
            names = [key for key in keys if key in getattr(source, "columns", ())]
            found += [(source[key], f"`{key if key in part.code else part.code}`") for key in names]
        elif (series := column_of(part.value)) is not None:
            found.append((series, named(part)))
    return [(series, name) for series, name in found if isinstance(series, pd.Series)]


def picks_labels(op: Op) -> bool:
    """Whether an operation takes chosen groups out of a grouped result."""
    by_label = op.name in ("[]", "loc", "get", "at", "get_group", "reindex", "query", "xs")
    return by_label and op.selects is None
