"""This module receives values from the rewritten code and links them into a graph of operations."""

import ast
import functools
import re
import sys
import threading
import time
import types
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .graph import CONTAINERS, FRAMES, SCALARS, Op, Site
from .lineage import inherit
from .syntax import MUTATORS
from .variables import TRACKED, Variables

RECORDER = "__tabwright__"
WATCHED_PASSES = 12
# Holding anything else, such as an open file, could delay its clean-up.
_HELD = (*TRACKED, *CONTAINERS, *SCALARS, types.ModuleType, pd.Grouper, pd.NamedAgg)


class _Open:
    """It is true here, and false in any other process that a function is sent to."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return bool, ()


def _harmless(method: Callable[["Recorder", Site], object]) -> Callable[["Recorder", int], bool]:
    @functools.wraps(method)
    def guarded(self: "Recorder", number: int) -> bool:
        try:
            return self.thread == threading.get_ident() and bool(method(self, self.sites[number]))
        except Exception as error:
            self.fault(error)
            return False

    return guarded


class Recorder(Variables, _Open):
    def __init__(self, namespace: dict[str, Any], inspect: Callable[[Op], None]) -> None:
        super().__init__(namespace)
        self.sites: list[Site] = []
        self.thread: int | None = None
        self.cell = 0
        self.faults: list[Exception] = []
        """These are the failures of the watcher itself in the current cell."""
        self.statements: list[Op] = []
        """These are the expression statements and assignments of the current cell."""
        self.errors: dict[Site, dict[tuple[str, str], int]] = {}
        self.last_expression: Op | None = None
        self.see_sql: Callable[[Op, Any, float], None] | None = None
        """Once code uses DuckDB, this sees each operation first, with its value and its time."""
        self._inspect = inspect
        self._gates: dict[Site, str] = {}
        self._bodies: dict[Site, list[Op]] = {}
        self._holding: set[Site] = set()
        self._targets: set[Site] = set()

    def register(self, site: Site) -> int:
        self.sites.append(site)
        return len(self.sites) - 1

    def open_gate(self, site: Site) -> str:
        name = self._gates.setdefault(site, f"__tabwright_{len(self._gates)}__")
        site.passes, self.namespace[name] = 0, _Open()
        return name

    def start(self) -> None:
        self.namespace[RECORDER] = self
        self.statements, self.errors, self.last_expression = [], {}, None
        for site in self._gates:
            self.open_gate(site)
        self.thread = threading.get_ident()

    def stop(self) -> None:
        self.thread = None
        while self._holding:
            self._holding.pop().value = None
        while self._targets:
            self._targets.pop().target = None

    def fault(self, error: Exception) -> None:
        if len(self.faults) < 20:
            # Its traceback would keep the frames of the code, and their tables, alive.
            self.faults.append(error.with_traceback(None))

    def see(self, number: int, value: Any) -> Any:
        if self.thread == threading.get_ident():
            try:
                self._see(self.sites[number], value)
            except Exception as error:
                self.fault(error)
        return value

    @_harmless
    def enter(self, site: Site) -> bool:
        site.passes += 1
        if site.passes > WATCHED_PASSES:
            self.namespace[self._gates[site]] = False
            return False
        function = (site.function or site).op
        for key in site.binds:
            self.variables[key] = self._alias("<parameter>", site, function and function.hint)
        return True

    @_harmless
    def defined(self, site: Site) -> None:
        self.variables[site.key] = site.op = self._function(site)

    @_harmless
    def caught(self, site: Site) -> None:
        error, seen = sys.exception(), self.errors.setdefault(site, {})
        text = error.args[0] if error and error.args and isinstance(error.args[0], str) else ""
        key = (type(error).__name__, text[:200])
        if key not in seen and len(seen) >= 50:
            key = next(reversed(seen))
        seen[key] = seen.get(key, 0) + 1

    @_harmless
    def after(self, site: Site) -> None:
        """Whatever a branch or loop may have written depends on what steered it."""
        control = Op("<block>", site)
        if site.subject and site.subject.op:
            control.influences.append(site.subject.op)
        if site.kind == "unwatched" or site.passes > WATCHED_PASSES:
            control.words = site.words
            control.influences += filter(None, map(self.variable, site.reads))
        inherit(control, None)
        for key in site.writes:
            self._influence(key, control)
        if control.words:
            self.statements.append(control)

    @_harmless
    def stored(self, site: Site) -> None:
        op = self._operation(site)
        target = site.subject.target() if site.subject and site.subject.target else None
        if isinstance(target, TRACKED):
            self._finish(op, target)
            self.track(op, target)
        else:
            op.notes["temporary"] = bool(site.subject and site.subject.target)
            self._finish(op, None)
            if not op.notes["temporary"]:
                for key in (site.key, *site.writes):
                    self._influence(key, op)
        self.statements.append(op)

    def _see(self, site: Site, value: Any) -> None:
        if site.kind == "name":
            op = self._load(site, value)
        elif site.kind == "function":
            op = self._function(site)
            op.hint = self._latest
        else:
            op = self._evaluated(site, value)
        site.op = op
        if self.see_sql:
            site.seen_at = time.perf_counter()
        if op.reference:
            self._latest = op
        if site.function:
            self._bodies.setdefault(site.function, []).append(op)
        if site.binds:
            bound = self._alias("<each>", site, op) if site.iterated else op
            self.variables.update(dict.fromkeys(site.binds, bound))
        if site.statement:
            self.last_expression, op.notes["shown"] = op, True
        if site.statement or (site.binds and not site.iterated):
            self.statements.append(op)
        elif not site.function and not site.iterated:
            self._hold(site, value)

    def _hold(self, site: Site, value: Any) -> None:
        """Keep a value until the operation that takes it has been inspected."""
        site.target = None
        if site.written and isinstance(value, TRACKED):
            if not (self.sharing.resizes and isinstance(value, np.ndarray)):
                site.target = weakref.ref(value)
                self._targets.add(site)
            value = (
                value.copy(deep=False)
                if site.written == "call" and isinstance(value, FRAMES)
                else None
            )
        if isinstance(value, _HELD):
            site.value = self.sharing.own(value)
            self._holding.add(site)

    def _function(self, site: Site) -> Op:
        op = Op("<function>", site)
        op.words = site.words
        op.influences = self._bodies[site] = []
        return self._with_reads(op)

    def _take(self, site: Site) -> Op | None:
        if site.kind == "literal":
            op = Op("<literal>", site)
            op.value = ast.literal_eval(site.node)
            return op
        if site.kind == "key":
            return self._key(site)
        if site.op is None:
            return None
        if site in self._holding:
            self._holding.remove(site)
            site.op.value, site.value = site.value, None
        return site.op

    def _key(self, site: Site) -> Op:
        op = self._operation(site)
        values = [part.value for part in op.args]
        if isinstance(site.node, ast.Slice):
            given = iter(values)
            bounds = (site.node.lower, site.node.upper, site.node.step)
            inherit(op, slice(*(next(given) if bound else None for bound in bounds)))
        else:
            inherit(op, tuple(values))
        return op

    def _operation(self, site: Site) -> Op:
        subject = self._take(site.subject) if site.subject else None
        args = [op for part in site.args if (op := self._take(part))]
        kwargs = {name: op for name, part in site.kwargs if (op := self._take(part))}
        if site.kind == "call" and (not subject or isinstance(subject.value, types.ModuleType)):
            first = next((name for name in ("left", "data", "arg", "x") if name in kwargs), None)
            subject = args.pop(0) if args else kwargs.pop(first) if first else None
        return Op(site.name, site, subject, args, kwargs)

    def _evaluated(self, site: Site, value: Any) -> Op:
        op = self._operation(site)
        if site.kind == "loop":
            op.words, op.influences = site.words, self._bodies.setdefault(site, [])
            self._with_reads(op)
        elif site.kind == "call":
            self._called(op, site)
            if site.statement:
                self._filled(op)
        given = op.operands()
        if self.see_sql:
            parts = (site.subject, *site.args, *(part for _, part in site.kwargs))
            start = max((part.seen_at for part in parts if part), default=0)
            self.see_sql(op, value, time.perf_counter() - start if start else 0)
        known = self.known(value)
        owner = site.subject
        if site.kind == "call" and owner and owner.target and op.argument(None, "inplace", True):
            value, known = owner.target(), None
            op.notes["in place"] = True
            op.notes["temporary"] = owner.kind != "name" and _made_at(op.subject, owner)
        self._finish(op, value)
        for operand in given if self.see_sql else ():
            operand.release()
        if known is None:
            self.track(op, value)
        return known if known and (site.kind == "item" or op.name == "sheet_cells") else op

    def _called(self, op: Op, site: Site) -> None:
        callee = self.variables.get(site.key)
        if site.subject is None and callee:
            op.influences.append(callee)
            if callee.name == "<function>" and callee.site:
                self._with_reads(callee).hint = None
                for key in callee.site.writes:
                    self._influence(key, op)
                for operand in op.operands():
                    if isinstance(operand.value, list | dict | set):
                        operand.influences.append(op)
        elif op.name in ("query", "eval") and isinstance(text := op.argument(0, "expr"), str):
            names = re.findall(r"@(\w+)", text)
            keys = {key.rpartition(":")[2]: key for key in self.variables}
            found = {name: self.variable(keys.get(name, name)) for name in names}
            op.notes["variables"] = found
            op.influences += filter(None, found.values())
        elif callee and (site.statement or op.name in MUTATORS) and _may_change(callee):
            self._influence(site.key, op)  # As in `rows.append(x)` and `model.fit(x)`.

    def _filled(self, op: Op) -> None:
        """A call made for its effect may have put data into a buffer, a heap or a blank frame."""
        table = next((one.table for one in op.operands() if one.table), None)
        for operand in op.operands() if table and op.name not in ("print", "display") else ():
            if operand.table is None and not isinstance(operand.value, SCALARS):
                operand.influences.append(op)

    def _finish(self, op: Op, value: Any) -> None:
        try:
            inherit(op, value)
            op.value = self.sharing.own(value) if op.table else value
            self._inspect(op)
        finally:
            for operand in op.operands():
                operand.release()
                if operand.site and operand.site.kind == "key":
                    for part in operand.args:
                        part.release()
            op.release()


def _made_at(op: Op | None, site: Site) -> bool:
    return bool(op and op.site is site and op.subject and op.subject.reference)


def _may_change(op: Op) -> bool:
    return op.reference is None and not isinstance(op.value, (*SCALARS, types.ModuleType))
