"""This module fetches the rows of a query that the code left as its answer."""

import contextlib
import sys
from functools import partial
from typing import Any

import pyarrow as pa

from ..protocol.limits import MIB
from ..values.limits import MAX_CELLS, MAX_DEPTH, MAX_VALUE_BYTES, ValueRefused
from . import sql

_BATCH_ROWS = 16_384
# A value is held as Arrow, as a DataFrame and as a message, all at once.
_SHARE_OF_MEMORY = 8


def fetch(value: object, depth: int = 0) -> object:
    """Give a relation as a DataFrame, or as its one cell, also inside a list or a record."""
    duckdb = sys.modules.get("duckdb")
    if duckdb is None or depth > MAX_DEPTH:
        return value
    if isinstance(value, sql.TableOnDisk):
        raise sql.TableOnDiskError(sql.reduce_first(value.name))
    if isinstance(value, duckdb.DuckDBPyRelation):
        return _rows(sql.in_code_frame(partial(value.to_arrow_reader, _BATCH_ROWS)))
    if isinstance(value, duckdb.DuckDBPyConnection) and value.description:
        frame = value.df()
        return frame.iat[0, 0] if frame.shape == (1, 1) else frame
    if type(value) in (dict, list, tuple):
        return _fetch_items(value, depth, (duckdb.DuckDBPyRelation, dict, list, tuple))
    return value


def _fetch_items(holder: Any, depth: int, kinds: tuple[type, ...]) -> object:
    old = list(holder.values() if type(holder) is dict else holder)
    if any(item is holder for item in old):
        return holder
    new = [fetch(item, depth + 1) if isinstance(item, kinds) else item for item in old]
    if all(one is other for one, other in zip(old, new, strict=True)):
        return holder
    return dict(zip(holder, new, strict=True)) if type(holder) is dict else type(holder)(new)


def _rows(reader: pa.RecordBatchReader) -> object:
    most_bytes = min(MAX_VALUE_BYTES, sql.room.memory_bytes // _SHARE_OF_MEMORY)
    batches, size, cells = [], 0, 0
    with reader:
        for batch in reader:
            batches.append(batch)
            size, cells = size + batch.nbytes, cells + batch.num_rows * batch.num_columns
            if size > most_bytes or cells > MAX_CELLS:
                raise ValueRefused(
                    f"The result is too large: the query gives more than {most_bytes // MIB} MiB "
                    "of rows. Aggregate it with GROUP BY, or keep only the rows and columns asked "
                    "for with WHERE or LIMIT."
                )
        table = pa.Table.from_batches(batches, reader.schema)
    table = pa.table([_plain(column) for column in table.columns], names=table.column_names)
    if table.shape == (1, 1) and not pa.types.is_interval(table.schema.types[0]):
        return table.column(0)[0].as_py()
    # This gives the types and the names that `.df()` would have given.
    frame = sql.connection().from_arrow(table).df()
    return frame.iat[0, 0] if frame.shape == (1, 1) else frame


def _plain(column: Any) -> Any:
    """A sum of integers comes as a decimal, which `.df()` would make a float."""
    if not pa.types.is_decimal(column.type):
        return column
    if column.type.scale == 0:
        with contextlib.suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    # By way of text, which gives the nearest float.
    return column.cast(pa.string()).cast(pa.float64())
