"""These functions write an analysis or a logged answer as a report or a notebook."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from tabwright.api.answer import Answer, record_of
from tabwright.api.inputs import PlanFile, checked_question, read_plan
from tabwright.api.options import Options, caller_for
from tabwright.config import home_folder
from tabwright.core.context import DataContext
from tabwright.core.data import Data
from tabwright.errors import InputError
from tabwright.records.plan import Plan
from tabwright.store.log import open_store
from tabwright.workflows.notebook import revise as revising
from tabwright.workflows.notebook.outcome import Notebook
from tabwright.workflows.notebook.publish import Target, analyse, export
from tabwright.workflows.replay import reopen


def notebook(
    data: Data,
    path: str | PathLike[str],
    goal: str | None = None,
    *,
    plan_file: PlanFile | None = None,
    force: bool = False,
    raw_rows: bool = False,
    **options: Unpack[Options],
) -> Notebook:
    """Plan, run and write an analysis. With no goal or plan, it takes a first look.

    The suffix of `path` chooses the format: .docx, .pptx, .html, .md, .xlsx, .ipynb or .py.
    """
    goal = None if goal is None else checked_question(goal)
    plan = None if plan_file is None else read_plan(plan_file)
    target = Target(Path(path).expanduser(), force, raw_rows)
    with DataContext(data, caller_for(options), names=plan.tables if plan else ()) as context:
        return analyse(context, goal, plan, target)


def revise(
    report: Notebook | str | PathLike[str],
    path: str | PathLike[str],
    change: str | None = None,
    *,
    data: Data | None = None,
    force: bool = False,
    raw_rows: bool = False,
    **options: Unpack[Options],
) -> Notebook:
    """Write a report again, with a `change` that a sentence asks for, or from other `data`.

    `report` is the earlier one, its file, or its run's id. Other data alone needs no model.
    """
    if change is None and data is None:
        raise InputError('Say what to change, such as "drop section 3", or give other `data=`.')
    change = "" if change is None else checked_question(change)
    target = Target(Path(path).expanduser(), force, raw_rows)
    name = str(report.path or report.run.id) if isinstance(report, Notebook) else str(report)
    run = revising.run_behind(name, open_store(home_folder()))
    with reopen(run, caller_for(options, run.options), data) as context:
        return revising.revise(context, run, change, target)


def sources_of_report(report: str) -> tuple[str, ...]:
    return revising.run_behind(report, open_store(home_folder())).inputs.sources


def export_answer(
    answer: Answer,
    path: Path,
    *,
    force: bool,
    raw_rows: bool = False,
    movable: bool = False,
    **options: Unpack[Options],
) -> Notebook:
    """Write a logged answer after the turns that led to it. A plan that never ran is run now."""
    run, target = record_of(answer), Target(path, force, raw_rows, movable)
    with reopen(run, caller_for(options, run.options)) as context:
        if run.kind == "plan" and run.solution.value:
            return analyse(
                context, run.question, Plan.from_json(run.solution.value.to_json()), target
            )
        return export(context, context.store.turns(run.id), target)
