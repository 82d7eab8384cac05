"""A profile holds what decides whether an analysis is right: spellings, gaps, codes and keys."""

import datetime
import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabwright_common.lists import BRACKETS, list_style
from tabwright_common.missing import SENTINELS, is_placeholder, is_sentinel, sentinel_days
from tabwright_common.spelling import other_spellings
from tabwright_common.text import shorten

from ..table import CellValue, Column, Note

BINS = 10
BLOCK = 1 << 16
FREQUENT = 30
SAMPLE_ROWS = 5
LONGEST_CELL = 200
PROBE_ROWS = 20_000
# Columns with more distinct values than this are searched in the Arrow file instead.
LISTED_VALUES = 5_000


@dataclass(frozen=True, slots=True)
class Profile:
    columns: list[Column]
    notes: list[Note]
    duplicate_rows: int
    sample: list[list[CellValue]]
    # The distinct values of each text column that has few enough to list.
    values: dict[str, list[str]]


def profile_table(
    frame: pd.DataFrame, arrow: pa.Table, pool: Executor, report: Callable[[float], None]
) -> Profile:
    columns: list[Column] = []
    notes, values = [], {}
    dtypes = map(str, frame.dtypes)
    # Threads pay only where the work is inside NumPy and Arrow.
    each = pool.map if len(frame) > PROBE_ROWS else map
    for column, texts in each(_profile_column, frame.columns, dtypes, arrow.columns):
        report(len(columns) / frame.shape[1])
        columns.append(column)
        if texts is not None and (column.longest or 0) <= LONGEST_CELL:
            values[column.name] = texts
        notes += column_notes(column, texts or [])
    duplicates = _duplicate_rows(frame, columns)
    if duplicates:
        notes.append(Note.of(None, "duplicates", "duplicates", n=duplicates))
    picks = sorted({round(i * (len(arrow) - 1) / (SAMPLE_ROWS - 1)) for i in range(SAMPLE_ROWS)})
    rows = [i for i in picks if 0 <= i < len(arrow)]
    sample = [[_scalar(data[row]) for data in arrow.columns] for row in rows]
    return Profile(columns, notes, duplicates, sample, values)


def _scalar(scalar: Any) -> CellValue:
    try:
        return cell(scalar.as_py())
    except (OverflowError, ValueError):
        return None


def cell(value: object) -> CellValue:
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return shorten(str(value), LONGEST_CELL + 1)


def _profile_column(name: str, dtype: str, data: Any) -> tuple[Column, list[str] | None]:
    if pa.types.is_dictionary(data.type):
        data = data.cast(data.type.value_type)
    column = Column(name, "other", dtype, missing=data.null_count)
    kind = data.type
    present = data.drop_null() if data.null_count and not _is_text(kind) else data
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return _numbers(replace(column, type="number"), present.to_numpy()), None
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _dates(replace(column, type="date"), present), None
    if pa.types.is_boolean(kind):
        return _counted(replace(column, type="boolean"), present)[0], None
    if _is_text(kind):
        return _texts(replace(column, type="text"), data)
    return column, None


def _is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _counted(column: Column, data: Any) -> tuple[Column, Any]:
    """Also give the distinct values, most frequent first."""
    counted = pc.value_counts(data)
    counted = counted.filter(counted.field("values").is_valid())
    counts = counted.field("counts").to_numpy()
    order = np.argsort(-counts, kind="stable")[:LISTED_VALUES]
    values = counted.field("values").take(order)
    frequent = zip(map(cell, values[:FREQUENT].to_pylist()), counts[order].tolist(), strict=False)
    unique = len(counts) == len(data) > 1
    return replace(column, distinct=len(counts), unique=unique, frequent=tuple(frequent)), values


def _texts(column: Column, data: Any) -> tuple[Column, list[str] | None]:
    if data.null_count == len(data):
        return replace(column, distinct=0), []
    if len(data) > 10 * PROBE_ROWS:
        probe = data[:PROBE_ROWS]
        seen = len(pc.unique(probe))
        if seen > PROBE_ROWS // 2:
            unique = seen == PROBE_ROWS and not data.null_count and _all_different(data)
            examples = tuple((cell(text), 1) for text in probe.drop_null()[:3].to_pylist())
            return replace(
                column,
                distinct=len(data) if unique else None,
                unique=unique,
                frequent=examples if unique else (),
                longest=pc.max(pc.utf8_length(probe)).as_py(),
            ), None
    column, values = _counted(column, data)
    sentinels = [(v, n) for v, n in column.frequent if is_placeholder(v)]
    longest = pc.max(pc.utf8_length(values)).as_py()
    column = replace(column, longest=longest, sentinels=tuple(sentinels))
    return column, values.to_pylist() if column.distinct == len(values) else None


def _all_different(data: Any) -> bool:
    return bool(pc.all(pc.less(data[:-1], data[1:])).as_py() or len(pc.unique(data)) == len(data))


def _sorted(values: Any) -> Any:
    """Ids and times often come in order already."""
    if all(np.all(part[:-1] <= part[1:]) for part in (values[:BLOCK], values)):
        return values
    if values.dtype.kind == "i" and values.min() >= 0 and values.max() < min(BLOCK, len(values)):
        counts = np.bincount(values)
        return np.repeat(np.arange(len(counts)), counts)
    return np.sort(values)


