"""This module writes Python objects as a JSON tree plus Arrow blobs, and restores them.

A node is JSON's own null, boolean, number, text or list, or `{"t": tag, "v": content, ...}`.
"""

import collections
import dataclasses
import datetime as dt
import enum
import math
import sys
import types
from collections.abc import (
    Iterable,
    Iterator,
    Mapping,
    MappingView,
    Sequence,
    Set,
    Sized,
    ValuesView,
)
from typing import Any

from . import encode_scalars
from .limits import ITEM_BYTES, MAX_DEPTH, MAX_VALUE_BYTES, Allowance, ValueRefused

__all__ = ["MAX_VALUE_BYTES", "ValueRefused", "encode", "restore"]


def encode(obj: object) -> tuple[Any, list[bytes]]:
    """Encode the whole of `obj` or raise `ValueRefused`: a value is never cut."""
    encoder = _Encoder()
    return encoder.node(obj), encoder.blobs


class _Encoder:
    def __init__(self) -> None:
        self.blobs: list[bytes] = []
        self.allowance = Allowance()
        self.parents: list[int] = []

    def node(self, obj: Any) -> Any:
        scalar = encode_scalars.encode(obj)
        if scalar is not encode_scalars.NOT_SCALAR:
            self.allowance.spend(encode_scalars.size(scalar))
            return scalar
        if id(obj) in self.parents:
            raise ValueRefused("The result contains itself. Return a plain list, dict or table.")
        if len(self.parents) >= MAX_DEPTH:
            raise ValueRefused(
                f"The result is nested more than {MAX_DEPTH} deep. Flatten it into a table."
            )
        self.allowance.spend(ITEM_BYTES)
        self.parents.append(id(obj))
        node = self.container(obj)
        self.parents.pop()
        return node

    def items(self, items: Iterable[Any]) -> list[Any]:
        if isinstance(items, Sized):
            try:
                count = len(items)
            except OverflowError:
                count = sys.maxsize
            self.allowance.expect(count * ITEM_BYTES)
        return [self.node(item) for item in items]

    def record(self, tag: str, fields: Mapping[Any, Any]) -> Any:
        return {"t": tag, "k": self.items(fields), "v": self.items(fields.values())}

    def container(self, obj: Any) -> Any:
        if isinstance(obj, Mapping):
            return self.record("dict", obj)
        if isinstance(obj, enum.Enum):
            return self.node(obj.value)
        if type(obj) is not list:
            if (node := self.library_container(obj)) is not None:
                return node
            if (fields := _fields(obj)) is not None:
                return self.record("fields", fields)
        if isinstance(obj, tuple):
            return {"t": "tuple", "v": self.items(obj)}
        if isinstance(obj, Set) and not isinstance(obj, MappingView):
            return {"t": "set", "v": self.items(_in_stable_order(obj))}
        if isinstance(obj, Sequence | Iterator | Set | ValuesView):
            return self.items(obj)
        raise ValueRefused(_refusal(obj))

    def library_container(self, obj: Any) -> Any:
        # An object of a library that was never imported cannot exist.
        np, pd = sys.modules.get("numpy"), sys.modules.get("pandas")
        if np and isinstance(obj, np.ndarray | np.void):
            return self.array(np, obj)
        if pd is None:
            return None
        if _is_a(obj, "Styler"):
            obj = obj.data
        if isinstance(obj, pd.DataFrame | pd.Series):
            from .encode_tables import encode_table

            return encode_table(obj, self.items, self.allowance, self.blobs)
        if isinstance(obj, pd.Index):
            return {"t": "index", "v": self.items(obj), "names": self.items(list(obj.names))}
        if isinstance(obj, pd.api.extensions.ExtensionArray):
            return {"t": "pandas_array", "v": self.items(obj), "dtype": str(obj.dtype)}
        return None

    def array(self, np: Any, array: Any) -> Any:
        self.allowance.expect(array.size * ITEM_BYTES)
        if isinstance(array, np.matrix):
            array = np.asarray(array)
        if array.ndim == 0 and array.dtype.names:
            return self.record("fields", {name: array[name] for name in array.dtype.names})
        if array.ndim == 0:
            return self.node(math.nan if _is_a(array, "MaskedConstant") else array[()])
        # tolist() is the fast way, but turns times into integers and adds digits to float32.
        listable = array.dtype.kind in "biuUO" or array.dtype == np.float64
        items = self.items(array.tolist() if listable else array)
        return {
            "t": "array",
            "v": items,
            "dtype": "object" if array.dtype.names else str(array.dtype),
        }


