"""Rerun a logged answer with no model, on the same files or on others."""

import filecmp
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tabwright.core.caller import Caller
from tabwright.core.context import DataContext
from tabwright.core.data import Data, recorded_data
from tabwright.core.execute import Cell, KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import InputError
from tabwright.events import Notice
from tabwright.methods.plan import PlanProgress
from tabwright.methods.plan_step import state_before
from tabwright.records.plan import Plan, PlanStep
from tabwright.records.run import Inputs, Run, TableRecord
from tabwright.records.solution import KernelState, Solution, StepResult
from tabwright.views.warnings import warning_of
from tabwright.workflows.script import run_code
from tabwright_datasets import DataError, Dataset, Table
from tabwright_sandbox.protocol.warning import AnswerWarning


def reopen(run: Run, caller: Caller, data: Data | None = None) -> DataContext:
    """Open a logged run's data under its old variable names, or other data in its place."""
    if data is None:
        data, from_files = recorded_data(run.inputs)
        if not from_files and run.inputs.sources:
            caller.emit(Notice("The original files are gone, so their cached copy is used."))
    return DataContext(data, caller, names=run.inputs.places)


def replay(context: DataContext, original: Run) -> Run:
    require_answer(original)
    turns = context.store.turns(original.id)

    def work(job: Job) -> Solution:
        solution = rerun(job, turns[-1].question, turns[-1].solution, state_after(job, turns[:-1]))
        changes = changes_between(original.inputs, context.inputs_as_read(job.dataset))
        return replace(solution, warnings=(*solution.warnings, *changes))

    return context.perform("replay", original.question, work, follows=turns[:-1])


def state_after(job: Job, turns: Sequence[Run]) -> KernelState:
    state: KernelState = ()
    for turn in turns:
        solution = turn.solution
        # A plan hands on values, which have to be computed again from today's data.
        if solution.steps and solution.answered:
            solution = rerun(job, turn.question, solution, state)
        state += solution.state_left()
    return state


def rerun(job: Job, question: str, solution: Solution, after: KernelState = ()) -> Solution:
    if not solution.steps:
        return rerun_cells(job, solution, after, Cell("", question=question))
    done = {result.step.step: result for result in solution.steps if result.solution.answered}

    def run_step(
        job: Job, task: Task, plan: Plan, step: PlanStep, inputs: Sequence[StepResult]
    ) -> Solution:
        cell = Cell("", lane=f"step {step.step}", question=step.goal)
        return rerun_cells(job, done[step.step].solution, state_before(task, inputs), cell)

    progress = PlanProgress(job, Task(question, after), run_step)
    # A replay has no model to wait for, and each of its executions has its own time limit.
    with job.budget.paused():
        progress.run(Plan(question, tuple(result.step for result in done.values())))
    return progress.solution()


def same_data(old: Inputs, dataset: Dataset) -> bool:
    """Tell whether these tables are the logged ones, even if they were read by other code."""
    names = {record.name for record in old.tables}
    # An earlier release made no families, and read no subfolders.
    folders = {Path(path).parent for record in old.tables for path in record.paths}
    added = (table for table in dataset.tables if table.name not in names and not table.members)
    # Nor did it read views. A database's table that the answer never read is no change either.
    added = (table for table in added if not table.origin and not table.has_note("view"))
    if any("/" not in table.label or table.paths[0].parent in folders for table in added):
        return False
    tables = {table.name: table for table in dataset.tables}
    return all(_is_same(record, tables.get(record.name), dataset) for record in old.tables)


def _is_same(record: TableRecord, table: Table | None, dataset: Dataset) -> bool:
    if (
        table
        and not table.is_read
        and record.fingerprint != table.fingerprint
        and record.arrow_path
    ):
        with suppress(DataError):
            table = next(t for t in dataset.read([record.name]).tables if t.name == record.name)
    return table is not None and (
        record.fingerprint in (table.fingerprint, *table.aliases) or _is_cached_copy(record, table)
    )


def _is_cached_copy(record: TableRecord, table: Table) -> bool:
    if record.arrow_path in record.paths:  # A table on disk was read from the user's own file.
        return False
    with suppress(OSError):
        return filecmp.cmp(record.arrow_path, table.arrow_path, shallow=False)
    return False


def changes_between(old: Inputs, new: Inputs) -> Iterator[AnswerWarning]:
    tables = {table.name: table.columns for table in new.tables}
    for table in old.tables:
        if table.name not in tables:
            yield warning_of("table_gone", table=table.name)
            continue
        now = tables[table.name]
        for column, before in table.columns.items() if now else ():
            if (after := now.get(column)) != before:
                kind = "type_changed" if after else "column_gone"
                yield warning_of(kind, table=table.name, column=column, before=before, after=after)


def rerun_cells(job: Job, solution: Solution, after: KernelState, cell: Cell) -> Solution:
    *looks, code = solution.cells
    with KernelSlot() as slot:
        cell = replace(cell, code=code, assumptions=solution.assumptions)
        return run_code(job, slot, cell, after, looks)


def require_answer(run: Run) -> None:
    if not (run.solution.answered and (run.solution.cells or run.solution.steps)):
        raise InputError(f"Run {run.id} gave no answer, so there is nothing to run again.")
