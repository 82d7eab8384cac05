"""The one repair loop. Every workflow that has a model write code goes through it."""

from functools import cache
from importlib import import_module

from tabwright.core.execute import Cell, Workspace, execute, get_ready, refuse
from tabwright.core.job import Job
from tabwright.core.prompts.coding import coding_prompt
from tabwright.core.reply import parse_reply
from tabwright.core.trail import Task, Trail
from tabwright.types.attempt import Attempt
from tabwright.types.background import in_background
from tabwright.types.errors import BudgetSpentError, UnavailableError
from tabwright.types.solution import Solution

NO_CODE = {
    "done": "The reply had no Python code block.",
    "cut_off": "The reply was cut off before its code was complete.",
    "refused": "The model declined to answer.",
}


def solve(job: Job, workspace: Workspace, task: Task) -> Solution:
    trail = Trail(task, job.budget.max_failures if task.repairs else 1)
    get_ready(job)
    try:
        while trail.ending is None:
            _take_turn(job, workspace, trail)
            if trail.ending and (text := _turn_to_user(job, task, trail.ending)):
                trail.hear(text)
    except BudgetSpentError as spent:
        trail.stop(str(spent))
    except UnavailableError as error:
        if trail.standing is None or task.strict:
            raise
        trail.stop(str(error))
    return trail.solution()


def _take_turn(job: Job, workspace: Workspace, trail: Trail) -> None:
    task = trail.task
    code, prose, stop = task.code, "", "done"
    if code is None or trail.rounds:
        code, prose, stop = _propose(job, trail)
    if trail.is_stood_by(code):
        trail.stand_by(prose if stop == "done" else "")
    elif code is None:
        attempt = Attempt("", "no_code", NO_CODE[stop], assumptions=prose, lane=task.lane)
        trail.record(refuse(job, attempt))
    else:
        cell = Cell(code, prose, task.lane, task.question)
        trail.record(execute(job, workspace, cell, trail.state))


def _propose(job: Job, trail: Trail) -> tuple[str | None, str, str]:
    _warm_the_scan()
    purpose = trail.rounds[-1].feedback if trail.rounds else "code"
    reply = job.consult(
        purpose, lambda room: coding_prompt(job.disclosure, trail, room), trail.task.lane
    )
    parsed = parse_reply(reply.text)
    # Half a program may well run, and give half an answer.
    return parsed.code if reply.stop == "done" else None, parsed.prose, reply.stop


def _turn_to_user(job: Job, task: Task, ending: Solution) -> str | None:
    if ending.status == "needs_input" and task.takes_replies:
        return job.ask_user(lambda user: user.reply(ending.reason))
    if ending.status == "failed" and task.takes_hints:
        return job.ask_user(lambda user: user.hint(ending.reason))
    return None


@cache
def _warm_the_scan() -> None:
    """Once, while the model thinks."""
    in_background(lambda: import_module("tabwright_sandbox.scan").warm_up())
