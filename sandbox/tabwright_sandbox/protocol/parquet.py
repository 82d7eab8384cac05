"""This module says which tables stay on disk, and which files they are made of."""

from pathlib import Path


def stays_on_disk(path: Path) -> bool:
    """A table that is to be a DataFrame comes as an Arrow file."""
    return path.suffix != ".arrow" or path.is_dir()


def parquet_files(path: Path) -> list[Path]:
    """Give the file itself, or a folder's parts without what Spark keeps beside them."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".parquet", ".pq")
        and not any(part[0] in "._" and "=" not in part for part in file.relative_to(path).parts)
        and file.is_file()
    )
