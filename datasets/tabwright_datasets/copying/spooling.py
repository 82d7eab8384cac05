"""This module turns a server's rows into a Parquet file, a batch at a time.

The rows arrive as text, and are set aside as they are. Only when all are there is it known whether
a column of numbers holds whole ones, and how long they get.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tabwright_common.text import distinct

from .. import limits
from ..errors import CopyError, DataError, TooManyRowsError
from ..table import Note
from .database import Copied, Wanted

Kind = Literal[
    "number", "float", "boolean", "time", "instant", "seconds", "clock", "bits", "bytes", "text"
]
Fetch = Callable[[int], Sequence[Sequence[Any]]]

FIRST_ROWS, MOST_ROWS, BATCH_BYTES, GROUP_BYTES = 100, 20_000, 8 << 20, 32 << 20
TYPES = {
    "number": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.timestamp("us"),
    "instant": pa.timestamp("us", "UTC"),
    "seconds": pa.duration("us"),
    "bits": pa.uint64(),
    "bytes": pa.large_binary(),
}
# Longer than this, a duration does not fit in 64 bits of microseconds.
MOST_SECONDS = 9e12


@dataclass(slots=True)
class Field:
    name: str
    kind: Kind
    is_long: bool = False
    """It has whole numbers beyond 64 bits."""
    lost: int = 0
    """So many of its values are no time that a calendar has."""

    @property
    def type(self) -> pa.DataType:
        # Long whole numbers are ids, which a float would round.
        is_id = self.kind == "number" and self.is_long
        return pa.large_string() if is_id else TYPES.get(self.kind, pa.large_string())


def spool(
    fields: list[Field],
    fetch: Fetch,
    to: Path,
    wanted: Wanted,
    label: str,
    count: Callable[[int], None],
) -> Copied:
    if not fields:
        raise DataError(f"{label} has no columns. Select some.")
    names = distinct([f.name or f"column_{n}" for n, f in enumerate(fields, 1)], ".", first=1)
    raw = pa.schema([(name, pa.large_binary()) for name in names])
    rows = size = 0
    with tempfile.TemporaryFile(dir=to.parent) as held:
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(held, raw, options=options) as stream:
            for batch in _batches(fields, fetch, raw):
                rows, size = rows + batch.num_rows, size + batch.nbytes
                if rows > wanted.most_rows and not wanted.may_stop:
                    raise TooManyRowsError(label, wanted.most_rows)
                if size > (
                    most := limits.MAX_GLANCE_BYTES if wanted.is_glance else limits.MAX_COPY_BYTES
                ):
                    raise CopyError(
                        f"{label} takes more than {most / limits.GIB:g} GiB, the most that is "
                        "copied. Narrow it with `query=NAME=SQL`."
                    )
                stream.write_batch(batch)
                count(rows)
        held.seek(0)
        _write(fields, names, pa.ipc.open_stream(held), to)
    named = list(zip(names, fields, strict=True))
    notes = [note for name, field in named for note in _notes(name, field)]
    is_text = [name for name, f in named if f.type == pa.large_string() and f.kind != "clock"]
    return Copied(rows, notes, is_text)


def _batches(fields: list[Field], fetch: Fetch, raw: pa.Schema) -> Iterator[pa.RecordBatch]:
    wanted = FIRST_ROWS
    while rows := fetch(wanted):
        columns = list(map(pa.array, zip(*rows, strict=True)))
        for field, column in zip(fields, columns, strict=True):
            _learn(field, column)
        batch = pa.record_batch([column.cast(pa.large_binary()) for column in columns], raw)
        wanted = max(1, min(MOST_ROWS, 4 * wanted, BATCH_BYTES * len(rows) // batch.nbytes))
        yield batch


def _learn(field: Field, column: pa.Array) -> None:
    if field.kind == "text" and pa.types.is_binary(column.type):
        field.kind = "bytes"
    elif field.kind == "number" and not field.is_long:
        with suppress(pa.ArrowInvalid):
            column.cast(pa.int64())
            return
        field.is_long = True
    is_unsure = field.kind == "number" and column.null_count < len(column)
    if is_unsure and pc.any(pc.match_substring_regex(column, r"[^-\d]")).as_py():
        field.kind = "float"


def _write(fields: list[Field], names: list[str], batches: Any, to: Path) -> None:
    schema = pa.schema([(name, field.type) for name, field in zip(names, fields, strict=True)])
    group: list[pa.RecordBatch] = []
    with pq.ParquetWriter(to, schema) as writer:
        for batch in batches:
            group.append(pa.record_batch(list(map(_typed, fields, batch.columns)), schema))
            if sum(part.nbytes for part in group) > GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _typed(field: Field, column: pa.Array) -> pa.Array:
    if field.kind == "bytes":
        return column
    if field.kind == "bits":
        return pa.array(
            [b if b is None else int.from_bytes(b) for b in column.to_pylist()], field.type
        )
    text = column.cast(pa.large_string())
    if field.kind == "seconds":
        seconds = text.cast(pa.float64())
        seconds = pc.if_else(pc.less(pc.abs(seconds), MOST_SECONDS), seconds, None)
        typed = pc.round(pc.multiply(seconds, 1e6)).cast(pa.int64())
    elif field.kind in ("time", "instant"):
        try:
            typed = text.cast(pa.timestamp("us"))
        except pa.ArrowInvalid:
            typed = pa.array(map(_time, text.to_pylist()), pa.timestamp("us"))
        typed = pc.if_else(pc.greater(pc.year(typed), 0), typed, None)
    else:
        return text.cast(field.type)
    field.lost += typed.null_count - text.null_count
    return typed.cast(field.type)


def _time(text: str | None) -> datetime | None:
    """Servers also hold 0000-00-00, infinity, and years before 1 and after 9999."""
    try:
        return datetime.fromisoformat(text) if text and not text.endswith("BC") else None
    except ValueError:
        return None


def _notes(name: str, field: Field) -> Iterator[Note]:
    if field.lost:
        yield Note.of(name, "missing", "times_lost", n=field.lost)
    if field.kind == "instant":
        yield Note.of(name, "zone", "in_utc")
