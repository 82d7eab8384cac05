"""Reading an untrusted Arrow blob, and its columns as JSON."""

import datetime as dt
import math
import re
import struct
import zoneinfo
from typing import Any

import pyarrow as pa

from tabwright_sandbox.guest.value_limits import FIRST_SECOND, LAST_SECOND, TICKS_PER_SECOND
from tabwright_sandbox.value_scalars import duration_text, float_json

_EPOCH = dt.datetime(1970, 1, 1)
_PLAIN = (pa.bool_(), pa.float64(), pa.string(), pa.large_string())
# Field numbers in Arrow's Message.fbs.
_MESSAGE_HEADER = 2
_BATCH_COMPRESSION = 3


def read_arrays(blob: bytes) -> list[Any]:
    """The blob's columns, fully checked. Raises ValueError and the like for anything else."""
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
    """The first `count` cells."""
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
    scale, zone = TICKS_PER_SECOND[array.type.unit], _zone(array.type.tz)
    epoch = _EPOCH.replace(tzinfo=dt.UTC) if zone else _EPOCH
    # Decided on the whole column, so that a preview shows the same text as the full table.
    dates_only = zone is None and _all_multiples(array.view(pa.int64()), 86_400 * scale)

    def text(tick: int) -> str:
        seconds, fraction = divmod(tick, scale)
        moment = epoch + dt.timedelta(0, seconds)
        iso = (moment.astimezone(zone) if zone else moment).isoformat()
        if not fraction:
            return iso[:10] if dates_only else iso
        digits = f"{fraction * 10**9 // scale:09}".removesuffix("000")
        return f"{iso[:19]}.{digits}{iso[19:]}"

    ticks = array.slice(0, count).view(pa.int64()).to_pylist()
    texts = {tick: text(tick) for tick in set(ticks) if tick is not None}
    return [texts.get(tick) for tick in ticks]


def _all_multiples(ticks: Any, step: int) -> bool:
    import numpy as np

    present = ticks.drop_null()
    if len(present) == 0:
        return True
    numbers = np.frombuffer(present.buffers()[1], np.int64, len(present), present.offset * 8)
    return not (numbers % step).any()


def array_series(array: Any) -> Any:
    """The column as a pandas Series in which integers and booleans survive missing cells."""
    import pandas as pd

    if array.null_count and (pa.types.is_integer(array.type) or array.type == pa.bool_()):
        nullable = {pa.bool_(): pd.BooleanDtype(), pa.uint64(): pd.UInt64Dtype()}
        return array.to_pandas(types_mapper=lambda kind: nullable.get(kind, pd.Int64Dtype()))
    return array.to_pandas()
