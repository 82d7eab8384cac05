"""This module tells whether two answers differ, and puts the second in a few words."""

import math
import numbers
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tabwright_common.text import shorten

_MOST_ITEMS = 20_000
_SHOWN_ITEMS = 5
_NUMBER = re.compile(r"(-?\d[\d,]*(?:\.\d+)?)")

Items = list[tuple[tuple[Any, ...], Any]]
"""These are the single values in an answer, each after the labels that lead to it."""


class Alternative(NamedTuple):
    differs: bool
    shown: str | None = None
    """This is the other answer, or the part of it that changes most. It comes from cells."""
    has_new_gaps: bool = False


def items_of(value: Any) -> Items:
    """It raises ValueError for an answer that is too large, or too strange, to compare."""
    found: Items = []
    for item in _items(value, ()):
        found.append(item)
        if len(found) > _MOST_ITEMS:
            raise ValueError("too large to compare")
    return found


def _items(value: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    parts: Any
    if isinstance(value, pd.DataFrame | pd.Series):
        if value.size > _MOST_ITEMS:
            raise ValueError("too large to compare")
        if isinstance(value, pd.DataFrame):
            value = _by_label(value)
        # Row numbers are no part of an answer.
        numbered = value.index.dtype.kind == "i" and value.index.names == [None]
        labels = range(len(value)) if numbered else map(_label, value.index)
        if isinstance(value, pd.DataFrame):
            names = list(map(_label, value.columns))
            rows = (dict(zip(names, row, strict=True)) for row in value.to_numpy(object).tolist())
            parts = zip(labels, rows, strict=True)
        else:
            parts = zip(labels, value.tolist(), strict=True)
    elif isinstance(value, Mapping):
        parts = ((_label(key), item) for key, item in value.items())
    elif isinstance(value, set | frozenset):
        parts = enumerate(sorted(value, key=str))
    elif isinstance(value, np.ndarray) and not value.ndim:
        parts = [(0, value.item())]
    elif pd.api.types.is_scalar(value):
        yield path, value
        return
    elif isinstance(value, list | tuple | np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        parts = enumerate(value)
    else:
        raise ValueError("not a plain value")
    for label, part in parts:
        yield from _items(part, (*path, label))


def _by_label(frame: pd.DataFrame) -> Any:
    """A query gives its groups as a first column, in an order that may change from run to run."""
    if frame.shape[1] > 1 and len(frame) > 1 and frame.index.names == [None]:
        first = frame.iloc[:, 0]
        if frame.index.dtype.kind == "i" and first.dtype.kind != "f" and first.is_unique:
            rest = frame.iloc[:, 1] if frame.shape[1] == 2 else frame.iloc[:, 1:]
            return rest.set_axis(pd.Index(first, name="label"))
    return frame


def _label(label: Any) -> str:
    text = ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)
    return text.removesuffix(" 00:00:00")


def compare(actual: Items, other: Items, tolerance: float = 0.0) -> Alternative:
    """Numbers differ when they are further apart than `tolerance`, as a share of the larger."""
    before, after = dict(actual), dict(other)
    pairs = [(before[path], value, path) for path, value in other if path in before]
    if len(before) < len(actual) or len(after) < len(other):
        pairs = [(a, b, path) for (_, a), (path, b) in zip(actual, other, strict=False)]
    gap, path, value = max(
        ((_gap(a, b), path, b) for a, b, path in pairs), key=lambda x: x[0], default=(0, (), None)
    )
    moved = gap > max(tolerance, 1e-9)
    if not moved and len(actual) == len(other) and before.keys() == after.keys():
        return Alternative(False)
    if not moved and after.keys() <= before.keys():
        return Alternative(True)  # It only lacks some items.
    shown = _shown(path, value, in_part=True) if moved else None
    if 0 < len(other) <= _SHOWN_ITEMS:
        shown = shorten(", ".join(_shown(*item) for item in other), 120)
    elif new := [item for item in other if item[0] not in before]:
        shown = _shown(*new[0])
    return Alternative(True, shown, any(pd.isna(b) and not pd.isna(a) for a, b, _ in pairs))


def _gap(one: Any, other: Any) -> float:
    if pd.isna(one) or pd.isna(other):
        return float(pd.isna(one) != pd.isna(other))
    if one == other:
        return 0.0
    if isinstance(one, str) and isinstance(other, str):
        # A sentence may hold the numbers of an answer.
        first, second = _NUMBER.split(one), _NUMBER.split(other)
        if first[::2] != second[::2] or "." not in "".join(first[1::2]):
            return 1.0
        pairs = zip(first[1::2], second[1::2], strict=True)
        return max(_gap(float(a.replace(",", "")), float(b.replace(",", ""))) for a, b in pairs)
    if isinstance(one, numbers.Real) and isinstance(other, numbers.Real):
        a, b = float(one), float(other)
        return abs(a - b) / max(abs(a), abs(b)) if math.isfinite(a - b) else 1.0
    return 1.0


def _shown(path: tuple[Any, ...], value: Any, in_part: bool = False) -> str:
    labels = [label[:40] for label in path if isinstance(label, str)]
    text = f"{', '.join(labels)} = {briefly(value)}" if labels else briefly(value)
    return f"…, {text}, …" if in_part and not labels else text


def briefly(value: Any) -> str:
    if isinstance(value, str):
        return repr(shorten(value, 60))
    if isinstance(value, float | np.floating):
        if 1000 <= math.fabs(value) < 1e15:
            return f"{value:.2f}".rstrip("0").rstrip(".")
        return f"{value:.6g}"
    return _label(value)[:40]
