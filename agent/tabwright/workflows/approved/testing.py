"""This module lists the approved answers about some data, and reruns each beside its last value."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tabwright.core.context import DataContext
from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.errors import InputError
from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.workflows.approved.expectations import applies, stand_ins
from tabwright.workflows.approved.file import ApprovedAnswer
from tabwright.workflows.approved.library import entries_for
from tabwright.workflows.approved.running import Values, run_approved
from tabwright_datasets import Dataset

RUNS_SEARCHED = 50


@dataclass(frozen=True, slots=True)
class Listed:
    path: Path
    answer: ApprovedAnswer | None
    problem: str = ""


def listed(sources: tuple[str, ...], dataset: Dataset, home: Path) -> Iterator[Listed]:
    """Leave out those about other files of the same folder. One whose file has gone stays."""
    for entry in entries_for(sources, home):
        path = entry.folder / entry.file
        try:
            answer = entry.read()
        except InputError as error:
            yield Listed(path, None, str(error))
            continue
        lacking = answer.tables.keys() - stand_ins(answer, dataset).keys()
        files = (answer.tables[name].get("file") for name in lacking)
        given = {path.name for table in dataset.tables for path in table.files}
        if (answer.tables or applies(answer, dataset)) and not any(
            f and f not in given and (entry.folder.parent / Path(f).name).is_file() for f in files
        ):
            yield Listed(path, answer)


def run_alone(context: DataContext, answer: ApprovedAnswer, values: Values) -> Run:
    changed = [
        f"{name} = {value}" for name, value in values.items() if value != answer.parameters[name]
    ]
    question = answer.question + f" ({', '.join(changed)})" * bool(changed)

    def work(job: Job) -> Solution:
        with KernelSlot() as slot:
            # The checks would miss the values that its own question names.
            return run_approved(job, slot, answer, values, "" if changed else question)

    return context.perform("approved", question, work)


def last_run(context: DataContext, answer: ApprovedAnswer) -> Run | None:
    """Give the latest run in which it gave a value, with its own parameters."""
    store = context.store
    found = (s for s in store.summaries(answer.question) if s.status == "answered")
    for summary in islice(found, RUNS_SEARCHED):
        with suppress(InputError):
            use = (run := store.run(summary.id)).solution.approval
            if use and (use.path, use.values) == (str(answer.path), answer.parameters):
                return run
    return None
