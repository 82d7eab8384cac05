"""Rerun a logged answer with no model, on the same files or on others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tabwright.core.context import Context
from tabwright.core.data import Data, recorded_data
from tabwright.core.execute import Cell, Workspace
from tabwright.core.job import Job
from tabwright.core.trail import Task
from tabwright.types.compare import same_value
from tabwright.types.errors import InputError
from tabwright.types.events import Listener, Notice
from tabwright.types.plan import Plan, PlanStep
from tabwright.types.run import Inputs, Run, value_json
from tabwright.types.settings import Settings
from tabwright.types.solution import Solution, State, StepResult, plain_concern
from tabwright.workflows.plan import PlanProgress
from tabwright.workflows.script import run_code
from tabwright.workflows.step import state_before


@dataclass(frozen=True, slots=True)
class Change:
    """A table or column that is not as it was."""

    kind: str
    table: str
    column: str | None
    message: str


@dataclass(frozen=True, slots=True)
class Replay:
    run: Run
    original: Run
    changes: tuple[Change, ...]

    @property
    def same(self) -> bool:
        new, old = self.run.solution, self.original.solution
        return new.answered and same_value(value_json(new.value), value_json(old.value))

    @property
    def same_data(self) -> bool:
        new, old = self.run.inputs.tables, self.original.inputs.tables
        return [table.fingerprint for table in new] == [table.fingerprint for table in old]

    def to_json(self) -> dict[str, Any]:
        return {
            **self.run.to_json(),
            "replay_of": self.original.id,
            "previous": value_json(self.original.solution.value),
            "same": self.same,
            "same_data": self.same_data,
            "changes": [
                {"kind": c.kind, "table": c.table, "column": c.column, "message": c.message}
                for c in self.changes
            ],
        }


def reopen(run: Run, settings: Settings, emit: Listener, data: Data | None = None) -> Context:
    """A logged run's data under its old variable names; or other data in its place."""
    if data is None:
        data, from_files = recorded_data(run.inputs)
        if not from_files and run.inputs.sources:
            emit(Notice("The original files are gone, so the cached copy of their data is used."))
    return Context(data, settings, emit, names=run.inputs.places)


def replay(context: Context, original: Run, *, svg: bool = False) -> Replay:
    require_answer(original)
    changes = compare_inputs(original.inputs, context.inputs)
    turns = context.store.turns(original.id)

    def work(job: Job) -> Solution:
        job.wants_svg = svg
        solution = rerun_turns(job, turns)
        changed = tuple(plain_concern(change.kind, change.message) for change in changes)
        return replace(solution, warnings=solution.warnings + changed)

    run = context.perform("replay", original.question, work, follows=original.follows)
    return Replay(run, original, changes)


def rerun_turns(job: Job, turns: Sequence[Run]) -> Solution:
    """The last turn's answer, worked out afresh after the turns that it builds on."""
    *earlier, last = turns
    return rerun(job, last.question, last.solution, state_after(job, earlier))


def state_after(job: Job, turns: Sequence[Run]) -> State:
    state: State = ()
    for turn in turns:
        solution = turn.solution
        # A plan hands on values, which have to be computed again from today's data.
        if solution.steps and solution.answered:
            solution = rerun(job, turn.question, solution, state)
        state += solution.handed_on()
    return state


def rerun(job: Job, question: str, solution: Solution, after: State = ()) -> Solution:
    """The same code, on the job's data."""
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


def compare_inputs(old: Inputs, new: Inputs) -> tuple[Change, ...]:
    changes = []
    tables = {table.name: table for table in new.tables}
    for before in old.tables:
        name, after = before.name, tables.get(before.name)
        if after is None:
            changes.append(Change("table_gone", name, None, f"No file stands in for {name}."))
            continue
        for column, dtype in before.columns.items():
            if column not in after.columns:
                message = f"Column {column!r} of {name} has gone."
                changes.append(Change("column_gone", name, column, message))
            elif (now := after.columns[column]) != dtype:
                message = f"Column {column!r} of {name} changed type from {dtype} to {now}."
                changes.append(Change("type_changed", name, column, message))
    return tuple(changes)


def rerun_cells(job: Job, solution: Solution, after: State, cell: Cell) -> Solution:
    *looks, code = solution.cells
    with Workspace() as workspace:
        cell = replace(cell, code=code, assumptions=solution.assumptions)
        return run_code(job, workspace, cell, after, looks)


def require_answer(run: Run) -> None:
    if not (run.solution.answered and (run.solution.cells or run.solution.steps)):
        raise InputError(f"Run {run.id} gave no answer, so there is nothing to run again.")
