"""This module reads Arrow files as DataFrames, and leaves Parquet files on disk."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from tabwright_common.parquet import parquet_files

from ..protocol.execution import stays_on_disk
from ..protocol.limits import MIB
from .sql import ParquetFiles

LoadedTable = pd.DataFrame | ParquetFiles

_COPY_BELOW_BYTES = 16 * MIB
# pandas warns of a fragmented frame at 100 blocks, and the code needs room to add columns.
_MAX_SEPARATE_COLUMNS = 60


def load_table(path: str) -> LoadedTable:
    if stays_on_disk(Path(path)):
        return ParquetFiles(path, tuple(map(str, parquet_files(Path(path)))))
    with pa.memory_map(path) as file:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        return to_frame(reader.read_all())


def to_frame(table: pa.Table) -> pd.DataFrame:
    """The columns of a large table stay in the mapped file, so they may be read-only."""
    mapped = table.nbytes >= _COPY_BELOW_BYTES and table.num_columns <= _MAX_SEPARATE_COLUMNS
    frame: pd.DataFrame = table.to_pandas(split_blocks=mapped, use_threads=False)
    _restore_objects(frame, table)
    return frame


def _restore_objects(frame: pd.DataFrame, table: pa.Table) -> None:
    """Arrow infers a dtype for columns that were stored from `object`."""
    metadata = table.schema.pandas_metadata or {}
    index = metadata.get("index_columns", [])
    stored = {column["field_name"]: column["numpy_type"] for column in metadata.get("columns", [])}
    names = [name for name in table.column_names if name not in index]
    for position, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True)):
        if stored.get(name) == "object" and not pd.api.types.is_object_dtype(dtype):
            values = pd.Series(table[name].to_pylist(), index=frame.index, dtype=object)
            frame.isetitem(position, values)  # type: ignore[arg-type]
