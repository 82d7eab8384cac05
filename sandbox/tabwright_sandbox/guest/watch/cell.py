"""This module defines the watcher of one kernel, and of each cell that runs in it."""

import ast
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pandas as pd

from tabwright_sandbox.protocol.limits import checking_seconds
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from .. import sql
from . import leaders, receipt
from .budget import Budget, OutOfTime
from .checks import CHECKS
from .record.context import CheckContext, Tables
from .record.derivation import Derivation
from .record.disk import DiskTable
from .record.graph import Op, Site
from .record.instrument import Instrumenter
from .record.lineage import inherit
from .record.recorder import Recorder
from .record.rerun import PastCell, Rerun, TableName
from .record.syntax import Block

if TYPE_CHECKING:
    from .sql.calls import SqlCalls

MAX_WARNINGS = 8
# These are the shares of a cell's budget that any one check, and all reruns together, may take.
_ONE_CHECK, _RERUNS = 0.4, 0.3

_IGNORE_ALL = ("ignore", None, Warning, None, 0)
_INSPECTORS: dict[str, list[Callable[..., Any]]] = {}
for _check in (*CHECKS, leaders):
    for _name in getattr(_check, "OPERATIONS", ()):
        _INSPECTORS.setdefault(_name, []).append(_check.inspect)


class Watch:
    def __init__(self, tables: Mapping[str, pd.DataFrame], namespace: dict[str, Any]) -> None:
        files = {name: item for name, item in namespace.items() if type(item) is sql.ParquetFiles}
        # `df` comes after the table that it is a second name of.
        first = {id(item): name for name, item in reversed(files.items())}
        on_disk = {name: DiskTable(item) for name, item in files.items() if first[id(item)] == name}
        self.context = CheckContext(Tables(tables, on_disk))
        self.recorder = Recorder(namespace, self._inspect)
        self.sql: SqlCalls | None = None
        self.unchecked_variables: set[str] = set()
        self.timeout = 30.0
        """This is the time limit of the next cell, from which its checks get their budget."""
        self.budget = Budget(0)
        self.past: dict[int, PastCell] = {}
        self.given: dict[str, Any] = {}
        """These variables were there before any cell, or were handed in."""
        for name in self.context.tables:
            self.adopt(name, namespace.get(name))
        for name in tables:
            if "df" in namespace and namespace["df"] is namespace.get(name):
                self.given["df"] = TableName(name)

    def adopt(self, name: str, obj: object) -> None:
        """Count a variable as coming from the data."""
        op = self.recorder.variables[name] = Op("<table>")
        inherit(op, obj)
        op.table, op.raw = name, name in self.context.tables
        op.has_columns |= name in self.context.on_disk
        op.release()
        if not op.raw:
            self.given[name] = obj
        self.context.table_ops[name] = op
        self.recorder.track(op, obj)

    def begin(
        self, source: str, filename: str, question: str = "", rows_of: int | None = None
    ) -> "WatchedCell":
        self.recorder.cell += 1
        self.budget = Budget(checking_seconds(self.timeout))
        self.past[self.recorder.cell] = PastCell(source)
        self.recorder.faults.clear()
        self.context.source = self.context.cells[self.recorder.cell] = source
        with self.guarded():
            self._watch_sql(source)
        if rows_of is not None:
            self.context.room = math.inf
        return WatchedCell(self, question, rows_of)

    def _watch_sql(self, source: str) -> None:
        if self.sql is None and "duckdb" in source:
            from .sql.calls import SqlCalls

            self.sql = SqlCalls(self.recorder, self.context, self._check)
            self.recorder.see_sql = self.sql.see
        for name, table in sql.on_disk.items():
            if name in self.context.on_disk:
                self.recorder.track(self.context.table_ops[name], table, any_kind=True)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """The watcher's own faults and warnings are none of the code's."""
        # Unlike catch_warnings, this does not make Python forget which warnings it has shown.
        filters: Any = warnings.filters
        filters.insert(0, _IGNORE_ALL)
        try:
            yield
        except Exception as error:
            self.recorder.fault(error)
        finally:
            filters.remove(_IGNORE_ALL)

    def _inspect(self, op: Op) -> None:
        if op.table is None:
            return
        if op.name in receipt.KINDS:
            with self.guarded():
                if step := receipt.recognise(op):
                    op.step = op.last_step = step
                    self.context.room -= receipt.keep_rows(
                        step, self.context.room, self.recorder.sharing.own
                    )
        self._check(op)

    def _check(self, op: Op) -> None:
        for inspect in _INSPECTORS.get(op.name, ()) if op.table else ():
            with self.guarded():
                try:
                    with self.budget.spending(_ONE_CHECK):
                        suspicion = inspect(op, self.context)
                except OutOfTime:
                    op.notes["cut short"], suspicion = True, None
                if suspicion:
                    op.suspicions = [*op.suspicions, suspicion]


