"""This method gets independent solutions at once, and takes the value that most agree on."""

from dataclasses import replace
from functools import partial

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop import solve
from tabwright.core.loop_state import Task
from tabwright.errors import UnavailableError
from tabwright.records.run import value_json
from tabwright.records.solution import Rival, Solution, VoteCount
from tabwright.values.agreement import same_answer
from tabwright.views.warnings import warning_of
from tabwright_common.threads import in_background


def hold_vote(job: Job, task: Task) -> Solution:
    count = job.settings.votes
    job.budget.add_lanes(count)
    voting = [
        in_background(partial(solve_apart, job, vote_task(task, number)))
        for number in range(1, count + 1)
    ]
    for future in voting:
        job.wait_for_any([future])
    errors = [error for future in voting if (error := future.exception())]
    solutions = [future.result() for future in voting if not future.exception()]
    for error in errors:
        if not isinstance(error, UnavailableError) or not any(s.answered for s in solutions):
            raise error
    solutions += [Solution("failed", str(error)) for error in errors]
    return count_votes(solutions, task.question)


def vote_task(task: Task, number: int) -> Task:
    """Code that the task brings is the first vote."""
    own = task.variant("vote", f"vote {number}", number=number)
    return own if number == 1 else replace(own, code=None)


def solve_apart(job: Job, task: Task) -> Solution:
    """Solve in a kernel of its own, without turning to the user."""
    with KernelSlot() as slot:
        return solve(job, slot, replace(task, takes_hints=False, takes_replies=False))


def as_rival(solution: Solution, votes: int = 1) -> Rival:
    return Rival(votes, solution.code, solution.value, solution.reason, solution.receipt)


def count_votes(solutions: list[Solution], question: str) -> Solution:
    camps: list[list[Solution]] = []
    for solution in solutions:
        camp = next((camp for camp in camps if _agree(camp[0], solution, question)), None)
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
    rivals = tuple(as_rival(camp[0], len(camp)) for camp in others)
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


def _agree(one: Solution, other: Solution, question: str) -> bool:
    if not (one.answered and other.answered):
        return one.status == other.status
    return same_answer(value_json(one.value), value_json(other.value), question)
