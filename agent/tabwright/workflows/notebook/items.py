"""This module turns answers that had a kernel each into cells that share one."""

import ast
import builtins
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from graphlib import TopologicalSorter
from typing import Literal

from tabwright.core.syntax import Names, last_expression, names_in, replaced, sets_result
from tabwright.export.document import Code
from tabwright.records.plan import PlanStep
from tabwright.records.run import Run
from tabwright.records.solution import Solution, StepResult
from tabwright.values.compare import is_table
from tabwright.workflows.notebook import source
from tabwright.workflows.notebook.source import SHOW
from tabwright.workflows.notebook.sql_setup import FETCH, leaves_queries
from tabwright_sandbox.values.value import Value

LIBRARIES = frozenset({"pd", "np", "plt"})
READY = LIBRARIES | {"duckdb", "display", "cannot_answer", "ask_user"} | set(dir(builtins))
MAX_FROZEN_ROWS = 2_000
APART = "# Each step was worked out on its own, so each starts from a copy of what it uses."


@dataclass(eq=False, slots=True)
class Item:
    """An item is a question, a step of a plan, or a plan that is one turn among others."""

    turn: Run
    goal: str
    solution: Solution
    step: PlanStep | None = None
    number: str = ""
    """A reader knows its section by this."""
    aside: Literal["", "working", "corrected", "figures"] = ""
    """This says why it has no section of its own, and stands only in the appendix."""
    corrections: tuple[str, ...] = ()
    """The user asked `goal`, and then said these."""
    code: Code | None = None
    before: Code | None = None
    after: Code | None = None
    """These are cells of our own that set variables aside for a plan, and put them back."""
    frozen: bool = False
    """Its code holds the numbers of an earlier chart, written out."""
    data_ends: date | None = None
    """The dates that it uses reach no further, so a period that ends later is incomplete."""
    is_proven: bool = False
    """An earlier version of the report reran it on this data, and nothing new builds on it."""
    blocked: bool = False
    """It needs a step that was not done."""
    problems: list[str] = field(default_factory=list)

    @property
    def is_step(self) -> bool:
        return not self.solution.steps


def items_of(turns: Sequence[Run], tables: Sequence[str], on_disk: Collection[str]) -> list[Item]:
    items: list[Item] = []
    scope = _Scope(tables, [name for turn in turns for name in _all_names(turn.solution)])
    scope.on_disk = {*on_disk, *["df"] * (tables[0] in on_disk)}
    scope.fetches = leaves_queries(code for turn in turns for code in cells_of(turn.solution))
    for position, turn in enumerate(turns, 1):
        solution = turn.solution
        later = "\n".join(code for other in turns[position:] for code in cells_of(other.solution))
        item = Item(turn, turn.question, solution)
        if not solution.steps:
            if solution.answered:
                item.code = _cell(solution, scope.fetches, later)
                scope.note(item.code.body)
            items.append(item)
            continue
        steps = _PlanCells(
            solution, scope, later, apart=turn.kind != "explore" or bool(turn.model)
        ).items(turn)
        items += [item, *steps] if turns[1:] else steps
    return items