class WatchedCell:
    def __init__(self, watch: Watch, question: str, rows_of: int | None) -> None:
        self._watch, self._recorder = watch, watch.recorder
        self._question, self._rows_of = question, rows_of
        self._number = watch.recorder.cell
        self._watched = False
        self._ended_at = 0.0
        self._block = Block([])
        self._derivation: Derivation | None = None

    def instrument(self, tree: ast.Module) -> ast.Module:
        with self._watch.guarded():
            self._block = Block([tree])
            self._recorder.prepare_for(tree)
            tree = Instrumenter(self._recorder).module(tree)
            self._watched = True
        return tree

    def __enter__(self) -> "WatchedCell":
        self._recorder.start()
        self._began = time.process_time(), len(sys.modules)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._recorder.stop()
        if error is None:
            seconds, modules = self._began
            seconds = time.process_time() - seconds
            # A second run does not pay for a library's first import.
            is_first_use = len(sys.modules) > modules + 20 and seconds < self._watch.timeout / 5
            self._watch.past[self._number].seconds = seconds / 20 if is_first_use else seconds
        self._ended_at = time.perf_counter()

    def report(self, value: object, has_value: bool, fetched: object) -> dict[str, Any]:
        """`fetched` is the value, with the rows of any query in it in place of that query."""
        report: dict[str, Any] = {"columns": {}, "steps": [], "warnings": []}
        if self._watched:
            with self._watch.guarded():
                derivation = self._derivation = self._tell(value, has_value, fetched)
                report["columns"] = derivation.columns()
                report["warnings"] = self._warnings(derivation)
                report["steps"] = receipt.row_counts(derivation)
                report["sampled"] = receipt.sampled_tables(derivation)
                report["leaders"] = leaders.leaders(derivation)
        report["warnings"] += self._went_unchecked()
        return report

    def rows(self) -> dict[str, pd.DataFrame]:
        """Give the rows that step `rows_of` of the receipt kept, dropped or left unmatched."""
        namespace = self._recorder.namespace
        derivation = self._derivation or self._tell(namespace.get("result"), "result" in namespace)
        found, number = receipt.in_derivation(derivation), self._rows_of or 0
        if not 1 <= number <= len(found):
            have = f"its steps are 1 to {len(found)}" if found else "it has no steps"
            raise ValueError(f"This answer has no step {number}: {have}.")
        rows = found[number - 1][0].rows
        if rows is None:
            raise ValueError(
                f"Step {number} belongs to an earlier answer and is too large to have been kept: "
                "open it from that answer."
            )
        return {name: pd.DataFrame(part) for name, part in rows().items()}

    def _tell(self, value: object, has_value: bool, fetched: object = None) -> Derivation:
        recorder = self._recorder
        shown = [op for op in recorder.statements if _shows(op, charts_only=has_value)]
        roots = [*self._answer(value), *shown] if has_value else shown
        derivation = Derivation(roots, self._watch.context.tables, self._question, self._number)
        if self._watch.sql and (queries := [op for op in derivation.ops if "query" in op.notes]):
            seconds = time.perf_counter() - self._ended_at
            for op in queries:
                is_value = op.identity == id(value) and isinstance(fetched, pd.DataFrame)
                self._watch.sql.settle(op, fetched if is_value else None, seconds)
            derivation = Derivation(roots, derivation.tables, self._question, self._number)
        derivation.value, derivation.has_value = fetched, has_value
        derivation.rerun = self._rerun(derivation)
        derivation.statements, derivation.errors = recorder.statements, recorder.errors
        derivation.uses_duckdb = self._watch.sql is not None
        derivation.variables_read = self._block.reads
        return derivation

    def _rerun(self, derivation: Derivation) -> Rerun:
        watch, namespace = self._watch, self._recorder.namespace
        modules = {name: one for name, one in namespace.items() if type(one) is ModuleType}
        used = {op.site.cell for op in derivation.ops if op.site}
        budget = Budget(min(watch.budget.seconds * _RERUNS, watch.budget.left / 2))
        given = modules | watch.given
        return Rerun(watch.past, used, watch.context.tables, given, derivation.value, budget)

    def _answer(self, value: object) -> list[Op]:
        recorder = self._recorder
        assigned = recorder.variable("result")
        last = recorder.last_expression
        if "result" in recorder.namespace and recorder.namespace["result"] is value and assigned:
            fresh = any("result" in site.binds for site in self._sites())
            if fresh or last is None or last.identity != id(value):
                return [assigned]
        return [op] if (op := recorder.known(value) or last) else []

    def _sites(self) -> Iterator[Site]:
        return (site for site in self._recorder.sites if site.cell == self._number)

    def _warnings(self, derivation: Derivation) -> list[AnswerWarning]:
        found: dict[object, AnswerWarning] = {}
        judges: list[tuple[Callable[..., Any], Op | None]]
        judges = [(suspicion, op) for op in derivation.ops for suspicion in op.suspicions]
        judges += [(check.review, None) for check in CHECKS if hasattr(check, "review")]
        cut_short = any("cut short" in op.notes for op in derivation.ops)
        for judge, op in judges:
            with self._watch.guarded():
                try:
                    with self._watch.budget.spending(_ONE_CHECK):
                        told = judge(derivation)
                except OutOfTime:
                    cut_short, told = True, None
                for warning in told if isinstance(told, list) else filter(None, [told]):
                    derivation.found.add(warning.kind)
                    key = warning.kind, warning.line
                    if op and op.notes.get("sampled") and warning.kind != "not_checked":
                        warning = warn(warning.kind, warning.line, sampled=True, **warning.values)
                    if op and op.site and op.site.cell != self._number:
                        warning = warn(warning.kind, earlier=warning.line, **warning.values)
                    found.setdefault(key, warning)
        shown, late = list(found.values())[:MAX_WARNINGS], warn("not_checked", case="time")
        return [*shown, late] if cut_short and late not in shown else shown

    def _went_unchecked(self) -> list[AnswerWarning]:
        """A fault of the watcher taints what this cell made, and so the cells that use it."""
        faults, tainted = self._recorder.faults, self._watch.unchecked_variables
        if not faults and tainted.isdisjoint(self._block.reads):
            tainted -= self._block.assigns
            return []
        tainted |= self._block.assigns | self._block.changes | {"result"}
        error = type(faults[0]).__name__ if faults else None
        return [warn("not_checked", case="" if faults else "earlier", error=error)]


def _shows(op: Op, charts_only: bool) -> bool:
    return op.draws or (not charts_only and (op.name == "<block>" or "shown" in op.notes))
