"""This module says which files make up a Parquet table."""

from pathlib import Path

PARQUET_SUFFIXES = (".parquet", ".pq")


def parquet_files(path: Path) -> list[Path]:
    """Give the file itself, or a folder's parts without what Spark keeps beside them."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in PARQUET_SUFFIXES
        and not any(part[0] in "._" and "=" not in part for part in file.relative_to(path).parts)
        and file.is_file()
    )