class _Scope:
    """These are the variables that a question's kernel starts with."""

    def __init__(self, tables: Sequence[str], taken: Sequence[str]) -> None:
        self.tables = list(tables)
        self.variables = {*tables, "df"}
        self.modules: set[str] = set()
        self.rebound: set[str] = set()
        self.on_disk: set[str] = set()
        self.fetches = False
        """An answer may be left as a query, whose rows the sandbox would fetch."""
        self._taken = {*tables, *taken}

    def unused(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        return name

    def note(self, code: str) -> None:
        names = names_in(code)
        self.rebound |= names.bound
        self.modules |= names.imported
        self.variables = (self.variables | names.bound) - self.modules

    def same_as(self, name: str) -> list[str]:
        """`df` is the first table, until a turn says otherwise."""
        pair = [n for n in dict.fromkeys([self.tables[0], "df"]) if n in self._taken]
        return pair if name in pair and not self.rebound & set(pair) else [name]

    def is_table(self, name: str) -> bool:
        return name in (*self.tables, "df") and name not in self.rebound


def cells_of(solution: Solution) -> list[str]:
    if solution.steps:
        return [code for done in solution.steps for code in cells_of(done.solution)]
    return list(solution.cells) if solution.answered else []


def _all_names(solution: Solution) -> list[str]:
    return [
        name for names in map(names_in, cells_of(solution)) for name in names.read | names.bound
    ]


def _in_order(steps: Sequence[StepResult]) -> list[StepResult]:
    """Keep the listed order, except that no step comes before one that it needs."""
    by_number = {done.step.step: done for done in steps}
    sorter = TopologicalSorter({n: done.step.depends_on for n, done in by_number.items()})
    sorter.prepare()
    ready: set[int] = set()
    ordered = []
    while sorter.is_active():
        ready.update(sorter.get_ready())
        number = next((n for n in by_number if n in ready), min(ready))
        ready.remove(number)
        sorter.done(number)
        ordered += [by_number[number]] if number in by_number else []
    return ordered


class _PlanCells:
    """Each step saw the variables as they were before the plan, and so do later turns."""

    def __init__(self, plan: Solution, scope: _Scope, later: str, apart: bool) -> None:
        self._plan, self._scope, self._later = plan, scope, names_in(later)
        self._done = {r.step.variable: r.solution for r in plan.steps if r.solution.answered}
        self._uses = {
            variable: names_in("".join(source.with_looks(solution, "")))
            for variable, solution in self._done.items()
        }
        self._clobbered = {name for n in self._uses.values() for name in n.bound - n.imported}
        self._apart = apart and (len(self._done) > 1 or bool(later))
        self._kept = scope.unused("kept")
        self._aside: dict[str, None] = {}
        self._restyled = False

    def items(self, turn: Run) -> list[Item]:
        items = [self._item(result, turn) for result in _in_order(self._plan.steps)]
        coded = [item for item in items if item.code]
        if coded and (lines := self._handed_on()):
            coded[-1].after = Code("link", "\n".join(lines))
        if self._aside or any(self._readers(variable) > 1 for variable in self._done):
            listed = ", ".join(f"{name!r}: {name}" for name in self._aside)
            coded[0].before = Code("link", f"{APART}\n{self._kept} = {{{listed}}}")
        return items

    def _item(self, result: StepResult, turn: Run) -> Item:
        step, solution = result.step, result.solution
        item = Item(turn, step.goal, solution, step)
        if not solution.answered:
            item.blocked = any(f"step_{number}" not in self._done for number in step.depends_on)
            return item
        names, code = self._uses[step.variable], _cell(solution, self._scope.fetches)
        if solution.figures:
            names = replace(names, needed=names.needed | {"plt"})
        opening = self._restored(names) + ["use_style()"] * (
            self._restyled and bool(solution.figures)
        )
        self._restyled |= source.restyles(code.body)
        if not solution.is_chart and (readers := self._readers(step.variable)):
            also = f"{self._kept}[{step.variable!r}] = " if readers > 1 else ""
            code.body += f"\n{step.variable} = {also}result"
        code.body = "\n".join([*opening, "", code.body]).lstrip("\n")
        item.code = code
        item.frozen = any(self._done[name].is_chart for name in names.needed & self._done.keys())
        return item

    def _readers(self, variable: str) -> int:
        return sum(variable in names.read for names in (*self._uses.values(), self._later))

    def _restored(self, names: Names) -> list[str]:
        scope = self._scope
        at_risk = scope.variables | ((READY | scope.modules) & self._clobbered)
        wanted = (names.needed & at_risk) | (names.read & {*scope.tables, "df"})
        outer = sorted(wanted - self._done.keys()) if self._apart else []
        lines = list(dict.fromkeys(map(self._recalled, outer)))
        for variable in sorted(names.needed & self._done.keys()):
            if self._done[variable].is_chart:
                lines.append(f"{variable} = {_literal(self._done[variable].value)}")
            elif self._readers(variable) > 1:
                lines.append(f"{variable} = deepcopy({self._kept}[{variable!r}])")
        return lines

    def _recalled(self, name: str) -> str:
        aliases = self._scope.same_as(name)
        self._aside[aliases[0]] = None
        value = f"{self._kept}[{aliases[0]!r}]"
        if name in self._scope.variables:
            is_frame = self._scope.is_table(name) and name not in self._scope.on_disk
            value = f"{value}.copy()" if is_frame else f"deepcopy({value})"
        return " = ".join([*aliases, value])

    def _handed_on(self) -> list[str]:
        plan, later = self._plan, self._later
        if not plan.answered:
            return self._restored(later)
        lines = self._restored(replace(later, needed=later.needed - {"result"}))
        if "result" in later.needed and plan.is_chart:
            lines.append(f"result = {_literal(plan.value)}")
        self._scope.variables |= {"result"} | (self._done.keys() & later.read)
        return lines


def is_printed(solution: Solution) -> bool:
    if solution.type != "text" or not solution.value or sets_result(solution.cells[-1]):
        return False
    printed = solution.attempts[-1].stdout.rstrip("\n") if solution.attempts else ""
    return not last_expression(solution.cells[-1]) or (
        bool(printed) and solution.value.to_json() == printed
    )


def _cell(solution: Solution, fetches: bool, later: str = "") -> Code:
    """It leaves the answer's value in `result`, as the sandbox does, and ends on it."""
    looks, code = source.with_looks(solution, later)
    shown = "" if solution.is_chart or is_printed(solution) else "result"
    if shown and (last := last_expression(code)):
        if ast.unparse(last) == shown:
            code = replaced(code, [(last, "")])
        elif not sets_result(code):
            code = replaced(code, [(last, f"result = {ast.get_source_segment(code, last)}")])
    body = source.for_jupyter(looks + code).strip("\n").rstrip()
    if shown and fetches:
        body += f"\nresult = {FETCH}(result)"
    if solution.figures and not body.endswith(SHOW):
        body += f"\n{SHOW}"
    return Code("answer", body, shown)


def _literal(value: Value | None) -> str:
    """A chart's numbers are read off the figure, which only the sandbox can do."""
    form = value.preview(MAX_FROZEN_ROWS) if value else None

    def text(part: object) -> str:
        if isinstance(part, dict) and is_table(part):
            return f"pd.DataFrame({part['rows']!r}, columns={part['columns']!r})"
        return f"[{', '.join(map(text, part))}]" if isinstance(part, list) else repr(part)

    return text(form)
