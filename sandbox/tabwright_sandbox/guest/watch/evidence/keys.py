"""This module defines the columns by which an operation groups or counts."""

from typing import Any

import pandas as pd

from ..record.graph import FRAMES, Op, listed, strings_in
from .columns import column_of, named

GROUPINGS = frozenset({"groupby", "value_counts", "pivot_table", "crosstab"})


def grouping_keys(op: Op) -> list[tuple[Any, str]]:
    """Give each key's values, with its name for a message."""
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
    """Tell whether an operation takes chosen groups out of a grouped result."""
    by_label = op.name in ("[]", "loc", "get", "at", "get_group", "reindex", "query", "xs")
    return by_label and op.selects is None


def aggregates(op: Op) -> dict[Any, set[str]] | None:
    """For `agg` and `pivot_table`, give the functions by column, where the call spells them out."""
    spec, found = op.argument(0), dict[Any, set[str]]()
    if op.name == "pivot_table":
        spec = op.argument(3, "aggfunc", "mean")
        if not isinstance(spec, dict):
            spec = dict.fromkeys(listed(op.argument(0, "values")), spec)
    elif op.name not in ("agg", "aggregate"):
        return None
    pairs = list(spec.items()) if isinstance(spec, dict) else []
    if op.subject and not op.subject.has_columns:
        pairs = [(op.subject.column, one.value) for one in op.operands()[1:]]
    elif op.name != "pivot_table":
        named_ones = [list(strings_in(one.value)) for one in op.kwargs.values()]
        pairs += [(one[0], one[1:]) for one in named_ones if one]
    for column, functions in pairs:
        found.setdefault(column, set()).update(strings_in(functions))
    return {column: names or {"agg"} for column, names in found.items()} or None
