"""These functions look at the result, and at the code that led to it as a whole."""

import re
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..record.derivation import Derivation
from ..record.graph import ARRAYS, listed

_MOST_ITEMS = 1_000


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool | np.timedelta64)


def plain_items(value: Any) -> list[Any] | None:
    """Give the first items of a scalar, a list or one column. None stands for anything richer."""
    if isinstance(value, pd.DataFrame):
        return plain_items(value.iloc[:, 0]) if value.shape[1] == 1 else None
    if isinstance(value, pd.Series) and (value.index.name or value.index.dtype.kind != "i"):
        return None
    if isinstance(value, ARRAYS):
        rows: Any = getattr(value, "iloc", value)
        return plain_items(rows[:_MOST_ITEMS].tolist()) if value.ndim == 1 else None
    items = listed(value)[:_MOST_ITEMS]
    # DuckDB's rows are tuples.
    items = [item[0] if isinstance(item, tuple) and len(item) == 1 else item for item in items]
    return items if all(map(pd.api.types.is_scalar, items)) else None


def used_columns(derivation: Derivation) -> Iterator[tuple[str, pd.Series]]:
    """Give the first rows of the loaded columns that the result depends on, or of the first 30."""
    for table, names in derivation.columns().items():
        for name in names[:30]:
            if isinstance(column := derivation.tables[table].get(name), pd.Series):
                yield name, column.iloc[:5_000]


def names_used(derivation: Derivation) -> set[str]:
    """Give the functions and attributes behind the result, also those named in text."""
    found = set()
    for op in derivation.ops:
        found |= {op.name, *op.words}
        if op.is_sql:
            found.update(re.findall(r"(\w+)\(", op.code.lower()))
        elif op.name in ("agg", "aggregate", "transform", "apply", "pivot_table", "crosstab"):
            found |= op.mentions()
    return found


def typed_numbers(derivation: Derivation) -> set[float]:
    found: set[float] = set()
    for op in derivation.ops:
        values = listed(op.value) if op.table is None else []
        for value in (*values, *op.words):
            if isinstance(value, slice):
                found.update(abs(end) for end in (value.start, value.stop) if is_number(end))
            elif isinstance(value, str):
                found.update(map(float, re.findall(r"(?<![\w.])[0-9]+(?:\.[0-9]+)?", value)))
            elif is_number(value):
                found.add(abs(value))
    return found


def uses_earlier_step(derivation: Derivation) -> bool:
    """A plan hands the value of one step to the next, which cannot see how it was made."""
    return any(op.name == "<table>" and op.table not in derivation.tables for op in derivation.ops)


def can_be_judged(derivation: Derivation) -> bool:
    """Tell whether there is a question, and all the way from the data to its answer is in sight."""
    return (
        bool(derivation.question and derivation.has_value and derivation.roots)
        and not derivation.found & {"not_from_data", "not_checked"}
        and not uses_earlier_step(derivation)
    )
