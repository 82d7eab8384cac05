"""These functions take cheap looks at a column, and name it for a warning."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..record.context import CheckContext
from ..record.graph import ARRAYS, Op, listed

EXAMINED_WHOLE = 50_000
SAMPLE = 3_000

MOST_ROWS = 250_000
"""A check that would go through a whole table does not on one longer than this."""
COUNTS = frozenset({"len", "shape", "size", "count", "value_counts", "crosstab", "Counter"})
RANKINGS = frozenset(
    {"idxmax", "idxmin", "nlargest", "nsmallest", "sort_values", "argmax", "argmin"}
)
STATISTICS = frozenset(
    {
        *("sum", "mean", "median", "std", "var", "min", "max", "quantile", "describe", "agg"),
        *("aggregate", "average", "nanmean", "nansum", "nanmedian", "nanstd", "nanmin", "nanmax"),
        *("fmean", "fsum", "stdev", "pstdev", "variance", "percentile", "pivot_table", "cumsum"),
    }
)
GAP_TESTS = frozenset({"isna", "isnull", "notna", "notnull", "isnan", "hasnans"})
GAP_FILLS = frozenset({"fillna", "combine_first", "where", "mask", "interpolate", "ffill", "bfill"})
ASKS_ABOUT_GAPS = (
    r"missing|\bnull|\bnans?\b|blank|\bempty|complete|\bvalid|invalid|\bknown|\brecorded|\bgaps?\b"
    r"|缺失|空值|为空|非空|完整|有效|无效|已知|未填"
)
ASKS_WHETHER = (
    r"\bany\b|^\W*(is|are|was|were|do|does|did|has|have)\b|whether|\b(check|determine) if"
    r"|是否|有没有|有无|吗"
)


def column_of(value: Any) -> Any:
    if isinstance(value, pd.Series):
        return value
    if isinstance(value, ARRAYS) and value.ndim == 1 and not isinstance(value, pd.MultiIndex):
        kind = object if getattr(value, "dtype", None) == np.dtype(object) else None
        # A view would keep the code from resizing its array.
        return pd.Series(value, copy=isinstance(value, np.ndarray), dtype=kind)
    if isinstance(value, list) and 0 < len(value) <= EXAMINED_WHOLE:
        return pd.Series(value) if pd.api.types.is_scalar(value[0]) else None
    return None


def sample(values: Any) -> Any:
    """Give all of an ordinary column, and evenly spaced rows of a long one."""
    if len(values) <= EXAMINED_WHOLE:
        return values
    # An odd stride is less likely to fall in step with a pattern in the rows.
    return getattr(values, "iloc", values)[:: len(values) // SAMPLE | 1]


def is_text(series: Any) -> bool:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return is_text(dtype.categories)
    if dtype == np.dtype(object):
        return any(isinstance(value, str) for value in series.array[:50])
    return bool(pd.api.types.is_string_dtype(dtype))


def texts(series: Any) -> list[str]:
    """Give the distinct strings of a column, or of a sample of it."""
    if not is_text(series):
        return []
    try:
        found = sample(series.array).unique()[:SAMPLE]
    except TypeError:
        return []
    return [value for value in found.tolist() if isinstance(value, str)]


def named(op: Op | None) -> str:
    """Give the column as the code has it. Names that only the data supplies are never used."""
    for earlier in op.chain() if op else ():
        if earlier.selects and earlier.site and len(earlier.selects) == 1:
            name = str(earlier.selects[0])
            return f"`{name if name in earlier.code else earlier.code}`"
        if earlier.has_columns:
            break
    return f"`{op.code}`" if op else "the data"


def quoted(values: Iterable[Any], limit: int = 3) -> dict[str, Any] | None:
    """Give the first few values for a warning to show, and the count of the others."""
    found = list(values)
    shown = [repr(v[:40]) if isinstance(v, str) else str(v)[:40] for v in found[:limit]]
    return {"first": shown, "more": len(found) - len(shown)} if found else None


def spoken_of(name: Any, question: str) -> bool:
    words = re.findall(r"[^\W\d_]{2,}", str(name).lower())
    return any(word.removesuffix("s") in question.lower() for word in words if word != "id")


def ordered_column(op: Op, context: CheckContext) -> tuple[pd.Series | None, str | None]:
    """Give the column that a sort, comparison or statistic works on as it is, and its name."""
    name: str | None = named(op.subject)
    series = op.source
    if isinstance(series, pd.api.typing.SeriesGroupBy):
        series = series.obj
    elif op.name == "sort_values" and isinstance(series, pd.DataFrame):
        by = listed(op.argument(0, "by"))[0]
        series, name = series.get(by), f"`{by}`" if str(by) in context.source else None
    return (series if isinstance(series, pd.Series) and "key" not in op.kwargs else None), name
