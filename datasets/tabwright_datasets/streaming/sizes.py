"""This module estimates what a file would take once loaded, from its metadata and a sample."""

import contextlib
import functools
import importlib
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from tabwright_common.encoding import guess_encoding
from tabwright_common.parquet import parquet_files
from tabwright_common.sql import quoted

from ..cache import signature
from ..catalog.sources import unpacked_name
from ..options import ReadOptions
from ..readers import SQLITE, TEXT, WORKBOOK, reader_of
from ..reading.blob import Blob, peek_blob
from ..reading.cells import kind_of
from ..reading.files import archive_members, is_archive
from ..reading.formats.dialect import find_dialect
from ..reading.formats.json_files import looks_like_json

T = TypeVar("T")
Format = Literal["delimited", "parquet", "arrow", "several tables", "other"]

# A number, a date, or the offset of a text.
CELL_BYTES = 8
PROBE_BYTES, PROBE_ROWS, PROBES = 64 << 10, 200, 6
UNPACKED_PROBE_BYTES = 8 << 20
XML_BYTES_PER_CELL = 40
TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
JSON_VALUE = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?|[-\d][\d.eE+-]*|true|false|null')


class Size(NamedTuple):
    """Of a file with several tables, `loaded` is the size of the largest."""

    loaded: int
    format: Format


def spread(items: Sequence[T], count: int) -> list[T]:
    """Pick items at even steps, with the first and the last."""
    places = {round(step * (len(items) - 1) / (count - 1)) for step in range(count)}
    return [items[place] for place in sorted(places)] if items else []


def estimate(paths: Sequence[Path], options: ReadOptions) -> Size:
    """Give the size of these files as one table. Of many, a few stand for all."""
    files = [file for path in paths for file in parquet_files(path)]
    sizes = {file: _file_size(file, options) for file in spread(files, PROBES)}
    seen, whole = (sum(signature(file)[2] for file in group) for group in (sizes, files))
    loaded = sum(size.loaded for size in sizes.values()) * whole // max(1, seen)
    return Size(loaded, next(iter(sizes.values())).format if sizes else "other")


def estimated(paths: Sequence[Path], options: ReadOptions) -> tuple[int, str]:
    """Give `estimate` as plain values, which the host can take in without importing pandas."""
    size = estimate(paths, options)
    return int(size.loaded), size.format


def only_blob(paths: list[Path], index: int, label: str) -> Blob:
    """Give a file's bytes, or those of the first member of an archive."""
    blob = peek_blob(paths, index, label)
    return next(archive_members(blob))[1] if not blob.packer and is_archive(blob) else blob


def format_of(path: Path, options: ReadOptions) -> Format:
    return _file_size(path, options).format if path.is_file() else "parquet"


def _file_size(path: Path, options: ReadOptions) -> Size:
    return _probed_size(path, signature(path), options)


@functools.lru_cache(PROBES)
def _probed_size(path: Path, _signature: object, options: ReadOptions) -> Size:
    try:
        blob = peek_blob([path], 0, path.name)
        if blob.packer or not is_archive(blob):
            return _blob_size(blob, options)
        members = sorted((member for _, member in archive_members(blob)), key=lambda m: -m.size)
        size = _blob_size(members[0], options)
        return Size(size.loaded, "other") if members[1:] else size
    except Exception:  # The reader will say what is wrong with it.
        return Size(0, "other")


