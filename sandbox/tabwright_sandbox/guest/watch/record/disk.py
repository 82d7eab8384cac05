"""This module describes a table that stays on disk, and reads a sample of it cheaply."""

import bisect
import itertools
import os
from collections.abc import Collection
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from ...sql import ParquetFiles, connection

_FIRST_ROWS = 2_000
_PLACES = 32
_FEWEST_PLACES = 20
_NO_PARTITION = ("__HIVE_DEFAULT_PARTITION__", "NULL")


class DiskTable:
    def __init__(self, files: ParquetFiles) -> None:
        self._files, self.scan = files, files.scan()

    @cached_property
    def rows(self) -> int:
        with connection().cursor() as cursor:
            return int(cursor.sql(f"SELECT count(*) FROM {self.scan}").fetchall()[0][0])

    @cached_property
    def head(self) -> pd.DataFrame:
        """It stands for the table where a check needs its columns, or an idea of its values."""
        with connection().cursor() as cursor:
            frame: pd.DataFrame = cursor.sql(f"FROM {self.scan} LIMIT {_FIRST_ROWS}").df()
        return frame

    def spread(self, columns: Collection[str], size: int) -> pa.Table | None:
        """Give about `size` rows, from the starts of row groups all over the table.

        That decodes one page in each place, where DuckDB's samples decode them all. It gives None
        if there are too few row groups to be a fair sample.
        """
        import pyarrow.parquet

        paths = self._files.files
        paths = paths[:: max(1, len(paths) // (4 * _PLACES))]
        footers = [pyarrow.parquet.read_metadata(path) for path in paths]
        groups = [
            (path, footer, number)
            for path, footer in zip(paths, footers, strict=True)
            for number in range(footer.num_row_groups)
        ]
        # Places are evenly spaced by rows, so that a large group is as likely as its share.
        ends = list(itertools.accumulate(f.row_group(n).num_rows for _, f, n in groups))
        places = [bisect.bisect(ends, ends[-1] * (n + 0.5) / _PLACES) for n in range(_PLACES)]
        if len(set(places)) < _FEWEST_PLACES:
            return None
        parts = []
        for place in sorted(set(places)):
            path, footer, number = groups[place]
            rows = max(1, size // _PLACES) * places.count(place)
            with pyarrow.parquet.ParquetFile(
                path, metadata=footer, buffer_size=1 << 16, pre_buffer=False
            ) as file:
                own = [name for name in file.schema_arrow.names if name in columns]
                part = next(file.iter_batches(rows, [number], own, use_threads=False))
            parts.append(self._with_partitions(pa.table(part), path, columns))
        return pa.concat_tables(parts, promote_options="permissive")

    def _with_partitions(self, part: Any, path: str, columns: Collection[str]) -> Any:
        for folder in os.path.relpath(path, self._files.path).split(os.sep)[:-1]:
            name, _, value = map(unquote, folder.partition("="))
            if name in columns and name not in part.column_names:
                cell = pa.scalar(None if value in _NO_PARTITION else value, pa.string())
                part = part.append_column(name, pa.repeat(cell, len(part)))
        return part
