"""This module finds which operation made the value that a variable holds."""

import ast
import weakref
from typing import Any

import numpy as np

from .graph import ARRAYS, GROUPED, Op, Site
from .lineage import inherit
from .sharing import Sharing

TRACKED = (*ARRAYS, *GROUPED)


class Variables:
    """Frames and arrays are known by identity wherever they go; other values by their name."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.variables: dict[str, Op] = {}
        self._objects: dict[int, Op] = {}
        self._latest: Op | None = None
        self.sharing = Sharing()
        self._of_arrays: weakref.WeakSet[Op] = weakref.WeakSet()

    def prepare_for(self, tree: ast.AST) -> None:
        """Let go of what would stand in the way of this code."""
        self.sharing.read(tree)
        while self.sharing.resizes and self._of_arrays:
            op = self._of_arrays.pop()
            self._objects.pop(id(op.reference and op.reference()), None)
            op.reference = None

    def track(self, op: Op, value: Any, any_kind: bool = False) -> None:
        if isinstance(value, np.ndarray):
            if self.sharing.resizes:
                return
            self._of_arrays.add(op)
        if any_kind or isinstance(value, TRACKED):
            key, objects = id(value), self._objects
            op.reference = weakref.ref(value, lambda _: objects.pop(key, None))
            objects[key] = op

    def known(self, value: Any) -> Op | None:
        op = self._objects.get(id(value))
        return op if op and op.reference and op.reference() is value else None

    def variable(self, key: str) -> Op | None:
        return self.known(self.namespace.get(key)) or self.variables.get(key)

    def _influence(self, key: str, cause: Op) -> None:
        old = self.variable(key)
        value = old.reference() if old and old.reference else None
        if old and value is None and old.name != "<table>":
            old.influences.append(cause)
            old.table = old.table or cause.table
            return
        self.variables[key] = op = self._alias("<same>", cause.site, old)
        op.influences.append(cause)
        op.table, op.rows = op.table or cause.table, old.rows if old else None
        self.track(op, value)

    def _alias(self, name: str, site: Site | None, subject: Op | None) -> Op:
        op = Op(name, site, subject)
        inherit(op, None)
        return op

    def _load(self, site: Site, value: Any) -> Op:
        if op := self.known(value):
            return op
        op = self.variables.get(site.key)
        if op and op.name == "<function>":
            op.hint = self._latest
            return self._with_reads(op)
        if op is None or op.identity != id(value):
            op = self.variables[site.key] = Op("<element>", site, op)
            inherit(op, value)
            op.release()
        self.track(op, value)
        return op

    def _with_reads(self, op: Op) -> Op:
        """A function reads its outer variables when it is used, not when it is defined."""
        assert op.site
        reads = Op("<block>", op.site)
        reads.words = op.words
        reads.influences = [one for key in op.site.reads if (one := self.variable(key))]
        for function in list(reads.influences):
            if function.name == "<function>" and function.site:
                reads.influences += filter(None, map(self.variable, function.site.reads))
        inherit(reads, None)
        op.influences.append(reads)
        op.table = reads.table
        return op