def _is_a(obj: object, *names: str) -> bool:
    return any(base.__name__.endswith(names) for base in type(obj).__mro__)


def _fields(obj: Any) -> dict[str, Any] | None:
    """Give the named parts of a namedtuple, a dataclass or the result of a statistical test."""
    if isinstance(obj, tuple) and hasattr(obj, "_fields"):
        names = [*obj._fields, *getattr(obj, "_extra_fields", ())]
    elif dataclasses.is_dataclass(obj) and not isinstance(obj, type):
        names = [field.name for field in dataclasses.fields(obj)]
    elif isinstance(obj, types.SimpleNamespace) or (
        type(obj).__module__.startswith(("scipy.", "statsmodels."))
        and _is_a(obj, "Result", "Holder", "Bunch")
    ):
        names = [name for name, part in vars(obj).items() if not callable(part)]
    else:
        return None
    return {name: getattr(obj, name) for name in names if not name.startswith("_")}


def _in_stable_order(items: Iterable[Any]) -> list[Any]:
    def order(item: Any) -> tuple[int, Any]:
        if isinstance(item, Set):
            return 3, repr(_in_stable_order(item))
        if isinstance(item, str | dt.date):
            return 1, str(item)
        try:
            return (2, "") if math.isnan(item) else (0, item)
        except OverflowError:
            return 0, item
        except TypeError:
            return 2, repr(item)

    return sorted(items, key=order)


def _refusal(obj: object) -> str:
    name = type(obj).__name__
    if _is_a(obj, "GroupBy", "Resampler", "BaseWindow"):
        advice = "Finish it with an aggregation such as .sum(), .mean() or .size()."
    elif _is_a(obj, "Artist", "Grid"):
        advice = "Figures are kept anyway: return the numbers behind the chart."
    elif _is_a(obj, "BaseEstimator", "ResultsWrapper", "Results", "Model"):
        advice = "Return what the question asks of the model: coefficients, scores or predictions."
    elif hasattr(obj, "toarray"):
        advice = "Return the part that is needed, made dense with .toarray()."
    elif _is_a(obj, "ABCPolyBase", "poly1d"):
        advice = "Return its coefficients, .coef."
    elif callable(obj):
        name = "function or class"
        advice = "Call it, with parentheses, and return what it gives."
    else:
        advice = "Return a number, text, boolean, date, list, dict, Series or DataFrame."
    return f"The result holds a {name}, which is not an answer. {advice}"


def restore(tree: Any, blobs: Sequence[bytes]) -> Any:
    """Give the object that `encode` was given, as nearly as is practical."""

    def each(nodes: list[Any]) -> list[Any]:
        return [restore(node, blobs) for node in nodes]

    if isinstance(tree, list):
        return each(tree)
    if not isinstance(tree, dict):
        return tree
    match tree["t"]:
        case "tuple":
            return tuple(each(tree["v"]))
        case "set":
            return set(map(_hashable, each(tree["v"])))
        case "dict":
            return dict(zip(map(_hashable, each(tree["k"])), each(tree["v"]), strict=True))
        case "fields":
            return _restore_fields(tree["k"], each(tree["v"]))
        case "array" | "pandas_array" | "index":
            return _restore_array(tree, each(tree["v"]), each(tree.get("names", [])))
        case "table":
            from .encode_tables import restore_table

            return restore_table(tree, each, blobs)
    return encode_scalars.restore(tree)


def _hashable(item: Any) -> Any:
    if isinstance(item, list):
        return tuple(item)
    return frozenset(item) if isinstance(item, set) else item


def _restore_fields(names: list[str], parts: list[Any]) -> Any:
    """Give a namedtuple that also takes `value["name"]`, since it is shown as a record."""
    by_name = dict(zip(names, parts, strict=True))

    class Record(collections.namedtuple("Record", names, rename=True)):  # type: ignore[misc]
        def __getitem__(self, key: Any) -> Any:
            return by_name[key] if isinstance(key, str) else super().__getitem__(key)

    return Record(*parts)


def _restore_array(node: dict[str, Any], items: list[Any], names: list[Any]) -> Any:
    import numpy as np
    import pandas as pd

    if node["t"] == "index":
        if len(names) > 1:
            return pd.MultiIndex.from_tuples(items, names=names)
        return pd.Index(items, name=names[0], tupleize_cols=False)
    build: Any = np.array if node["t"] == "array" else pd.array
    try:
        return build(items, dtype=node["dtype"])
    except (TypeError, ValueError):
        return build(items, dtype=object)
