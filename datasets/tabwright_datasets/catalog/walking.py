"""This module lists the files of a folder, to any depth, and says what it leaves out."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tabwright_common.parquet import PARQUET_SUFFIXES

from .. import limits
from ..dataset import Skipped
from ..errors import DataError
from .partitions import is_partitioned

# What programs keep beside the data is not worth a mention.
CLUTTER = re.compile(
    r"\.DS_Store|Thumbs\.db|desktop\.ini|~\$.*|\.?tabwright-dictionary\..*|.*-(wal|shm|journal)|"
    r"tabwright-answers|_SUCCESS|\..+\.crc|_(common_)?metadata|_(started|committed)_\w+"
)
TOOL_FOLDERS = {"__pycache__", "__MACOSX", "node_modules", "site-packages"}
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def walk(root: Path, skipped: list[Skipped], *, whole: bool = False) -> Iterator[tuple[Path, str]]:
    """Give each file with its path within `root`. Those nearer the top come first.

    With `whole`, a folder that is one Parquet table is given in place of its pieces.
    """
    tables: set[Path] = set()
    real_root, folders, count = root.resolve(), [(root, "")], 0
    for folder, prefix in folders:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: natural_order(entry.name))
        except OSError as error:
            if not prefix:
                raise
            skipped.append(Skipped(prefix, f"It cannot be opened: {error.strerror}.", is_data=True))
            continue
        if (count := count + len(entries)) > limits.MAX_FILES:
            raise DataError(f"{root} holds over {limits.MAX_FILES:,} files. Name a folder in it.")
        if folder.parent in tables:
            tables.add(folder)
        elif whole and is_partitioned(folder, entries):
            tables.add(folder)
            yield folder, prefix.rstrip("/")
        for entry in entries:
            if CLUTTER.fullmatch(entry.name) or (folder in tables and _belongs_to_table(entry)):
                continue
            if reason := _why_left_out(entry, real_root):
                skipped.append(Skipped.of(prefix + entry.name, reason))
            elif entry.is_dir():
                folders.append((folder / entry.name, f"{prefix}{entry.name}/"))
            else:
                yield folder / entry.name, prefix + entry.name


def _belongs_to_table(entry: os.DirEntry[str]) -> bool:
    if entry.is_dir():
        return entry.name[0] in "._" and "=" not in entry.name
    return entry.name.lower().endswith(PARQUET_SUFFIXES)


def _why_left_out(entry: os.DirEntry[str], root: Path) -> str | None:
    """Give the key of the reason, if there is one."""
    if entry.name.startswith("."):
        return "hidden"
    if entry.is_symlink():
        if not os.path.exists(entry):
            return "broken_link"
        if not Path(entry).resolve().is_relative_to(root):
            return "outside_link"
        return "inside_link"
    if not entry.is_dir():
        return None if entry.is_file() else "irregular"
    marks = (os.path.join(entry, mark) for mark in ENVIRONMENT_MARKS)
    if entry.name in TOOL_FOLDERS or any(map(os.path.exists, marks)):
        return "environment"
    return None