def _blob_size(blob: Blob, options: ReadOptions) -> Size:
    head = blob.head(16)
    reader = reader_of(unpacked_name(blob.label).suffix, head)
    if blob.packer:
        blob = replace(blob, size=_unpacked_size(blob))
    if reader is TEXT:
        return _text_size(blob, options)
    if not blob.is_plain:
        return Size(blob.size, "other")
    if head.startswith(b"PAR1"):
        return Size(_parquet_size(blob.path), "parquet")
    if head.startswith(b"ARROW1"):
        with pa.memory_map(str(blob.path)) as file:
            batches = pa.ipc.open_file(file)
            return Size(batches.get_batch(0).nbytes * batches.num_record_batches, "arrow")
    if reader is SQLITE:
        sizes = _sqlite_sizes(blob.path, options)
    elif reader is WORKBOOK:
        sizes = _sheet_sizes(blob.path)
        sizes = sizes if options.sheet is None else [min(sizes)]
    else:
        # Formats of fixed width pad their texts, and a page is mostly markup.
        sizes = [blob.size // 4]
    return Size(max(sizes, default=0), "several tables" if sizes[1:] else "other")


def _unpacked_size(blob: Blob) -> int:
    with blob.path.open("rb") as file, importlib.import_module(str(blob.packer)).open(file) as data:
        return int(len(data.read(UNPACKED_PROBE_BYTES)) * blob.size / file.tell())


def _text_size(blob: Blob, options: ReadOptions) -> Size:
    head = piece = blob.head(PROBE_BYTES)
    encoding = options.encoding or guess_encoding(head[: head.rfind(b"\n") + 1] or head).name
    if encoding is None:
        return Size(0, "other")
    # Rows at the top are often shorter, as their ids are.
    if blob.is_plain and b"\0" not in head and blob.size > 4 * PROBE_BYTES:
        with blob.open() as file:
            file.seek(blob.size // 2)
            piece = file.read(PROBE_BYTES)
    start, text = (data.decode(encoding, "replace").lstrip("\ufeff") for data in (head, piece))
    if looks_like_json(start, blob.label):
        values = (found[1] or "" for found in JSON_VALUE.finditer(start) if not found[2])
        loaded = sum(CELL_BYTES + len(value.encode()) for value in values)
        return Size(loaded * blob.size // len(head), "other")
    rows = list(find_dialect(start, options.sep).rows(io.StringIO(text, newline="")))
    width = Counter(map(len, rows)).most_common(1)[0][0]
    loaded = 0
    for cells in zip(*(row for row in rows if len(row) == width), strict=True):
        is_text = sum(kind_of(cell) == "text" for cell in cells[:30]) * 4 > len(cells[:30])
        loaded += CELL_BYTES * len(rows) + is_text * len("".join(cells).encode())
    return Size((loaded or len(piece)) * blob.size // len(piece), "delimited")


def _parquet_size(path: Path) -> int:
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(path)
    schema = metadata.schema.to_arrow_schema()
    narrow = [
        f.name for f in schema if pa.types.is_boolean(f.type) or pa.types.is_dictionary(f.type)
    ]
    leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    texts = [c.path for c in leaves if c.physical_type == "BYTE_ARRAY" and c.path not in narrow]
    flat = [f.name for f in schema if f.name in texts and f.type in TEXT_TYPES]
    rows = loaded = 0
    # As dictionaries, since one long text that is stored once may fill every row.
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=flat, buffer_size=1 << 16) as file:
        for index in spread(range(metadata.num_row_groups), PROBES):
            group, lengths = metadata.row_group(index), {}
            for batch in file.iter_batches(PROBE_ROWS, [index], flat) if flat else ():
                for name, cells in zip(batch.schema.names, batch.columns, strict=True):
                    lengths[name] = _text_bytes(cells) / len(batch)
                break
            rows += group.num_rows
            for chunk in map(group.column, range(group.num_columns)):
                name, count = chunk.path_in_schema, chunk.num_values
                loaded += count * (1 if name in narrow else CELL_BYTES)
                if name in texts:
                    stored = chunk.total_uncompressed_size - 4 * count
                    loaded += max(stored, int(count * lengths.get(name, 0)))
    return int(loaded * metadata.num_rows // max(1, rows))


def _text_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return int(cells.nbytes)
    return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0


def _sheet_sizes(path: Path) -> list[int]:
    import zipfile

    with zipfile.ZipFile(path) as book:
        sheets = [item for item in book.infolist() if re.search(r"sheets/[^/]+$", item.filename)]
    return [sheet.file_size * CELL_BYTES // XML_BYTES_PER_CELL for sheet in sheets]


def _sqlite_sizes(path: Path, options: ReadOptions) -> list[int]:
    import sqlite3

    sizes = []
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        for (name,) in database.execute(query).fetchall():
            if options.sheet not in (None, name) or name in options.queries:
                continue
            table = quoted(name)
            rows = database.execute(f"SELECT * FROM {table} LIMIT {PROBE_ROWS}").fetchall()
            (count,) = database.execute(f"SELECT count(*) FROM {table}").fetchone()
            texts = (cell if isinstance(cell, str | bytes) else "" for row in rows for cell in row)
            sizes.append(sum(CELL_BYTES + len(text) for text in texts) * count // max(1, len(rows)))
    return sizes
