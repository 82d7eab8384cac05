"""These functions approve an answer, and list and test the approved ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from tabwright.api.answer import Answer, record_of
from tabwright.api.options import Options, caller_for
from tabwright.config import home_folder
from tabwright.core.context import DataContext
from tabwright.core.data import Data
from tabwright.errors import InputError
from tabwright.events import Notice
from tabwright.records.run import Run
from tabwright.views.wording import Words
from tabwright.workflows.approved import approving
from tabwright.workflows.approved.file import Parameter, read_answer
from tabwright.workflows.approved.slots import with_values
from tabwright.workflows.approved.testing import Listed, last_run, listed, run_alone
from tabwright.workflows.replay import reopen
from tabwright_common.text import did_you_mean
from tabwright_datasets import Dataset


@dataclass(frozen=True, slots=True)
class Approved:
    """This is an approved answer's file, and after a test what it gives today."""

    name: str
    path: Path
    question: str = ""
    parameters: dict[str, str | int | float] = field(default_factory=dict)
    approved: str = ""
    """It was approved at this time."""
    problem: str = ""
    """This says why the file is broken."""
    answer: Answer | None = None
    last: Answer | None = None
    """This is what it gave the time before, if the log still has that."""

    @property
    def holds(self) -> bool:
        """It is false if the file is broken, or its test gave no `verified` answer."""
        return not self.problem and (self.answer is None or self.answer.trust == "verified")

    def to_json(self) -> dict[str, Any]:
        """Give the object that the command line prints as JSON."""
        form = {"name": self.name, "path": str(self.path), "question": self.question}
        about = {"parameters": self.parameters, "approved": self.approved}
        result: dict[str, Any] = self.answer.to_json() if self.answer else {}
        if self.answer:
            result["previous"] = self.last.to_json()["value"] if self.last else None
        return result | form | about | {"problem": self.problem or None, "holds": self.holds}


def answers(data: Data, *, test: bool = False, **options: Unpack[Options]) -> list[Approved]:
    """List the approved answers about some data. With `test`, run each on it, with no model."""
    with DataContext(data, caller_for(options), runs_code=test) as context:

        def outcome(one: Listed) -> Approved:
            if (saved := one.answer) is None:
                return Approved(one.path.stem, one.path, problem=one.problem)
            last = last_run(context, saved) if test else None
            now = Answer(run_alone(context, saved, saved.parameters)) if test else None
            about = (saved.name, saved.path, saved.question, saved.parameters, saved.approved)
            return Approved(*about, answer=now, last=Answer(last) if last else None)

        return list(map(outcome, listed(context.inputs.sources, context.dataset, home_folder())))


def run_by_name(
    data: Data, name: str, values: Mapping[str, Parameter], **options: Unpack[Options]
) -> Answer:
    with DataContext(data, caller_for(options)) as context:
        found = listed(context.inputs.sources, context.dataset, home_folder())
        saved = {one.answer.name: one.answer for one in found if one.answer}
        if name not in saved:
            raise InputError(f"No approved answer is called {name!r}.{did_you_mean(name, saved)}")
        if (given := with_values(saved[name], values)) is None:
            raise InputError(
                f"{name} takes values like these, with no quotes in them: {saved[name].parameters}."
            )
        return Answer(run_alone(context, saved[name], given))


def approve(
    answer: Answer,
    name: str = "",
    question: str = "",
    force: bool = False,
    proceed: Callable[[list[str]], bool] | None = None,
    **options: Unpack[Options],
) -> Path | None:
    """`proceed` is given any warnings first, and may call it off. Without it they are notices."""
    run = record_of(answer)
    caller = caller_for(options, run.options)

    def after_warnings(trial: Run) -> bool:
        said = list(dict.fromkeys(w.message for w in Answer(trial).warnings or answer.warnings))
        if said and proceed:
            return proceed(said)
        for text in said:
            caller.emit(Notice(Words.like(trial.question)("approved_despite", text=text)))
        return True

    with reopen(run, caller) as context:
        return approving.approve(context, run, name, question.strip(), force, after_warnings)


def parameters_in(path: Path) -> list[str]:
    return list(read_answer(path).parameters)


def approved_questions(sources: list[str], dataset: Dataset, most: int) -> list[str]:
    found = listed(tuple(sources), dataset, home_folder())
    return list(islice((one.answer.question for one in found if one.answer), most))
