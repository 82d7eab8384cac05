"""Cheap looks at a column, and the wording that the checks share."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..context import Context
from ..graph import ARRAYS, Op, listed

EXAMINED_WHOLE = 50_000
SAMPLE = 3_000

PLACEHOLDERS = frozenset(
    {
        *("", "-", "--", "---", "—", "–", "?", "??", ".", "..", "/", "na", "n/a", "n.a", "nan"),
        *("nat", "none", "null", "nil", "missing", "unknown", "tbd", "tba", "#n/a", "<na>"),
        *("not available", "notavailable", "无", "未知", "暂无", "缺失", "空", "不详", "待定"),
    }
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
    """A one-dimensional value as a Series, or None."""
    if isinstance(value, pd.Series):
        return value
    if isinstance(value, ARRAYS) and value.ndim == 1 and not isinstance(value, pd.MultiIndex):
        kind = object if getattr(value, "dtype", None) == np.dtype(object) else None
        return pd.Series(value, copy=False, dtype=kind)
    if isinstance(value, list) and 0 < len(value) <= EXAMINED_WHOLE:
        return pd.Series(value) if pd.api.types.is_scalar(value[0]) else None
    return None


def sample(values: Any) -> Any:
    """All of an ordinary column, and evenly spaced rows of a long one."""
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
    """The distinct strings of a column, or of a sample of it."""
    if not is_text(series):
        return []
    try:
        found = sample(series.array).unique()[:SAMPLE]
    except TypeError:
        return []
    return [value for value in found.tolist() if isinstance(value, str)]


def plain(value: Any) -> str:
    """Text without the differences that leave its meaning alone: case, width, spacing."""
    text = str(value)
    if text.isascii() and text.isalnum():
        return text.lower()
    text = unicodedata.normalize("NFKD", text).casefold().strip()
    text = re.sub(r"[\u0300-\u036f\u200b\ufeff]|(?<=[^\W\d])[\s_.-]+(?=[^\W\d])", "", text)
    return re.sub(r"(?<=[^\W\d])\.$|(?<=[\u4e00-\u9fff]{2})[市省]$", "", " ".join(text.split()))


def is_placeholder(value: Any) -> bool:
    return str(value).strip().lower().removesuffix(".") in PLACEHOLDERS


def named(op: Op | None) -> str:
    """The column as the code has it. Names that only the data supplies are never used."""
    for earlier in op.chain() if op else ():
        if earlier.selects and earlier.site and len(earlier.selects) == 1:
            name = str(earlier.selects[0])
            return f"`{name if name in earlier.code else earlier.code}`"
        if earlier.has_columns:
            break
    return f"`{op.code}`" if op else "the data"


def quoted(values: Iterable[Any], limit: int = 3) -> str:
    found = list(values)
    shown = [repr(v[:40]) if isinstance(v, str) else str(v)[:40] for v in found[:limit]]
    return ", ".join(shown) + (f" and {len(found) - limit:,} more" if len(found) > limit else "")


def rows(count: int) -> str:
    return f"{count:,} row" + ("" if count == 1 else "s")


def spoken_of(name: Any, question: str) -> bool:
    """Whether a question has a word of a column's or a table's name."""
    words = re.findall(r"[^\W\d_]{2,}", str(name).lower())
    return any(word.removesuffix("s") in question.lower() for word in words if word != "id")


def ordered_column(op: Op, context: Context) -> tuple[pd.Series | None, str]:
    """The column that a sort, comparison or statistic works on as it is, and what to call it."""
    series, name = op.source, named(op.subject)
    if isinstance(series, pd.api.typing.SeriesGroupBy):
        series = series.obj
    elif op.name == "sort_values" and isinstance(series, pd.DataFrame):
        by = listed(op.argument(0, "by"))[0]
        series, name = series.get(by), f"`{by}`" if str(by) in context.source else "a column"
    return (series if isinstance(series, pd.Series) and "key" not in op.kwargs else None), name
