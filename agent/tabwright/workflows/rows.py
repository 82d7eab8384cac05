"""This module finds the rows that a step of a receipt kept, dropped or failed to match."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tabwright.core.context import DataContext
from tabwright.core.execute import Cell
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import InputError
from tabwright.events import Notice
from tabwright.methods.plan_step import state_before
from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.workflows.replay import require_answer, rerun_cells, same_data, state_after
from tabwright_datasets import Table
from tabwright_sandbox.values.value import Value

if TYPE_CHECKING:
    import pandas as pd

FATE_COLUMN = "row_was"


@dataclass(frozen=True, slots=True)
class StepRows:
    run: Run
    """Its value is a record of tables, under "kept", "dropped" and "unmatched"."""

    @property
    def by_fate(self) -> dict[str, Value]:
        value = self.run.solution.value
        return {fate: Value.of(rows) for fate, rows in value.to_python().items()} if value else {}

    def as_one_table(self) -> Run:
        """Give the run with all those rows as its value, and a column that tells them apart."""
        import pandas as pd

        solution = self.run.solution
        if solution.value is None:
            return self.run
        # Object columns, so that a column that only some rows have keeps its integers exact.
        parts = {fate: rows.astype(object) for fate, rows in solution.value.to_python().items()}
        table = pd.concat(parts, names=[FATE_COLUMN, None]).droplevel(1).infer_objects()
        return replace(self.run, solution=replace(solution, value=Value.of(table)))


def rows_behind(context: DataContext, original: Run, step: str) -> StepRows:
    """`step` is as the receipt numbers it: "2", or "3.2" within step 3 of a plan."""
    require_answer(original)
    plan_step, _, number = step.strip("[]").rpartition(".")
    parts = {str(done.step.step): done for done in original.solution.steps}
    solution = parts[plan_step].solution if plan_step in parts else original.solution
    known = {str(step.number) for step in solution.receipt.steps}
    if number not in known or (plan_step and plan_step not in parts):
        raise InputError(
            f"The receipt of {original.id} has no step {step}. "
            f"`tabwright log {original.id}` shows its steps in [brackets]."
        )
    if not same_data(original.inputs, context.dataset):
        context.caller.emit(
            Notice("The data has changed since then: these rows are from today's data.")
        )

    def work(job: Job) -> Solution:
        after = state_after(job, context.store.turns(original.id)[:-1])
        if plan_step:
            inputs = [parts[str(needed)] for needed in parts[plan_step].step.depends_on]
            after = state_before(Task("", after), inputs)
        found = rerun_cells(job, solution, after, Cell("", rows_of=int(number)))
        source = next(step.table for step in solution.receipt.steps if str(step.number) == number)
        table = next((table for table in job.dataset.tables if table.name == source), None)
        if not (found.value and table and (table.layout.sheet or table.layout.is_report)):
            return found
        placed = {fate: _placed(rows, table) for fate, rows in found.value.to_python().items()}
        return replace(found, value=Value.of(placed))

    return StepRows(context.perform("rows", f"The rows of step {step} of {original.id}", work))


def _placed(rows: "pd.DataFrame", table: Table) -> "pd.DataFrame":
    """Give each row its sheet and row number, if its cells show which row of the table it is."""
    import pandas as pd

    loaded = pd.read_feather(table.arrow_path)
    shared = [name for name in loaded if name in rows and rows[name].dtype == loaded[name].dtype]
    if not shared or not rows.columns.is_unique or {"sheet", "sheet_row"} & set(rows):
        return rows
    ours, theirs = (
        pd.util.hash_pandas_object(frame[shared].astype(str), index=False)
        for frame in (rows, loaded)
    )
    alone = theirs.drop_duplicates(keep=False)
    by_cells = dict(zip(alone, alone.index, strict=True))
    positions: list[Any] = [
        label if theirs.get(label) == cells else by_cells.get(cells)
        for label, cells in ours.items()
    ]
    numbers = [None if at is None else table.layout.sheet_row(at) for at in positions]
    sheet = table.layout.sheet or next((path.name for path in table.paths), table.name)
    return rows.assign(sheet=sheet, sheet_row=pd.array(numbers, dtype="Int64"))
