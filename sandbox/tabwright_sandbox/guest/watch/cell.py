"""The watcher of one kernel, and of each cell that runs in it."""

import ast
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd

from . import steps
from .checks import CHECKS
from .context import Context
from .graph import Op, Site
from .instrument import Instrumenter
from .lineage import inherit
from .recorder import Recorder
from .story import Finding, Story
from .syntax import Block

MAX_CONCERNS = 8
KEPT_CELLS = 3_000_000
"""How much is held, over a kernel's life, so that a later cell can list an earlier step's rows."""

_IGNORE_ALL = ("ignore", None, Warning, None, 0)
_INSPECTORS: dict[str, list[Callable[..., Any]]] = {}
for _check in CHECKS:
    for _name in getattr(_check, "OPERATIONS", ()):
        _INSPECTORS.setdefault(_name, []).append(_check.inspect)


class Watch:
    def __init__(self, tables: Mapping[str, pd.DataFrame], namespace: dict[str, Any]) -> None:
        self.context = Context(tables)
        self.recorder = Recorder(namespace, self._inspect)
        self.room: float = KEPT_CELLS
        for name in tables:
            self.adopt(name, namespace.get(name))

    def adopt(self, name: str, obj: object) -> None:
        """Count a variable as coming from the data."""
        op = self.recorder.variables[name] = Op("<table>")
        inherit(op, obj)
        op.table, op.raw = name, name in self.context.tables
        op.release()
        self.recorder.track(op, obj)

    def begin(
        self, source: str, filename: str, question: str = "", rows_of: int | None = None
    ) -> "Cell":
        self.recorder.cell += 1
        self.context.source = source
        if rows_of is not None:
            self.room = math.inf
        return Cell(self, question, rows_of)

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
        if op.name in steps.KINDS:
            with self.guarded():
                if step := steps.recognise(op):
                    op.step = op.last_step = step
                    self.room -= steps.keep_rows(step, self.room)
        for inspect in _INSPECTORS.get(op.name, ()):
            with self.guarded():
                if verdict := inspect(op, self.context):
                    op.verdicts = [*op.verdicts, verdict]


class Cell:
    def __init__(self, watch: Watch, question: str, rows_of: int | None) -> None:
        self._watch, self._recorder = watch, watch.recorder
        self._question, self._rows_of = question, rows_of
        self._number = watch.recorder.cell
        self._watched = False
        self._reads: set[str] = set()
        self._story: Story | None = None

    def instrument(self, tree: ast.Module) -> ast.Module:
        with self._watch.guarded():
            self._reads = Block([tree]).reads
            tree = Instrumenter(self._recorder).module(tree)
            self._watched = True
        return tree

    def __enter__(self) -> "Cell":
        self._recorder.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._recorder.stop()

    def report(self, value: object, has_value: bool) -> dict[str, Any]:
        report: dict[str, Any] = {"columns": {}, "steps": [], "concerns": []}
        if self._watched:
            with self._watch.guarded():
                story = self._story = self._tell(value, has_value)
                report["columns"] = story.columns()
                report["concerns"] = self._concerns(story)
                report["steps"] = steps.receipt(story)
        return report

    def rows(self) -> dict[str, pd.DataFrame]:
        """The rows that step `rows_of` of this cell's receipt kept, dropped or left unmatched."""
        namespace = self._recorder.namespace
        story = self._story or self._tell(namespace.get("result"), "result" in namespace)
        found, number = steps.in_story(story), self._rows_of or 0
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

    def _tell(self, value: object, has_value: bool) -> Story:
        recorder = self._recorder
        shown = [op for op in recorder.statements if _shows(op, charts_only=has_value)]
        roots = [*self._answer(value), *shown] if has_value else shown
        story = Story(roots, self._watch.context.tables, self._question, self._number)
        story.value, story.has_value = value, has_value
        story.statements, story.errors = recorder.statements, recorder.errors
        story.variables_read = self._reads
        return story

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

    def _concerns(self, story: Story) -> list[dict[str, Any]]:
        findings: dict[object, dict[str, Any]] = {}
        judges = [(verdict, op.site) for op in story.ops for verdict in op.verdicts]
        judges += [(check.review, None) for check in CHECKS if hasattr(check, "review")]
        for judge, site in judges:
            with self._watch.guarded():
                if finding := judge(story):
                    earlier = bool(site and site.cell != self._number)
                    story.found.add(finding.kind)
                    findings.setdefault((finding.kind, finding.line), _concern(finding, earlier))
        return list(findings.values())[:MAX_CONCERNS]


def _shows(op: Op, charts_only: bool) -> bool:
    return op.draws or (not charts_only and (op.name == "<block>" or "shown" in op.notes))


def _concern(finding: Finding, earlier: bool) -> dict[str, Any]:
    place = f"Line {finding.line}" if finding.line else "The code"
    text = f"{place}{' of an earlier answer' if earlier else ''} {finding.text}"
    return {
        "kind": finding.kind,
        "message": f"{text} ({finding.values})." if finding.values else f"{text}.",
        "masked": f"{text}.",
        "line": None if earlier else finding.line,
    }
