"""This module tells when merely holding a value could change what the code does.

numpy refuses to resize an array that anything refers to, even weakly. And pandas copies a buffer
before a write if another frame shares it, so an array over the same buffer would miss the write.
Where the code may do either, the watcher works on copies of its own.
"""

import ast
from typing import Any

import numpy as np
import pandas as pd

# Copies of a larger frame would take memory that the code may need.
_MOST_CELLS = 5_000_000
_EXPOSES_BUFFER = frozenset({"values", "to_numpy", "array", "asarray", "asanyarray", "__array__"})


class Sharing:
    """It remembers across cells, since one may share a buffer and a later one write to it."""

    def __init__(self) -> None:
        self.resizes = self.keeps_apart = self._exposes = False

    def read(self, tree: ast.AST) -> None:
        writes = False
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                self.resizes |= node.attr == "resize"
                self._exposes |= node.attr in _EXPOSES_BUFFER
                writes |= node.attr == "update"
            elif isinstance(node, ast.keyword):
                self.keeps_apart |= node.arg == "copy"
                writes |= node.arg in ("inplace", "out")
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                # Setting a whole column writes into no buffer.
                writes |= not isinstance(getattr(node.slice, "value", None), str)
            writes |= isinstance(node, ast.AugAssign) and _may_be_array(node)
        self.keeps_apart |= self.resizes or (self._exposes and writes)

    def own(self, value: Any) -> Any:
        """Give the value in a form that the watcher may hold."""
        if not self.keeps_apart:
            return value
        if isinstance(value, pd.DataFrame | pd.Series):
            return value.copy() if value.size <= _MOST_CELLS else value
        return value.copy() if isinstance(value, np.ndarray) else value


def _may_be_array(node: ast.AugAssign) -> bool:
    return not isinstance(node.value, ast.JoinedStr | ast.List)
