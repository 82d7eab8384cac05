"""This module tells a folder that Spark, Hive or the like wrote from a folder of separate files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from tabwright_common.parquet import PARQUET_SUFFIXES, parquet_files

MARKERS = {"_SUCCESS", "_metadata", "_common_metadata", "_delta_log"}
# The names that Spark, Dask, Arrow, DuckDB, Hive and Trino give to the pieces of a table.
PIECE = re.compile(r"part[-.]\d.*|data_\d{1,3}|\d{5,}[-_]\d.*|[0-9a-f-]{32,}.*|0\d{7}")
VARYING = re.compile(r"[0-9a-f-]{8,}|\d+")


def is_partitioned(folder: Path, entries: Sequence[os.DirEntry[str]]) -> bool:
    """Tell whether all the Parquet files below a folder are the pieces of one table."""
    names = [entry.name for entry in entries]
    own = [name.split(".parquet")[0] for name in names if name.lower().endswith(PARQUET_SUFFIXES)]
    is_marked = not MARKERS.isdisjoint(names)
    if not own and not any("=" in entry.name and entry.is_dir() for entry in entries):
        return False
    if own and not is_marked and not (own[1:] and all(map(PIECE.fullmatch, own))):
        return False
    files, root = parquet_files(folder), folder.resolve()
    folders = [file.relative_to(folder).parts[:-1] for file in files]
    keys = {tuple(name.partition("=")[:2] for name in names) for names in folders}
    if len(keys) != 1 or not all(mark for _, mark in keys.pop()):
        return False
    stems = {VARYING.sub("", file.stem) for file in files if not PIECE.fullmatch(file.stem)}
    # With orders and customers in each partition, there are two tables.
    is_one = len(stems) < 2 or len(set(folders)) == len(files)
    return is_one and all(file.resolve().is_relative_to(root) for file in files)
