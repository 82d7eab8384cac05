"""These functions write an analysis or a logged answer as .ipynb, .html, .xlsx or .py."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from tabwright.api.answer import Answer, record_of
from tabwright.api.inputs import PlanFile, checked_question, read_plan
from tabwright.api.options import Options, caller_for
from tabwright.core.context import DataContext
from tabwright.core.data import Data
from tabwright.records.plan import Plan
from tabwright.workflows.notebook.outcome import Notebook
from tabwright.workflows.notebook.publish import analyse, check_notebook_target, export
from tabwright.workflows.replay import reopen


def notebook(
    data: Data,
    path: str | PathLike[str],
    goal: str | None = None,
    *,
    plan_file: PlanFile | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> Notebook:
    """Plan, run and write an analysis. With no goal or plan, it explores without a model."""
    goal = None if goal is None else checked_question(goal)
    plan = None if plan_file is None else read_plan(plan_file)
    check_notebook_target(target := Path(path).expanduser(), force=force)
    with DataContext(data, caller_for(options), names=plan.tables if plan else ()) as context:
        return analyse(context, goal, plan, target, force=force)


def export_answer(
    answer: Answer, target: Path, *, force: bool, movable: bool = False, **options: Unpack[Options]
) -> Notebook:
    """Write a logged answer after the turns that led to it. A plan that never ran is run now.

    A `movable` notebook names its data by absolute paths, as one that is downloaded has to.
    """
    run = record_of(answer)
    check_notebook_target(target, force=force)
    with reopen(run, caller_for(options, run.options)) as context:
        if run.kind == "plan" and run.solution.value:
            plan = Plan.from_json(run.solution.value.to_json())
            return analyse(context, run.question, plan, target, force=force)
        return export(context, context.store.turns(run.id), target, force=force, movable=movable)