def _runs(ordered: Any) -> Any:
    return np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))


def _histogram(ordered: Any) -> tuple[int, ...]:
    low, high = float(ordered[0]), float(ordered[-1])
    if low == high or not math.isfinite(high - low):
        return ()
    edges = np.linspace(low, high, BINS + 1)[1:-1]
    if ordered.dtype.kind in "iu":
        edges = np.ceil(edges).astype(ordered.dtype)
    return tuple(np.diff([0, *np.searchsorted(ordered, edges), len(ordered)]).tolist())


def _numbers(column: Column, values: Any) -> Column:
    if not len(values):
        return replace(column, distinct=0)
    ordered = _sorted(values)
    distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
    frequent: list[tuple[CellValue, int]] = []
    if distinct <= FREQUENT:
        starts = _runs(ordered)
        counts = np.diff([*starts, len(ordered)]).tolist()
        pairs = zip(map(cell, ordered[starts].tolist()), counts, strict=True)
        frequent = sorted(pairs, key=lambda pair: -pair[1])
    with np.errstate(all="ignore"):
        mean = ordered.mean()
        middle = ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]
        return replace(
            column,
            distinct=distinct,
            unique=distinct == len(values) > 1 and not column.missing and values.dtype.kind != "f",
            minimum=cell(ordered[0].item()),
            maximum=cell(ordered[-1].item()),
            median=_finite(middle.mean()),
            mean=_finite(mean),
            std=_finite(_deviation(ordered, mean)) if len(values) > 1 else None,
            frequent=tuple(frequent),
            histogram=_histogram(ordered),
            sentinels=_sentinels(ordered) if distinct > 2 else (),
        )


def _deviation(values: Any, mean: float) -> float:
    """Working in blocks spares two copies of the column."""
    blocks = (values[start : start + BLOCK] - mean for start in range(0, len(values), BLOCK))
    return math.sqrt(sum(np.square(block).sum() for block in blocks) / (len(values) - 1))


def _finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def _sentinels(ordered: Any) -> tuple[tuple[CellValue, int], ...]:
    codes = [code for code in ordered[[0, -1]].tolist() if code in SENTINELS]
    counted = ((code, int((ordered == code).sum())) for code in codes)
    return tuple((code, n) for code, n in counted if is_sentinel(code, n, ordered))


def _dates(column: Column, data: Any) -> Column:
    if not len(data):
        return replace(column, distinct=0)
    unsorted = data.to_numpy()
    ordered = _sorted(unsorted.view("int64"))
    moments = ordered.view(unsorted.dtype)
    distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
    low, high = map(_scalar, pa.array(moments[[0, -1]]).cast(data.type))
    days = sentinel_days(moments) if distinct > 2 else []
    sentinels = [(day, int((moments.astype("M8[D]") == np.datetime64(day)).sum())) for day in days]
    return replace(
        column,
        distinct=distinct,
        unique=distinct == len(data) > 1 and not column.missing,
        minimum=low,
        maximum=high,
        histogram=_histogram(ordered),
        sentinels=tuple(sentinels),
    )


def column_notes(column: Column, values: list[str]) -> list[Note]:
    notes = []
    if column.sentinels:
        about = column.about("sentinels")
        codes = ", ".join(f"{value!r} ({about}{count:,}×)" for value, count in column.sentinels)
        notes.append(Note.of(column.name, "sentinel", "sentinels", cells={"found": codes}))
    if padded := [value for value in values if value != value.strip()]:
        first = repr(padded[0][:40])
        notes.append(Note.of(column.name, "spaces", "outer_spaces", cells={"found": first}))
    if spellings := list(other_spellings(values).items()):
        pairs = [{"one": repr(a[:40]), "other": repr(b[:40])} for a, b in spellings[:3]]
        notes.append(Note.of(column.name, "spelling", "spellings", cells={"pairs": pairs}))
    if style := list_style(values or [v for v, _ in column.frequent if isinstance(v, str)]):
        sep = None if style == BRACKETS else style
        notes.append(Note.of(column.name, "lists", "lists_as_text", sep=sep))
    return notes


def _duplicate_rows(frame: pd.DataFrame, columns: list[Column]) -> int:
    if len(frame) < 2 or any(column.distinct == len(frame) for column in columns):
        return 0
    # Cheap, varied columns go first: they leave few rows for the others to compare.
    ranked = sorted(columns, key=lambda c: (c.type in ("text", "other"), -(c.distinct or 0)))
    rows = np.arange(len(frame))
    hashes = np.zeros(len(frame), dtype="uint64")
    for position, column in enumerate(ranked[:8]):
        if column.type == "other":
            break
        values = frame[column.name] if len(rows) == len(frame) else frame[column.name].iloc[rows]
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_pandas_object(values, index=False)
        hashes = np.asarray(hashes)
        if position % 2:
            ordered = np.sort(hashes)
            repeated = ordered[1:][ordered[1:] == ordered[:-1]]
            keep = pd.Series(hashes, copy=False).isin(repeated).to_numpy()
            rows, hashes = rows[keep], hashes[keep]
            if not len(rows):
                return 0
    unhashable = {column.name: "str" for column in columns if column.type == "other"}
    return int(frame.iloc[rows].astype(unhashable).duplicated().sum())
