"""Answers that had a kernel each, as cells that share one."""

import ast
import builtins
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from tabwright.export.display import is_table
from tabwright.export.document import Code
from tabwright.types.run import Run
from tabwright.types.solution import Solution, StepResult
from tabwright.workflows.notebook import source
from tabwright.workflows.notebook.source import SHOW, Names, names_in
from tabwright_sandbox.value import Value

LIBRARIES = frozenset({"pd", "np", "plt"})
READY = LIBRARIES | {"display", "cannot_answer", "ask_user"} | set(dir(builtins))
MAX_FROZEN_ROWS = 2_000


@dataclass(eq=False, slots=True)
class Item:
    """One section: a question, a step of a plan, or a plan that is one turn among others."""

    number: str
    goal: str
    solution: Solution
    code: Code | None = None
    before: Code | None = None
    after: Code | None = None
    """Cells of our own that set variables aside for a plan, and put them back."""
    frozen: bool = False
    problems: list[str] = field(default_factory=list)
    """What the rerun found."""

    @property
    def is_step(self) -> bool:
        return not self.solution.steps


def items_of(turns: Sequence[Run], tables: Sequence[str]) -> list[Item]:
    items: list[Item] = []
    scope = _Scope(tables, [name for turn in turns for name in _all_names(turn.solution)])
    for position, turn in enumerate(turns, 1):
        solution = turn.solution
        later = "\n".join(code for other in turns[position:] for code in _codes(other.solution))
        item = Item(str(position) if len(turns) > 1 else "", turn.question, solution)
        if not solution.steps:
            if solution.answered:
                item.code = _cell(solution, later, variable=scope.unused("answer"))
                scope.note(item.code.body)
            items.append(item)
            continue
        prefix = f"{item.number}." if item.number else ""
        steps = _plan_items(solution, prefix, scope, later, apart=turn.kind != "explore")
        items += [item, *steps] if item.number else steps
    return items


class _Scope:
    """The variables that a question's kernel starts with."""

    def __init__(self, tables: Sequence[str], taken: Sequence[str]) -> None:
        self.tables = list(tables)
        self.variables = {*tables, "df"}
        self.modules: set[str] = set()
        self.rebound: set[str] = set()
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
        pair = list(dict.fromkeys([self.tables[0], "df"]))
        return pair if name in pair and not self.rebound & set(pair) else [name]

    def is_table(self, name: str) -> bool:
        return name in (*self.tables, "df") and name not in self.rebound


def _codes(solution: Solution) -> list[str]:
    if solution.steps:
        return [code for done in solution.steps for code in _codes(done.solution)]
    return list(solution.cells) if solution.answered else []


def _all_names(solution: Solution) -> list[str]:
    return [name for names in map(names_in, _codes(solution)) for name in names.read | names.bound]


def _in_order(steps: Sequence[StepResult]) -> list[StepResult]:
    """As listed, except that no step comes before one that it needs."""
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


def _plan_items(plan: Solution, prefix: str, scope: _Scope, later: str, apart: bool) -> list[Item]:
    steps = _in_order(plan.steps)
    done = {result.step.variable: result for result in steps if result.solution.answered}
    uses = {name: names_in("".join(source.with_looks(r.solution, ""))) for name, r in done.items()}
    uses_later = names_in(later)
    readers = [*uses.values(), uses_later]
    clobbered = {name for names in uses.values() for name in names.bound - names.imported}
    kept = scope.unused("kept")
    aside: dict[str, None] = {}
    apart = apart and (len(done) > 1 or bool(later))

    def recalled(name: str) -> str:
        aliases = scope.same_as(name)
        aside[aliases[0]] = None
        value = f"{kept}[{aliases[0]!r}]"
        if name in scope.variables:
            value = f"{value}.copy()" if scope.is_table(name) else f"deepcopy({value})"
        return " = ".join([*aliases, value])

    def outer(names: Names) -> list[str]:
        ready = (READY | scope.modules) & clobbered
        wanted = (names.needed & (scope.variables | ready)) | (names.read & {*scope.tables, "df"})
        return list(dict.fromkeys(map(recalled, sorted(wanted - done.keys())))) if apart else []

    def is_shared(variable: str) -> bool:
        return sum(variable in names.read for names in readers) > 1

    def inputs(names: Names) -> list[str]:
        lines = []
        for variable in sorted(names.needed & done.keys()):
            solution = done[variable].solution
            if solution.is_chart:
                lines.append(f"{variable} = {_literal(solution.value)}")
            elif is_shared(variable):
                lines.append(f"{variable} = deepcopy({kept}[{variable!r}])")
        return lines

    items, restyled = [], False
    for result in steps:
        step, solution = result.step, result.solution
        item = Item(f"{prefix}{step.step}", step.goal, solution)
        items.append(item)
        if not solution.answered:
            continue
        names = uses[step.variable]
        opening = [*outer(names), *inputs(names)]
        if "plt" in clobbered and solution.figures and recalled("plt") not in opening:
            opening.append(recalled("plt"))
        if restyled and solution.figures:
            opening.append("use_style()")
        item.code = _cell(solution, "", "result")
        restyled |= source.restyles(item.code.body)
        item.frozen = any(done[name].solution.is_chart for name in names.needed & done.keys())
        closing = []
        if not solution.is_chart and any(step.variable in other.read for other in readers):
            also = f"{kept}[{step.variable!r}] = " if is_shared(step.variable) else ""
            closing.append(f"{step.variable} = {also}result")
        parts = ("\n".join(opening), "\n".join([item.code.body, *closing]))
        item.code.body = "\n\n".join(filter(None, parts))

    coded = [item for item in items if item.code]
    if later and coded:
        # Later turns saw the variables as they were before the plan, and its values.
        lines = [*outer(uses_later), *inputs(uses_later)]
        if plan.answered:
            lines = [line for line in lines if not line.startswith("result = ")]
            if "result" in uses_later.needed and steps[-1].solution.is_chart:
                lines.append(f"result = {_literal(plan.value)}")
            scope.variables |= {"result"} | (done.keys() & uses_later.read)
        coded[-1].after = Code("setup", "\n".join(lines)) if lines else None
    if aside or any(map(is_shared, done)):
        listed = ", ".join(f"{name!r}: {name}" for name in aside)
        coded[0].before = Code("setup", f"{kept} = {{{listed}}}")
    return items


def is_printed(solution: Solution) -> bool:
    """Under `run`, what code printed is its answer."""
    if solution.type != "text" or not solution.value or source.sets_result(solution.cells[-1]):
        return False
    printed = solution.attempts[-1].stdout.rstrip("\n") if solution.attempts else ""
    return not source.last_expression(solution.cells[-1]) or (
        bool(printed) and solution.value.to_json() == printed
    )


def _cell(solution: Solution, later: str, variable: str) -> Code:
    """It ends on the answer's value. `variable` takes one that was only a last expression."""
    looks, code = source.with_looks(solution, later)
    shown, last = "", source.last_expression(code)
    if not (solution.is_chart or is_printed(solution)):
        shown = "result" if source.sets_result(code) or last is None else variable
        if last and ast.unparse(last) == "result":
            code, shown = source.replaced(code, [(last, "")]), "result"
        elif last and not source.sets_result(code):
            code = source.replaced(
                code, [(last, f"{variable} = {ast.get_source_segment(code, last)}")]
            )
    body = source.for_jupyter(looks + code).strip("\n").rstrip()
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
