"""This module describes an answer from all the code that led to it: earlier turns, steps, looks."""

from dataclasses import replace
from typing import Any

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.views.in_words.data import NO_INDEX, Data
from tabwright.views.in_words.description import UNKNOWN, Term, require
from tabwright.views.in_words.expressions import described
from tabwright.views.in_words.program import Program

LONGEST_CODE = 100_000


def describe(run: Run, solution: Solution) -> Term:
    # A plan's answer is its last step's.
    solution = solution.steps[-1].solution if solution.steps else solution
    description = described(_value(run, solution))
    require(any(term.rows for term in description.walk()))
    require(_fits_receipt(description, solution))
    return description


def _value(run: Run, solution: Solution) -> Any:
    """A step of a plan is handed the values of the steps before it."""
    given: dict[str, Any] = {}
    for done in run.solution.steps:
        if done.solution is solution:
            break
        try:
            value = _followed(run, done.solution, given)
        except Exception:
            value = UNKNOWN
        given[done.step.variable] = _as_handed(value)
    return _followed(run, solution, given)


def _followed(run: Run, solution: Solution, given: dict[str, Any]) -> Any:
    cells = solution.cells or (solution.code,)
    require(solution.answered and (run.earlier_cells is not None or not run.follows))
    require(sum(map(len, (*cells, *(run.earlier_cells or ())))) <= LONGEST_CODE)
    program = Program(run.inputs.tables)
    for cell in run.earlier_cells or ():
        program.run(cell)
    program.variables |= given
    return [program.run(cell) for cell in cells][-1]


def _as_handed(value: Any) -> Any:
    """A value goes to the next step in its stored form, which does not keep everything."""
    if isinstance(value, Data) and value.shape in ("frame", "series", "list"):
        return replace(value, index=NO_INDEX) if value.is_numbered else value
    return value if isinstance(value, Term | str | int | float) else UNKNOWN


def _fits_receipt(description: Term, solution: Solution) -> bool:
    """The kernel saw what really ran. A filter or join that changed the rows must be described."""
    rows = [term.rows for term in description.walk() if term.rows]
    said = {"join"} if any(some.sides for some in rows) else set()
    said |= {"filter"} if any(some.steps for some in rows) else set()
    seen = {step.kind for step in solution.receipt.steps if step.rows_in != step.rows_out}
    return seen & {"filter", "join"} <= said
