"""This module checks a tree from the sandbox, so that nothing later can trip over it."""

import math
from collections.abc import Sequence
from typing import Any

from tabwright_sandbox.values.limits import ITEM_BYTES, MAX_DEPTH, Allowance
from tabwright_sandbox.values.scalars import SCALARS, scalar_python

LISTS = ("tuple", "set", "array", "pandas_array", "index")
RECORDS = ("dict", "fields")


def check(tree: Any, blobs: Sequence[bytes]) -> dict[int, list[Any]]:
    """Give the Arrow arrays of each blob, if all is in order."""
    checker = _Checker(blobs)
    checker.nodes([tree], 0)
    _require(len(checker.arrays) == len(blobs), "a blob belongs to no table")
    return checker.arrays


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


class _Checker:
    def __init__(self, blobs: Sequence[bytes]) -> None:
        self.blobs = blobs
        self.arrays: dict[int, list[Any]] = {}
        self.allowance = Allowance()

    def nodes(self, nodes: Any, depth: int) -> None:
        _require(type(nodes) is list, "a list is expected")
        _require(depth <= MAX_DEPTH + 1, "it is nested too deeply")
        size = ITEM_BYTES * len(nodes)
        self.allowance.expect(size)
        for node in nodes:
            kind = type(node)
            if kind is str:
                size += len(node.encode())
            elif kind is float:
                _require(math.isfinite(node), "a number is not finite")
            elif kind is int:
                _require(node.bit_length() <= 64, "a long integer is not tagged")
            elif kind is list:
                self.nodes(node, depth + 1)
            elif kind is dict:
                self.tagged(node, depth + 1)
            else:
                _require(node is None or kind is bool, "a node is not JSON")
        self.allowance.spend(size)

    def tagged(self, node: dict[str, Any], depth: int) -> None:
        tag = node["t"]
        if tag in SCALARS:
            self.allowance.spend(len(node["v"].encode()))
            scalar_python(node)
        elif tag == "table":
            self.table(node, depth)
        else:
            _require(tag in LISTS or tag in RECORDS, "a tag is unknown")
            self.nodes(node["v"], depth)
            if tag in RECORDS:
                self.nodes(node["k"], depth)
                _require(len(node["k"]) == len(node["v"]), "keys and values differ in number")

    def table(self, node: dict[str, Any], depth: int) -> None:
        rows, index, data = node["rows"], node["index"], node["columns"]
        _require(type(rows) is int and rows >= 0, "a row count is wrong")
        _require(type(node["series"]) is type(node["show_index"]) is bool, "a flag is wrong")
        _require(type(index) is type(data) is list, "columns are not a list")
        columns = index + data
        self.allowance.spend(0, cells=rows * max(len(columns), 1))
        self.nodes([column["label"] for column in columns], depth)
        lengths = []
        for column in columns:
            if "cells" in column:
                self.nodes(column["cells"], depth)
                lengths.append(len(column["cells"]))
        if node["blob"] is not None:
            lengths += map(len, self.blob(node["blob"]))
        _require(lengths == [rows] * len(columns), "columns do not match the table's size")

    def blob(self, number: Any) -> list[Any]:
        from tabwright_sandbox.values.arrow import read_arrays

        _require(type(number) is int and 0 <= number < len(self.blobs), "a blob is missing")
        _require(number not in self.arrays, "a blob is used twice")
        self.allowance.spend(len(self.blobs[number]))
        self.arrays[number] = read_arrays(self.blobs[number])
        return self.arrays[number]
