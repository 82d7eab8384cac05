"""Write a plan, and stop."""

import json
from dataclasses import replace
from pathlib import Path

from tabwright.core.context import Context
from tabwright.core.data import Data
from tabwright.core.job import Job
from tabwright.core.trail import Task
from tabwright.export.files import writing
from tabwright.types.errors import BudgetSpentError
from tabwright.types.events import Listener
from tabwright.types.plan import InvalidPlanError, Plan
from tabwright.types.run import Run
from tabwright.types.settings import Settings
from tabwright.types.solution import Solution
from tabwright.types.user import User
from tabwright.workflows.planning import DECLINED, Planner
from tabwright_sandbox.value import Value


def write_plan(
    data: Data, goal: str, settings: Settings, emit: Listener, user: User
) -> tuple[Run, Plan | None]:
    plan: Plan | None = None

    def work(job: Job) -> Solution:
        nonlocal plan
        try:
            plan = Planner(job, Task(goal)).approved_plan()
        except (BudgetSpentError, InvalidPlanError) as error:
            return Solution("failed", str(error))
        if plan is None:
            return DECLINED
        plan = replace(plan, tables=job.run.inputs.places)
        return Solution("answered", value=Value.of(plan.to_json()))

    with Context(data, settings, emit, runs_code=False) as context:
        return context.perform("plan", goal, work, user=user), plan


def plan_of(run: Run) -> Plan | None:
    """The plan that a run followed, with the code that worked, so that it needs no model."""
    steps = tuple(
        replace(done.step, code=done.solution.code) if done.solution.answered else done.step
        for done in run.solution.steps
    )
    return Plan(run.question, steps, run.inputs.places) if steps else None


def save_plan(plan: Plan, path: Path, *, force: bool) -> None:
    with writing(path, force=force) as temporary:
        temporary.write_text(
            json.dumps(plan.to_json(), ensure_ascii=False, indent=2) + "\n", "utf-8"
        )
