"""Every question about one dataset shares its data, settings, log and sandbox."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from tabwright.core.budget import Budget, CostLimit
from tabwright.core.caller import Caller, on_cancel
from tabwright.core.checks import checked
from tabwright.core.data import (
    Data,
    as_input_error,
    changed_options,
    check_fit,
    check_hidden,
    read_data,
    record_inputs,
    record_table,
    together_with,
)
from tabwright.core.job import Job
from tabwright.core.lease import SandboxLease, sandbox_options
from tabwright.errors import CancelledError, TabwrightError, UnavailableError
from tabwright.events import Began
from tabwright.records.run import BY_PRODUCTS, Inputs, Run, RunState, cells_of
from tabwright.records.solution import Solution
from tabwright.store.log import open_store
from tabwright.views.why import with_account
from tabwright.views.wording import Words
from tabwright_common.private import make_private_folder
from tabwright_datasets import Dataset, Place, remember


@dataclass(frozen=True, slots=True)
class Loaded:
    """This is data that another process has read, with that process's record of it."""

    dataset: Dataset
    inputs: Inputs


class DataContext:
    """Many questions may run in one context at once."""

    def __init__(
        self,
        data: Data | Loaded,
        caller: Caller,
        names: Sequence[str | Place] = (),
        runs_code: bool = True,
    ) -> None:
        self.caller, settings, emit = caller, caller.settings, caller.emit
        self.store = open_store(settings.home)
        self.lease = SandboxLease(sandbox_options(settings), emit)
        self._jobs: set[Job] = set()
        self._data: Data = () if isinstance(data, Loaded) else data
        try:
            if runs_code:
                self.lease.opening()
            if not isinstance(data, Loaded):
                dataset = read_data(data, settings, emit, names)
                data = Loaded(dataset, record_inputs(data, dataset, settings))
            self.dataset, self.inputs = data.dataset, data.inputs
            check_hidden(self.dataset, settings)
            if len(self.dataset.tables) == 1:
                check_fit(self.dataset.tables, settings)
        except BaseException:
            self.lease.release()
            raise

    def perform(
        self,
        kind: str,
        question: str,
        work: Callable[[Job], Solution],
        *,
        caller: Caller | None = None,
        cost_limit: CostLimit | None = None,
        conversation: str | None = None,
        follows: Sequence[Run] = (),
    ) -> Run:
        """Do one question's work under one budget, and log it however it ends."""
        caller, began = caller or self.caller, time.monotonic()
        settings = caller.settings
        run = self.store.begin_run(
            kind,
            question,
            inputs=self.inputs,
            conversation=conversation,
            follows=follows[-1].id if follows else None,
            earlier_cells=cells_of(follows),
            privacy=changed_options(settings, ("share", "hide")),
        )
        job = Job(
            run,
            self.dataset,
            settings,
            self.store,
            self.lease,
            Budget(settings, cost_limit),
            caller.user,
            caller.emit,
            caller.svg,
        )

        def end(state: RunState, solution: Solution, charts: tuple[str, ...] = ()) -> Run:
            ended = replace(
                run,
                state=state,
                inputs=self.inputs_as_read(job.dataset),
                documents=tuple(job.disclosure.documents_shown),
                solution=solution,
                charts=charts,
                seconds=round(time.monotonic() - began, 4),
                model=job.model_name,
                sandbox=job.sandbox_kind,
                usage=job.budget.usage,
            )
            self.store.end_run(ended)
            return ended

        self._jobs.add(job)
        try:
            if caller.cancel:
                on_cancel(caller.cancel, job.cancel)
            job.emit(Began(run.id))
            job.check_cancelled()
            with job.reading():
                job.dataset.mend()
            solution = work(job)
            if kind not in (*BY_PRODUCTS, "plan"):
                solution = checked(question, solution, job.dataset)
                solution = with_account(solution, Words.like(question))
            return end("finished", solution, self.save_charts(run, solution))
        except BaseException as error:
            if isinstance(error, TabwrightError):
                error.run_id = run.id
            stopped = isinstance(error, KeyboardInterrupt | CancelledError)
            state: RunState = (
                "unavailable" if isinstance(error, UnavailableError) else "interrupted"
            )
            reason = "Interrupted." if stopped else str(error)
            end(state, Solution("failed", reason, steps=job.steps_so_far))
            raise
        finally:
            # Also ends a model call that the time limit left behind.
            job.cancel()
            self._jobs.discard(job)

    def add(self, data: Data) -> None:
        """Take in more files or frames. The tables that are there keep their variables."""
        settings, together = self.caller.settings, together_with(self._data, data)
        dataset = read_data(together, settings, self.caller.emit, self.inputs.places)
        tables = tuple(replace(table, is_new=False) for table in dataset.tables)
        self.dataset, self._data = replace(dataset, tables=tables), together
        self.inputs = record_inputs(together, self.dataset, settings)

    def inputs_as_read(self, dataset: Dataset) -> Inputs:
        if dataset is self.dataset:
            return self.inputs
        tables = tuple(map(record_table, dataset.tables))
        return replace(self.inputs, fingerprint=dataset.fingerprint, tables=tables)

    def remember(self, text: str) -> Path:
        """Write a fact into the data's dictionary, for this and every later question."""
        with as_input_error():
            path = remember(self.dataset, text)
        known = self.dataset.dictionary
        self.dataset = replace(self.dataset, dictionary=replace(known, notes=(*known.notes, text)))
        return path

    def cancel(self) -> None:
        """Stop the questions under way, from any thread."""
        for job in list(self._jobs):
            job.cancel()

    def close(self) -> None:
        self.cancel()
        self.lease.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def save_charts(self, run: Run, solution: Solution) -> tuple[str, ...]:
        folder = self.caller.settings.home / "charts"
        paths = [folder / f"{run.id}-{n}.png" for n in range(1, len(solution.figures) + 1)]
        try:
            for path, figure in zip(paths, solution.figures, strict=True):
                make_private_folder(folder)
                path.write_bytes(figure.png)
        except OSError as error:
            raise UnavailableError(f"Charts cannot be saved in {folder}: {error}.") from error
        return tuple(map(str, paths))
