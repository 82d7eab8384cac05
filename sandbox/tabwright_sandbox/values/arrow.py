"""This module reads an untrusted Arrow blob, and gives its columns as JSON."""

import datetime as dt
import math
import re
import struct
import zoneinfo
from typing import Any

import pyarrow as pa

from tabwright_sandbox.values.limits import FIRST_SECOND, LAST_SECOND, TICKS_PER_SECOND
from tabwright_sandbox.values.scalars import duration_text, float_json

_DAY = 86_400
_EPOCH = dt.datetime(1970, 1, 1)
_PLAIN = (pa.bool_(), pa.float64(), pa.string(), pa.large_string())
# Field numbers in Arrow's Message.fbs.
_MESSAGE_HEADER = 2
_BATCH_COMPRESSION = 3


def read_arrays(blob: bytes) -> list[Any]:
    """Give the blob's columns, fully checked. Raises ValueError and the like for anything else."""
    try:
        reader = pa.ipc.MessageReader.open_stream(blob)
        head, body = reader.read_next_message(), reader.read_next_message()
        if (head.type, body.type) != ("schema", "record batch") or next(reader, None):
            raise ValueError("a blob must hold one schema and one batch")
        # Both are refused unread: reading would run a deserialiser, or inflate without bound.
        if b"ARROW:extension" in head.metadata.to_pybytes():
            raise ValueError("extension types are not allowed")
        if body.metadata_version != pa.MetadataVersion.V5 or _is_compressed(body):
            raise ValueError("compressed tables are not allowed")
        schema = pa.ipc.read_schema(head)
        for field in schema:
            _check_type(field.type)
        batch = pa.ipc.read_record_batch(body, schema)
        batch.validate()
        if sum(b.size for a in batch.columns for b in a.buffers() if b is not None) > len(blob):
            raise ValueError("columns share their buffers")
        batch.validate(full=True)
        for array in batch.columns:
            _check_range(array)
    except (pa.ArrowException, OSError, StopIteration, struct.error) as error:
        raise ValueError(f"unreadable Arrow data: {error}") from error
    return list(batch.columns)


def _is_compressed(message: Any) -> bool:
    """pyarrow tells this only by decompressing, so look in the message's flatbuffer."""
    data = message.metadata.to_pybytes()

    def number(layout: str, at: int) -> int:
        return int(struct.unpack_from(layout, data, at)[0])

    def field_offset(table: int, field: int) -> int:
        vtable, slot = table - number("<i", table), 4 + 2 * field
        return number("<H", vtable + slot) if slot < number("<H", vtable) else 0

    root = number("<I", 0)
    pointer = root + field_offset(root, _MESSAGE_HEADER)
    return field_offset(pointer + number("<I", pointer), _BATCH_COMPRESSION) != 0


def _check_type(kind: Any) -> None:
    if pa.types.is_timestamp(kind):
        _zone(kind.tz)
    elif not (
        kind in _PLAIN
        or kind == pa.date32()
        or pa.types.is_integer(kind)
        or pa.types.is_duration(kind)
    ):
        raise ValueError(f"the Arrow type {kind} is not allowed")


def _check_range(array: Any) -> None:
    if pa.types.is_timestamp(array.type):
        ticks, scale = array.view(pa.int64()), TICKS_PER_SECOND[array.type.unit]
        low, high = FIRST_SECOND * scale, (LAST_SECOND + 1) * scale
    elif array.type == pa.date32():
        ticks = array.view(pa.int32())
        low, high = (dt.datetime.min - _EPOCH).days, (dt.datetime.max - _EPOCH).days + 1
    else:
        return
    import pyarrow.compute as pc

    ends = pc.min_max(ticks).as_py()
    if ends["min"] is not None and not low <= ends["min"] <= ends["max"] < high:
        raise ValueError("a date lies outside the years 1 to 9999")


def _zone(name: str | None) -> dt.tzinfo | None:
    if not name:
        return None
    if name == "UTC":
        return dt.UTC
    if re.fullmatch(r"[+-]\d\d:\d\d", name):
        return dt.datetime.strptime(name, "%z").tzinfo
    return zoneinfo.ZoneInfo(name)


def array_json(array: Any, count: int) -> list[Any]:
    kind, head = array.type, array.slice(0, count)
    if pa.types.is_timestamp(kind):
        return _timestamps_json(array, count)
    if pa.types.is_duration(kind):
        scale = 10**9 // TICKS_PER_SECOND[kind.unit]
        ticks = head.view(pa.int64()).to_pylist()
        return [None if tick is None else duration_text(tick * scale) for tick in ticks]
    cells: list[Any] = head.to_pylist()
    if kind == pa.date32():
        return [cell and cell.isoformat() for cell in cells]
    if kind == pa.float64():
        return [c if c is None or math.isfinite(c) else float_json(c) for c in cells]
    return cells


def _timestamps_json(array: Any, count: int) -> list[str | None]:
    import numpy as np

    scale, zone = TICKS_PER_SECOND[array.type.unit], _zone(array.type.tz)
    ticks = _present_ticks(array)
    # Decided on the whole column, so that a preview shows the same text as the full table.
    dates_only = zone is None and not (ticks % (_DAY * scale)).any()
    head = array.slice(0, count)
    seconds, fractions = np.divmod(ticks[: len(head) - head.null_count], scale)
    offsets = _utc_offsets(seconds.tolist(), zone) if zone else []
    local = (seconds + (offsets or 0)).astype("datetime64[s]")
    texts = np.datetime_as_string(local, "D" if dates_only else "s").tolist()
    for place in np.flatnonzero(fractions).tolist():
        texts[place] += f".{int(fractions[place]) * 10**9 // scale:09}".removesuffix("000")
    if zone:
        suffixes = {offset: _offset_text(offset) for offset in set(offsets)}
        texts = [text + suffixes[offset] for text, offset in zip(texts, offsets, strict=True)]
    present = iter(texts)
    return [next(present) if valid else None for valid in head.is_valid().to_pylist()]


def _present_ticks(array: Any) -> Any:
    import numpy as np

    present = array.drop_null()
    if len(present) == 0:
        return np.empty(0, np.int64)
    # Array.to_numpy would import pandas.
    return np.frombuffer(present.buffers()[1], np.int64, len(present), present.offset * 8)


def _utc_offsets(seconds: list[int], zone: dt.tzinfo) -> list[int]:
    def offset_at(second: int) -> int:
        moment = _EPOCH.replace(tzinfo=dt.UTC) + dt.timedelta(0, second)
        return int((moment.astimezone(zone).utcoffset() or dt.timedelta()).total_seconds())

    # Only on a day when the clocks change is each time looked up.
    days = {second // _DAY for second in seconds}
    ends = {day: (offset_at(day * _DAY), offset_at(day * _DAY + _DAY - 1)) for day in days}
    steady = {day: first for day, (first, last) in ends.items() if first == last}
    return [steady[day] if (day := s // _DAY) in steady else offset_at(s) for s in seconds]


def _offset_text(seconds: int) -> str:
    return dt.time(tzinfo=dt.timezone(dt.timedelta(0, seconds))).isoformat()[len("00:00:00") :]


def array_series(array: Any) -> Any:
    """Give the column as a pandas Series in which integers and booleans survive missing cells."""
    import pandas as pd

    if array.null_count and (pa.types.is_integer(array.type) or array.type == pa.bool_()):
        nullable = {pa.bool_(): pd.BooleanDtype(), pa.uint64(): pd.UInt64Dtype()}
        return array.to_pandas(types_mapper=lambda kind: nullable.get(kind, pd.Int64Dtype()))
    return array.to_pandas()
