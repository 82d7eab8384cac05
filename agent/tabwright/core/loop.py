"""This is the one repair loop. Every method that has a model write code goes through it."""

from dataclasses import replace
from functools import cache
from importlib import import_module

from tabwright.core.execute import Cell, KernelSlot, execute, get_ready, refuse
from tabwright.core.job import Job
from tabwright.core.loop_state import LoopState, Task
from tabwright.core.prompts.coding import coding_prompt
from tabwright.core.reply import parse_reply
from tabwright.errors import BudgetSpentError, UnavailableError
from tabwright.records.attempt import Attempt
from tabwright.records.solution import Solution
from tabwright_common.threads import in_background

NO_CODE = {
    "done": "The reply had no Python code block.",
    "cut_off": "The reply was cut off before its code was complete.",
}


def solve(job: Job, slot: KernelSlot, task: Task) -> Solution:
    state = LoopState(task, job.budget.max_failures if task.repairs else 1)
    get_ready(job)
    try:
        while state.ending is None:
            _take_turn(job, slot, state)
            if state.ending and (text := _turn_to_user(job, task, state.ending)):
                state.hear(text)
    except BudgetSpentError as spent:
        state.stop(str(spent))
    except UnavailableError as error:
        if state.standing is None or task.strict:
            raise
        state.stop(str(error))
    return state.solution()


def _take_turn(job: Job, slot: KernelSlot, state: LoopState) -> None:
    task = state.task
    code, prose, stop = task.code, "", "done"
    if code is None or state.rounds:
        code, prose, stop = _propose(job, state)
    if state.is_stood_by(code):
        state.stand_by(prose if stop == "done" else "")
    elif code is None:
        is_again = any(round.result.attempt.outcome == "no_code" for round in state.rounds)
        heard = task.hears_prose(prose, is_again) if task.hears_prose and stop == "done" else None
        if isinstance(heard, Solution):
            state.ending = heard
            return
        attempt = Attempt("", "no_code", heard or NO_CODE[stop], assumptions=prose, lane=task.lane)
        state.record(refuse(job, attempt))
    elif isinstance(ready := task.prepares(task, code) if task.prepares else code, Solution):
        state.ending = replace(
            ready, assumptions="\n".join(filter(None, [prose, ready.assumptions]))
        )
    else:
        cell = Cell(ready, prose, task.lane, task.question)
        state.record(execute(job, slot, cell, state.kernel_state))


def _propose(job: Job, state: LoopState) -> tuple[str | None, str, str]:
    _warm_the_scan()
    purpose = state.rounds[-1].feedback if state.rounds else "code"
    reply = job.call_model(
        purpose,
        lambda room: coding_prompt(job.disclosure, state, room),
        state.task.lane,
        state.task.role,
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
    in_background(lambda: import_module("tabwright_sandbox.scan").warm_up())
