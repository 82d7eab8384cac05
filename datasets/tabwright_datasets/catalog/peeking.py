"""This module guesses a file's column names from its first rows, without reading it in full."""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tabwright_common.encoding import decode
from tabwright_common.parquet import PARQUET_SUFFIXES

from ..cache import signature
from ..errors import ReaderStoppedError
from ..worker.calling import Task, in_worker

HEAD_BYTES, HEAD_ROWS = 4_096, 15
DELIMITED = (".csv", ".tsv", ".tab", ".psv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# This is a sheet's name, or None, with its column names.
Peek = tuple[str | None, list[str]]


def peek_safely(path: Path) -> list[Peek] | None:
    """The start of a text is split by Python's own code, which needs no worker."""
    if not (path.suffix.lower() in (*WORKBOOKS, *PARQUET_SUFFIXES) or path.is_dir()):
        return peek(path)
    try:
        task = Task(path.name, signature(path)[2])
        parts: list[Peek] | None = in_worker(task, "catalog.peeking:peek", path)
    except ReaderStoppedError:
        return None
    return parts


def peek(path: Path) -> list[Peek] | None:
    """Give None for a file that only its reader can make sense of."""
    suffix = path.suffix.lower()
    try:
        if path.is_dir():
            import pyarrow.dataset

            return [(None, pyarrow.dataset.dataset(path, partitioning="hive").schema.names)]
        if suffix in DELIMITED:
            return _delimited(path)
        if suffix in WORKBOOKS:
            return _sheets(path)
        if suffix in PARQUET_SUFFIXES:
            import pyarrow.parquet as pq

            return [(None, pq.read_schema(path).names)]
    except KeyboardInterrupt:
        raise
    except BaseException:  # The reader will say what is wrong. A panic in Rust is no Exception.
        return None
    return None


def _delimited(path: Path) -> list[Peek] | None:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES) + file.readline(1 << 16)
    lines = (head.decode() if head.isascii() else decode(head)).lstrip("\ufeff").splitlines()
    text = "".join(lines := lines[:HEAD_ROWS])
    if not text.strip() or "\0" in text:
        return None
    mark = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    return [(None, _header(list(csv.reader(lines, delimiter=mark))))]


def _sheets(path: Path) -> list[Peek] | None:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        heads = {sheet.name: sheet.to_python(nrows=HEAD_ROWS) for sheet in sheets}
    return [(name, _header(rows)) for name, rows in heads.items() if rows] or None


def _header(rows: Sequence[Sequence[object]]) -> list[str]:
    """Titles have fewer cells than the table, so it is the first row that is nearly as full."""
    filled = [[text for cell in row if (text := str(cell).strip())] for row in rows]
    usual = Counter(len(row) for row in filled if len(row) > 1).most_common(1) or [(1, 0)]
    return next(row for row in filled if len(row) >= 0.75 * usual[0][0])
