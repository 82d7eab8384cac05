"""One question of a batch, wherever it runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from tabwright.core.context import Context
from tabwright.core.execute import Workspace
from tabwright.core.job import Job
from tabwright.core.prompts import render
from tabwright.core.trail import Task
from tabwright.types.budget import Purse
from tabwright.types.errors import (
    CancelledError,
    InputError,
    ModelSetupError,
    PromptTooLongError,
    UnavailableError,
)
from tabwright.types.run import Run
from tabwright.types.solution import Solution, plain_concern
from tabwright.workflows.answering import answer
from tabwright.workflows.batch.questions import Question
from tabwright.workflows.replay import rerun

Ending = Literal["finished", "outage", "cost", "cancelled", "setup"]
OWN_CODE = "own_code"


class LostError(Exception):
    """A cluster lost this question, though it may well answer others."""


@dataclass(frozen=True, slots=True)
class Request:
    question: Question
    program: Solution | None = None
    """The same question's answer on another file, whose code is to be run."""


@dataclass(frozen=True, slots=True)
class Outcome:
    run: Run
    ending: Ending


class _Share(Purse):
    """One question's hand in the batch's purse. It remembers having been refused."""

    def __init__(self, purse: Purse) -> None:
        super().__init__(purse.limit)
        self._purse = purse
        self.refused = False

    @property
    def empty(self) -> bool:
        self.refused = self._purse.empty
        return self.refused

    def pay(self, cost: float) -> None:
        self._purse.pay(cost)


def ask(context: Context, request: Request, purse: Purse, stopped: Callable[[], bool]) -> Outcome:
    share = _Share(purse)

    def work(job: Job) -> Solution:
        # From here on `Context.cancel` reaches the job.
        if stopped():
            raise CancelledError("The batch was stopped.")
        try:
            return _solve(job, request)
        except (PromptTooLongError, InputError) as error:
            return Solution("failed", str(error))

    try:
        run = context.perform("batch", request.question.text, work, purse=share)
    except (CancelledError, UnavailableError) as error:
        if error.run_id is None:
            raise
        run = context.store.run(error.run_id)
        if isinstance(error, CancelledError):
            return Outcome(run, "cancelled")
        return Outcome(run, "setup" if isinstance(error, ModelSetupError) else "outage")
    return Outcome(run, "cost" if share.refused and not run.solution.answered else "finished")


def _solve(job: Job, request: Request) -> Solution:
    question = request.question
    reused = rerun(job, question.text, request.program) if request.program else None
    if reused and reused.status != "failed":
        return reused
    text = render("set_question", question=question.text, type=question.type, form=question.format)
    with Workspace() as workspace:
        solution = answer(job, workspace, Task(text))
    if reused is None:
        return solution
    own = plain_concern(OWN_CODE, "The other files' code failed here, so this file got its own.")
    return replace(
        solution, attempts=reused.attempts + solution.attempts, warnings=(*solution.warnings, own)
    )
