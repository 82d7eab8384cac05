"""This module turns dataclasses into JSON and back. Values and pictures become blobs."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from typing import Any

from tabwright_sandbox.values.value import Value


def to_record(item: object, put_blob: Callable[[bytes], str]) -> Any:
    if isinstance(item, Value):
        return put_blob(item.to_bytes())
    if isinstance(item, bytes):
        return put_blob(item)
    if dataclasses.is_dataclass(item):
        fields = dataclasses.fields(item)
        return {field.name: to_record(getattr(item, field.name), put_blob) for field in fields}
    if isinstance(item, tuple):
        return [to_record(part, put_blob) for part in item]
    return item


def from_record(kind: Any, record: Any, get_blob: Callable[[str], bytes]) -> Any:
    """A field that an older record lacks takes its default, and one of a newer is passed over."""
    if record is None:
        return None
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:
        return from_record(arguments[0], record, get_blob)
    if origin is tuple:
        return tuple(from_record(arguments[0], part, get_blob) for part in record)
    if kind is Value:
        return Value.from_bytes(get_blob(record))
    if kind is bytes:
        return get_blob(record)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = _hints(kind)
        known = hints.keys() & record.keys()
        return kind(**{name: from_record(hints[name], record[name], get_blob) for name in known})
    return record


_hints: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)
