"""This method gets independent solutions at once, and takes the value that most agree on."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop import solve
from tabwright.core.loop_state import Task
from tabwright.errors import UnavailableError
from tabwright.records.run import value_json
from tabwright.records.solution import Rival, Solution, VoteCount
from tabwright.values.compare import is_table, rows_of, same_value
from tabwright.views.warnings import warning_of
from tabwright_common.threads import in_background

ASKS_FOR_ORDER = re.compile(
    r"\b(rank(ed|ing)?|sort(ed)?|in (\w+ )?order|ordered by|ascending|descending|chronological\w*"
    r"|(high|low|larg|small|old|new|earli|lat)est (first|to)|(most|best) to)\b"
    r"|排序|排名|排列|顺序|升序|降序|从[高低大小多少]到",
    re.IGNORECASE,
)


def hold_vote(job: Job, task: Task) -> Solution:
    count = job.settings.votes
    job.budget.add_lanes(count)
    voting = [in_background(partial(_cast, job, task, number)) for number in range(1, count + 1)]
    for future in voting:
        job.wait_for_any([future])
    errors = [error for future in voting if (error := future.exception())]
    solutions = [future.result() for future in voting if not future.exception()]
    for error in errors:
        if not isinstance(error, UnavailableError) or not any(s.answered for s in solutions):
            raise error
    solutions += [Solution("failed", str(error)) for error in errors]
    return count_votes(solutions, ordered=bool(ASKS_FOR_ORDER.search(task.question)))


def vote_task(task: Task, number: int) -> Task:
    return replace(
        task,
        template="vote",
        variables={"number": number},
        lane=f"vote {number}",
        takes_hints=False,
        takes_replies=False,
    )


def _cast(job: Job, task: Task, number: int) -> Solution:
    with KernelSlot() as slot:
        return solve(job, slot, vote_task(task, number))


def count_votes(solutions: list[Solution], *, ordered: bool) -> Solution:
    camps: list[list[Solution]] = []
    for solution in solutions:
        camp = next((camp for camp in camps if _agree(camp[0], solution, ordered)), None)
        if camp:
            camp.append(solution)
        else:
            camps.append([solution])
    for camp in camps:
        camp.sort(key=lambda solution: len(solution.warnings))
    camps.sort(
        key=lambda c: (c[0].status == "failed", -len(c), not c[0].answered, len(c[0].warnings))
    )

    (winner, *allies), *others = camps
    agreed = 0 if winner.status == "failed" else 1 + len(allies)
    rivals = tuple(Rival(len(c), c[0].code, c[0].value, c[0].reason) for c in others)
    warnings = winner.warnings
    if winner.answered and others:
        total = len(solutions)
        warnings += (warning_of("split_vote", n=agreed, total=total, minority=2 * agreed <= total),)
    return replace(
        winner,
        warnings=warnings,
        ballot=VoteCount(agreed, len(solutions), rivals),
        attempts=tuple(attempt for solution in solutions for attempt in solution.attempts),
    )


def _agree(one: Solution, other: Solution, ordered: bool) -> bool:
    if not (one.answered and other.answered):
        return one.status == other.status
    a, b = value_json(one.value), value_json(other.value)
    if _names(a) and _names(a) == _names(b):
        # Under the same names, a value has to be under the same name.
        a, b = _records(a), _records(b)
    if not same_value(a, b, ordered=False):
        return False
    rows_a, rows_b = rows_of(a), rows_of(b)
    if not ordered or len(rows_a) != len(rows_b):
        return True
    return all(map(partial(same_value, ordered=False), rows_a, rows_b))


def _names(form: Any) -> set[str]:
    return set(form["columns"] if is_table(form) else form) if isinstance(form, dict) else set()


def _records(form: Any) -> Any:
    if not is_table(form):
        return form
    records = [dict(zip(form["columns"], row, strict=True)) for row in form["rows"]]
    return records[0] if len(records) == 1 else records
