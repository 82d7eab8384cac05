"""This module writes DataFrames and Series as nodes of the tree.

A column of one plain type travels in the table's Arrow blob; any other is a list of nodes under
`cells`. The blob never holds a nested, dictionary or extension type, which keeps it easy to check.
"""

import contextlib
import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .limits import FIRST_SECOND, LAST_SECOND, TICKS_PER_SECOND, Allowance

Each = Callable[[Any], list[Any]]
_PLAIN_OBJECTS = {
    str: pa.large_string(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    dt.date: pa.date32(),
}


def encode_table(obj: Any, nodes: Each, allowance: Allowance, blobs: list[bytes]) -> dict[str, Any]:
    is_series = isinstance(obj, pd.Series)
    index = obj.index
    allowance.spend(0, cells=obj.size + len(obj) * index.nlevels)
    arrays: list[Any] = []

    def column(label: Any, values: Any) -> dict[str, Any]:
        node = {"label": nodes([label])[0], "dtype": str(values.dtype)}
        if isinstance(values.dtype, pd.CategoricalDtype):
            node |= {"categories": nodes(values.dtype.categories), "ordered": values.dtype.ordered}
        array = _plain_array(pd.Series(values, copy=False), allowance)
        if array is None:
            return node | {"cells": nodes(values)}
        allowance.spend(array.nbytes)
        arrays.append(array)
        return node

    data = [(obj.name, obj)] if is_series else obj.items()
    node = {
        "t": "table",
        "series": is_series,
        "rows": len(obj),
        "show_index": index.names != [None] or (len(obj) > 0 and index.inferred_type != "integer"),
        "index": [],
        "label_names": [None] if is_series else nodes(list(obj.columns.names)),
    }
    if node["show_index"] or not index.equals(pd.RangeIndex(len(obj))):
        # A level is asked for by position, which a name that is a number would shadow.
        unnamed = index.set_names([None] * index.nlevels)
        levels = map(unnamed.get_level_values, range(index.nlevels))
        node["index"] = list(map(column, index.names, levels))
        node["freq"] = index.freqstr if isinstance(index, pd.DatetimeIndex) else None
    node["columns"] = [column(label, values) for label, values in data]
    node["blob"] = len(blobs) if arrays else None
    if arrays:
        blobs.append(_as_stream(arrays))
        allowance.spend(max(len(blobs[-1]) - sum(array.nbytes for array in arrays), 0))
    return node


def _as_stream(arrays: list[Any]) -> bytes:
    batch = pa.record_batch(arrays, names=[str(position) for position in range(len(arrays))])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue().to_pybytes())


def _plain_array(values: Any, allowance: Allowance) -> Any:
    """Give the column as one flat Arrow array, or None if it has to go cell by cell."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _expanded_categories(values, allowance)
    if isinstance(dtype, pd.SparseDtype):
        return _plain_array(values.sparse.to_dense(), allowance)
    if isinstance(dtype, pd.PeriodDtype):
        return _plain_array(values.astype("str"), allowance)
    if isinstance(dtype, pd.IntervalDtype):
        return None
    allowance.expect(values.memory_usage(index=False))
    arrow_type = None
    if dtype == np.dtype(object):
        present = values.dropna().to_numpy()
        kinds = set(map(type, present)) or {str}
        if len(kinds) > 1 or (arrow_type := _PLAIN_OBJECTS.get(next(iter(kinds)))) is None:
            return None
        if kinds == {str}:
            allowance.expect(sum(map(len, present)))
    try:
        array = pa.array(values, type=arrow_type, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        return None
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    return _normalised(array)


def _normalised(array: Any) -> Any:
    kind = array.type
    if pa.types.is_float32(kind) or pa.types.is_float16(kind):
        # By way of text, so that float32's 0.1 does not become 0.10000000149.
        return array.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(kind):
        ticks = array.view(pa.int64()).drop_null().to_numpy() // TICKS_PER_SECOND[kind.unit]
        fits = not ticks.size or FIRST_SECOND <= ticks.min() <= ticks.max() <= LAST_SECOND
        return array if fits else None
    plain = kind in _PLAIN_OBJECTS.values() or kind == pa.string()
    return array if plain or pa.types.is_integer(kind) or pa.types.is_duration(kind) else None


def _category_array(categories: Any, allowance: Allowance) -> Any:
    if isinstance(categories, pd.IntervalIndex):
        return pa.array(map(str, categories), pa.large_string())
    return _plain_array(pd.Series(categories), allowance)


def _expanded_categories(values: Any, allowance: Allowance) -> Any:
    categories = _category_array(values.cat.categories, allowance)
    if categories is None:
        return None
    codes = values.cat.codes.to_numpy()
    if categories.type == pa.large_string():
        lengths = np.array([len(text) for text in categories.to_pylist()], dtype=np.int64)
        allowance.expect(int(lengths[codes[codes >= 0]].sum()))
    return categories.take(pa.array(codes, mask=codes < 0))


def restore_table(node: dict[str, Any], objects: Each, blobs: Sequence[bytes]) -> Any:
    blob = node["blob"]
    arrays = iter(() if blob is None else pa.ipc.open_stream(blobs[blob]).read_all().columns)
    levels = [_restore_column(column, arrays, objects) for column in node["index"]]
    data = [_restore_column(column, arrays, objects) for column in node["columns"]]
    names = objects([column["label"] for column in node["index"]])
    labels = objects([column["label"] for column in node["columns"]])

    index: Any = pd.RangeIndex(node["rows"])
    if len(levels) > 1:
        index = pd.MultiIndex.from_arrays(levels, names=names)
    elif levels:
        index = pd.Index(levels[0], tupleize_cols=False).set_names(names)
        if node["freq"]:
            with contextlib.suppress(ValueError):
                index.freq = node["freq"]
    if node["series"]:
        series = data[0].set_axis(index)
        series.name = labels[0]
        return series
    frame = pd.DataFrame(dict(enumerate(data)), index=range(node["rows"])).set_axis(index)
    label_names = objects(node["label_names"])
    if len(label_names) > 1:
        frame.columns = pd.MultiIndex.from_tuples(labels, names=label_names)
    else:
        frame.columns = pd.Index(labels, name=label_names[0], tupleize_cols=False)
    return frame


def _restore_column(column: dict[str, Any], arrays: Iterator[Any], objects: Each) -> Any:
    dtype = column["dtype"]
    if "categories" in column:
        dtype = pd.CategoricalDtype(objects(column["categories"]), column["ordered"])
    if "cells" in column:
        values = pd.Series(objects(column["cells"]), dtype=object)
    elif "categories" in column:
        import pyarrow.compute as pc

        array = next(arrays)
        categories = _category_array(dtype.categories, Allowance())
        codes = pc.index_in(array, categories.cast(array.type)).fill_null(-1)
        return pd.Series(pd.Categorical.from_codes(codes.to_numpy(), dtype=dtype))
    else:
        values = next(arrays).to_pandas(integer_object_nulls=True)
    try:
        return values.astype(dtype)
    except (TypeError, ValueError, NotImplementedError):
        return values
