"""This module asks one question of a batch, wherever that runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from tabwright.core.budget import CostLimit
from tabwright.core.context import DataContext
from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.prompts import render
from tabwright.errors import (
    CancelledError,
    InputError,
    ModelSetupError,
    PromptTooLongError,
    RefusedError,
    UnavailableError,
)
from tabwright.methods.answering import answer
from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.views.warnings import warning_of
from tabwright.workflows.approved.answering import answer_with_approved
from tabwright.workflows.batch.questions import Question
from tabwright.workflows.replay import rerun

Ending = Literal["finished", "outage", "cost", "cancelled", "setup"]
OWN_CODE = "own_code"


class LostError(Exception):
    """A cluster lost this question, though it may well answer others."""


@dataclass(frozen=True, slots=True)
class BatchRequest:
    question: Question
    program: Solution | None = None
    """This is the same question's answer on another file, whose code is to be run."""


@dataclass(frozen=True, slots=True)
class BatchOutcome:
    run: Run
    ending: Ending


class _Share(CostLimit):
    """This is one question's view of the batch's limit. It remembers having been refused."""

    def __init__(self, cost_limit: CostLimit) -> None:
        super().__init__(cost_limit.limit)
        self._cost_limit = cost_limit
        self.refused = False

    @property
    def empty(self) -> bool:
        self.refused = self._cost_limit.empty
        return self.refused

    def pay(self, cost: float) -> None:
        self._cost_limit.pay(cost)


def ask(
    context: DataContext, request: BatchRequest, cost_limit: CostLimit, stopped: Callable[[], bool]
) -> BatchOutcome:
    share = _Share(cost_limit)

    def work(job: Job) -> Solution:
        # From here on `DataContext.cancel` reaches the job.
        if stopped():
            raise CancelledError("The batch was stopped.")
        try:
            solution = _solve(job, request)
        except (PromptTooLongError, RefusedError, InputError) as error:
            return Solution("failed", str(error))
        if job.model_stalled and solution.status == "failed":
            raise UnavailableError(f"The model did not answer. {solution.reason}")
        return solution

    try:
        run = context.perform("batch", request.question.text, work, cost_limit=share)
    except (CancelledError, UnavailableError) as error:
        if error.run_id is None:
            raise
        run = context.store.run(error.run_id)
        if isinstance(error, CancelledError):
            return BatchOutcome(run, "cancelled")
        return BatchOutcome(run, "setup" if isinstance(error, ModelSetupError) else "outage")
    return BatchOutcome(run, "cost" if share.refused and not run.solution.answered else "finished")


def _solve(job: Job, request: BatchRequest) -> Solution:
    question = request.question
    reused = rerun(job, question.text, request.program) if request.program else None
    if reused and reused.status != "failed":
        return reused
    text = render("set_question", question=question.text, type=question.type, form=question.format)
    with KernelSlot() as slot:
        is_scored = question.expected is not None
        if job.settings.approved is None and is_scored:
            solution = answer(job, slot, Task(text))
        else:
            solution = answer_with_approved(job, slot, Task(text), as_typed=question.text)
    if reused is None:
        return solution
    own = warning_of(OWN_CODE)
    return replace(
        solution, attempts=reused.attempts + solution.attempts, warnings=(*solution.warnings, own)
    )
