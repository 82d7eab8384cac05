"""This module says which files make up a Parquet table."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from tabwright_common.sql import literal

PARQUET_SUFFIXES = (".parquet", ".pq")
# 07 is a month, but 01234 is a code.
NUMBER = re.compile(r"\d\d?|-?[1-9]\d{0,14}")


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


def number_keys(files: Iterable[str | Path], folder: str | Path) -> dict[str, str]:
    """Give DuckDB the type of each key in folder names that is a number, such as month=01."""
    values = defaultdict(set)
    for file in files:
        for name in Path(file).relative_to(folder).parts[:-1]:
            key, _, value = map(unquote, name.partition("="))
            if value not in ("", "__HIVE_DEFAULT_PARTITION__", "NULL"):
                values[key].add(value)
    return {key: "BIGINT" for key, found in values.items() if all(map(NUMBER.fullmatch, found))}


def parquet_scan(path: str | Path, files: Sequence[str | Path]) -> str:
    """Give the SQL that reads a table's files."""
    names, is_folder = [glob.escape(str(file)) for file in files], Path(path).is_dir()
    keys = number_keys(files, path) if is_folder else {}
    types = ", ".join(f"{literal(key)}: {literal(kind)}" for key, kind in keys.items())
    options = f"hive_partitioning = {is_folder}, union_by_name = {is_folder}"
    return f"read_parquet({literal(names)}, {options}{f', hive_types = {{{types}}}' * bool(keys)})"
