"""This package says in one sentence what an answer's code did, without a model.

`program` follows the code and `sql` a query. Both give a `description`, which `sentence` words.
Only known operations are followed, with known arguments. Anything else that bears on the answer
leaves the sentence out, since one that omits a step is worse than none.
"""

from dataclasses import replace
from typing import Any

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.views.in_words.data import NO_INDEX, Data
from tabwright.views.in_words.description import UNKNOWN, Term, require
from tabwright.views.in_words.expressions import described
from tabwright.views.in_words.program import Program
from tabwright.views.in_words.sentence import sentence
from tabwright.views.wording import Words

__all__ = ["in_words"]

LONGEST_CODE = 20_000


def in_words(run: Run, solution: Solution, words: Words) -> str:
    """Give the sentence, or "" where it cannot be made faithfully. It never raises."""
    try:
        require(solution.answered and not solution.is_chart)
        # A plan's answer is its last step's.
        solution = solution.steps[-1].solution if solution.steps else solution
        description = described(_value(run, solution))
        require(any(term.rows for term in description.walk()))
        require(_fits_receipt(description, solution))
        return sentence(description, words, name_tables=len(run.inputs.tables) > 1)
    except Exception:
        return ""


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
    require(sum(map(len, cells)) <= LONGEST_CODE)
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
