"""This is an answer's value on the host, which trusts nothing that the sandbox sent."""

import json
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from tabwright_common.text import distinct
from tabwright_sandbox.values.check import LISTS, RECORDS, check
from tabwright_sandbox.values.limits import MAX_VALUE_BYTES, ValueRefused
from tabwright_sandbox.values.scalars import SCALARS, ValueType, scalar_json, scalar_python

__all__ = ["MAX_VALUE_BYTES", "MalformedValue", "Value", "ValueRefused", "ValueType"]

_MAGIC = b"tabwright value\n"
_FORMAT_VERSION = 1
_HEADER = struct.Struct("<HQ")
_FAULTS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class MalformedValue(Exception):
    """What the sandbox sent, or the store held, is not a value."""


@dataclass(frozen=True, slots=True)
class Value:
    """This is a checked value. Make one with `from_wire`, `of` or `from_bytes`."""

    tree: Any
    blobs: tuple[bytes, ...] = field(default=(), repr=False)
    _arrays: dict[int, list[Any]] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        try:
            arrays = check(self.tree, self.blobs)
        except (*_FAULTS, ValueRefused) as error:
            raise MalformedValue(f"The value is malformed: {error!s:.200}") from error
        object.__setattr__(self, "_arrays", arrays)

    @classmethod
    def from_wire(cls, tree: Any, blobs: Iterable[bytes | memoryview] = ()) -> Self:
        return cls(tree, tuple(map(bytes, blobs)))

    @classmethod
    def of(cls, obj: object) -> Self:
        """Raise `ValueRefused` for an object that is no answer."""
        from tabwright_sandbox.values.encode import encode

        return cls.from_wire(*encode(obj))

    @property
    def type(self) -> ValueType:
        """A missing value has the type that it stands in for: NaT a date, any other a number."""
        tree = self.tree
        if _items(tree) is not None:
            return "list"
        if isinstance(tree, dict):
            if tree["t"] in SCALARS:
                return "date" if tree == {"t": "missing", "v": "NaT"} else SCALARS[tree["t"]][0]
            return "table" if tree["t"] == "table" else "record"
        if isinstance(tree, bool):
            return "boolean"
        return "text" if isinstance(tree, str) else "number"

    @property
    def shape(self) -> tuple[int, ...]:
        """It is (rows, columns) for a table, (length,) for a list or record, and else ()."""
        tree = self.tree
        if self.type == "table":
            return tree["rows"], len(tree["columns"]) + len(tree["index"]) * tree["show_index"]
        if self.type in ("list", "record"):
            return (len(tree if isinstance(tree, list) else tree["v"]),)
        return ()

    def to_json(self) -> Any:
        """Give the whole value, as objects that `json.dumps(..., allow_nan=False)` takes."""
        return self._json(self.tree, None)

    def preview(self, max_rows: int) -> Any:
        """Give the JSON form with each table, list and record cut to its first `max_rows`."""
        return self._json(self.tree, max(max_rows, 0))

    def to_python(self) -> Any:
        """Give plain Python objects, with None for missing and a DataFrame for each table."""
        return self._python(self.tree)

    def to_bytes(self) -> bytes:
        content = {"tree": self.tree, "blobs": [len(blob) for blob in self.blobs]}
        head = json.dumps(content, separators=(",", ":")).encode()
        return b"".join([_MAGIC, _HEADER.pack(_FORMAT_VERSION, len(head)), head, *self.blobs])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        start = len(_MAGIC) + _HEADER.size
        if not data.startswith(_MAGIC) or len(data) < start:
            raise MalformedValue("This is not a stored value.")
        version, length = _HEADER.unpack_from(data, len(_MAGIC))
        if version != _FORMAT_VERSION:
            raise MalformedValue("This value was stored by a newer tabwright. Upgrade to read it.")
        try:
            content = json.loads(data[start : start + length])
            tree, blobs, end = content["tree"], [], start + length
            for size in content["blobs"]:
                if size <= 0:
                    raise ValueError("a blob has no size")
                blobs.append(data[end : end + size])
                end += size
        except _FAULTS as error:
            raise MalformedValue("The stored value is damaged.") from error
        if end != len(data):
            raise MalformedValue("The stored value is damaged.")
        return cls.from_wire(tree, blobs)

    def _json(self, node: Any, limit: int | None) -> Any:
        if not isinstance(node, dict | list):
            return node
        if (items := _items(node)) is not None:
            return [self._json(item, limit) for item in items[:limit]]
        assert isinstance(node, dict)
        if node["t"] in RECORDS:
            keys = distinct([self._label(key) for key in node["k"][:limit]])
            return dict(zip(keys, self._json(node["v"], limit), strict=True))
        return self._table_json(node, limit) if node["t"] == "table" else scalar_json(node)

    def _table_json(self, node: dict[str, Any], limit: int | None) -> dict[str, Any]:
        count = node["rows"] if limit is None else min(limit, node["rows"])
        columns = []
        for source in self._sources(node):
            if isinstance(source, list):
                columns.append([self._json(cell, None) for cell in source[:count]])
            else:
                from tabwright_sandbox.values.arrow import array_json

                columns.append(array_json(source, count))
        rows = zip(*columns, strict=True) if columns else [()] * count
        return {"columns": self._column_names(node), "rows": list(map(list, rows))}

    def _python(self, node: Any) -> Any:
        if not isinstance(node, dict | list):
            return node
        if (items := _items(node)) is not None:
            return [self._python(item) for item in items]
        assert isinstance(node, dict)
        if node["t"] in RECORDS:
            return dict(zip(self._python_keys(node["k"]), self._python(node["v"]), strict=True))
        return self._frame(node) if node["t"] == "table" else scalar_python(node)

    def _python_keys(self, nodes: list[Any]) -> list[Any]:
        """Keys keep their types, unless that would lose an entry."""
        keys = [tuple(key) if isinstance(key, list) else key for key in self._python(nodes)]
        try:
            if len(set(keys)) == len(keys):
                return keys
        except TypeError:
            pass
        return distinct([self._label(node) for node in nodes])

    def _frame(self, node: dict[str, Any]) -> Any:
        import pandas as pd

        from tabwright_sandbox.values.arrow import array_series

        columns = [
            pd.Series(self._python(source), dtype=object)
            if isinstance(source, list)
            else array_series(source)
            for source in self._sources(node)
        ]
        named = dict(zip(self._column_names(node), columns, strict=True))
        return pd.DataFrame(named, index=pd.RangeIndex(node["rows"]))

    def _sources(self, table: dict[str, Any]) -> list[Any]:
        arrays = iter(self._arrays.get(table["blob"], ()))
        columns = table["index"] + table["columns"]
        sources = [column["cells"] if "cells" in column else next(arrays) for column in columns]
        return sources if table["show_index"] else sources[len(table["index"]) :]

    def _column_names(self, table: dict[str, Any]) -> list[str]:
        levels = table["index"] if table["show_index"] else []
        unnamed = ["index"] if len(levels) == 1 else [f"level_{n}" for n in range(len(levels))]
        unnamed += ["value" if table["series"] else "null"] * len(table["columns"])
        return distinct(
            [
                fallback if column["label"] is None else self._label(column["label"], " ")
                for column, fallback in zip(levels + table["columns"], unnamed, strict=True)
            ]
        )

    def _label(self, node: Any, separator: str = ", ") -> str:
        if isinstance(node, str):
            return node
        if (parts := _items(node)) is not None:
            return separator.join(filter(None, map(self._label, parts)))
        label = self._json(node, None)
        return label if isinstance(label, str) else json.dumps(label, ensure_ascii=False)


def _items(node: Any) -> list[Any] | None:
    if isinstance(node, dict) and node["t"] in LISTS:
        node = node["v"]
    return node if isinstance(node, list) else None
