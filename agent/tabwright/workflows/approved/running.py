"""This module runs an approved answer on today's data, and says if it may no longer hold."""

import re
from collections.abc import Mapping
from dataclasses import replace

from tabwright.core.execute import Cell, KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.slicing import needed_by
from tabwright.core.syntax import names_in
from tabwright.records.solution import Approval, KernelState, Solution
from tabwright.views.wording import Words
from tabwright.workflows.approved.expectations import drift, stand_ins
from tabwright.workflows.approved.file import ApprovedAnswer, Parameter, assignments
from tabwright.workflows.sameness import same_answer
from tabwright.workflows.script import run_code
from tabwright_datasets import Table
from tabwright_sandbox.protocol.warning import AnswerWarning

Values = Mapping[str, Parameter]


def tables_of(job: Job, answer: ApprovedAnswer) -> dict[str, Table]:
    """Give today's table for each of the answer's that has one, read in full."""
    names = stand_ins(answer, job.dataset)
    tables = {table.name: table for table in job.read(names.values()).tables}
    return {name: tables[now] for name, now in names.items()}


def aliases(job: Job, answer: ApprovedAnswer) -> dict[str, str]:
    """Give the variables that the code knows its tables by, where today's differ."""
    names, needed = stand_ins(answer, job.dataset), names_in(answer.code).needed
    first = next((names[name] for name in list(answer.tables)[:1] if name in names), None)
    renamed = {name: now for name, now in names.items() if name != now and name in needed}
    if first and "df" in needed and first != job.dataset.tables[0].name:
        renamed["df"] = first
    return renamed


def drift_of(job: Job, answer: ApprovedAnswer, values: Values) -> tuple[AnswerWarning, ...]:
    return tuple(drift(answer, values, tables_of(job, answer)))


def run_approved(
    job: Job,
    slot: KernelSlot,
    answer: ApprovedAnswer,
    values: Values,
    question: str,
    after: KernelState = (),
) -> Solution:
    renamed = aliases(job, answer)
    lines = [f"{', '.join(renamed)} = {', '.join(renamed.values())}"] * bool(renamed)
    code = "\n".join(filter(None, [*lines, assignments(values), answer.code]))
    for old, new in stand_ins(answer, job.dataset).items():
        code = re.sub(rf"""(?<=sheet_cells\(["']){re.escape(old)}(?=["'])""", new, code)
    changes = drift_of(job, answer, values)
    assumed = answer.assumptions
    if assumed and values != answer.parameters:
        assumed = Words.like(answer.question)("as_approved", question=answer.question, text=assumed)
    solution = run_code(job, slot, Cell(code, assumed, question=question), after)
    use = Approval(answer.name, dict(values), str(answer.path), answer.approved, answer.warnings)
    return replace(solution, warnings=(*changes, *solution.warnings), approval=use)


def verified(
    job: Job, slot: KernelSlot, task: Task, approved: ApprovedAnswer, values: Values
) -> Solution | None:
    """Give nothing if earlier turns have changed the tables so that the value is another."""
    solution = run_approved(job, slot, approved, values, task.question, task.after)
    if needed_by([cell for cell in task.after if isinstance(cell, str)], approved.code):
        with KernelSlot() as fresh:
            untouched = run_approved(job, fresh, approved, values, task.question)
        return solution if same_answer(untouched, solution, same_data=True) else None
    return solution
