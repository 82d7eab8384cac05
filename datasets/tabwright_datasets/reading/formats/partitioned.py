"""This module reads a Spark or Hive folder of Parquet files as one table."""

import inspect
import pathlib
import urllib.parse
from pathlib import Path

import pandas as pd

from tabwright_common.parquet import parquet_files

from ...table import Note, path_slot
from ..blob import Blob
from ..recipe import Recipe
from ..settings import FileSettings
from .databases import tidy_typed

# These keep a log of which files are current, beside files that no longer are.
TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "../metadata": "Iceberg"}


def part_files(folder: str) -> list[pathlib.Path]:
    """List a folder's Parquet files, without what Spark keeps beside them."""
    return [
        file
        for file in sorted(pathlib.Path(folder).rglob("*"))
        if file.suffix.lower() in (".parquet", ".pq") and file.is_file()
        if all(name[0] not in "._" or "=" in name for name in file.relative_to(folder).parts)
    ]


def read_partitions(folder: str) -> pd.DataFrame:
    """Stack the files, with a column for each key in folder names such as year=2024."""
    parts, keys = [], {}
    for file in part_files(folder):
        part = pd.read_parquet(file, partitioning=None)
        part = part.reset_index(drop=part.index.names == [None])
        for name in file.relative_to(folder).parts[:-1]:
            key, _, value = map(urllib.parse.unquote, name.partition("="))
            is_missing = value in ("__HIVE_DEFAULT_PARTITION__", "NULL")
            part[key] = keys[key] = pd.Series(None if is_missing else value, part.index, "str")
        parts.append(part)
    table = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    for key in keys:
        # 07 is a month, but 01234 is a code.
        if table[key].dropna().str.fullmatch(r"\d\d?|-?[1-9]\d{0,14}").all():
            table[key] = pd.to_numeric(table[key])
    return table


FOLDER_HELPER = inspect.getsource(part_files).rstrip()


def read_partitioned(paths: list[Path], index: int, label: str, settings: FileSettings) -> Recipe:
    recipe = Recipe(paths)
    recipe.needs("pathlib")
    recipe.needs("urllib.parse")
    recipe.scope["urllib"] = urllib
    recipe.helper(part_files)
    recipe.assign(f"{recipe.helper(read_partitions)}({path_slot(index)})")
    recipe.notes += folder_notes(paths[index])
    return tidy_typed(recipe, Blob(paths, index, label, 0), settings)


def folder_notes(folder: Path) -> list[Note]:
    files = parquet_files(folder)
    names = (name for file in files[:1] for name in file.relative_to(folder).parts[:-1])
    keys = [urllib.parse.unquote(name.partition("=")[0]) for name in names]
    notes = [Note.of(None, "stacked", "parquet_parts", n=len(files))]
    notes += [Note.of(key, "stacked", "from_folder_names") for key in keys]
    for log, system in TABLE_LOGS.items():
        if (folder / log).is_dir() and (log[:2] != ".." or folder.name == "data"):
            notes.append(Note.of(None, "ambiguous", "log_not_read", system=system))
    return notes
