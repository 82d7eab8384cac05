"""This module says which tables stay on disk, and which files they are made of."""

from pathlib import Path

from tabwright_common.parquet import parquet_files as parquet_files


def stays_on_disk(path: Path) -> bool:
    """A table that is to be a DataFrame comes as an Arrow file."""
    return path.suffix != ".arrow" or path.is_dir()
