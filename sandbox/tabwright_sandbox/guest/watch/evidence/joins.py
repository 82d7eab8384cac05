"""This module defines the two sides of a join, and which of their rows found a partner."""

from functools import cached_property
from typing import Any

import pandas as pd

from ..record.graph import FRAMES, Op, listed


class Side:
    def __init__(self, op: Op, keys: list[Any]) -> None:
        frame = op.value.to_frame() if isinstance(op.value, pd.Series) else op.value
        self.op, self.names, self.rows = op, keys, len(frame)
        self.columns = set(frame.columns)
        self.keys = [_key_values(frame, key) for key in keys] or [
            frame.index.get_level_values(level) for level in range(frame.index.nlevels)
        ]

    @cached_property
    def index(self) -> Any:
        return (
            pd.Index(self.keys[0]) if len(self.keys) == 1 else pd.MultiIndex.from_arrays(self.keys)
        )

    @cached_property
    def unique(self) -> bool:
        start = self.index if self.rows <= 2000 else self.index[:2000]
        return bool(start.is_unique and self.index.is_unique)

    def unmatched(self, other: "Side") -> Any:
        return ~self.index.isin(other.index)

    def lost(self, other: "Side") -> Any:
        """A row that a query's WHERE would reject anyway is no loss."""
        return self.unmatched(other) & self.op.notes.get("wanted", True)


def _key_values(frame: Any, key: Any) -> Any:
    if not pd.api.types.is_hashable(key):
        return key
    return frame[key] if key in frame.columns else frame.index.get_level_values(key)


def sides(op: Op) -> tuple[Side, Side, str] | None:
    """Give the left and right side and the kind of join; None if this is no join on keys."""
    right = op.operand(0, "right" if op.name == "merge" else "other")
    if not (op.subject and right and all(isinstance(v, FRAMES) for v in (op.source, right.value))):
        return None
    if op.name == "join":
        how, left_on, right_on = op.argument(2, "how", "left"), listed(op.argument(1, "on")), []
    else:
        how, on = op.argument(1, "how", "inner"), listed(op.argument(2, "on"))
        left_on = on or listed(op.argument(3, "left_on"))
        right_on = on or listed(op.argument(4, "right_on"))
        if not (left_on or right_on or op.argument(5, "left_index")):
            left_on = right_on = [name for name in op.source.columns if name in right.value.columns]
    return None if how == "cross" else (Side(op.subject, left_on), Side(right, right_on), how)
