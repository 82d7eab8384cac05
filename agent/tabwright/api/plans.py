"""These functions write and save a plan without running it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from tabwright.api.answer import Answer
from tabwright.api.inputs import checked_question
from tabwright.api.options import Options, caller_for
from tabwright.core.context import DataContext
from tabwright.core.data import Data
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import BudgetSpentError
from tabwright.export.files import writing
from tabwright.methods.planning import DECLINED, Planner
from tabwright.records.plan import InvalidPlanError, Plan
from tabwright.records.solution import Solution
from tabwright_sandbox.values.value import Value


def write_plan(data: Data, goal: str, **options: Unpack[Options]) -> tuple[Answer, Plan | None]:
    goal = checked_question(goal)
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

    with DataContext(data, caller_for(options), runs_code=False) as context:
        return Answer(context.perform("plan", goal, work)), plan


def save_plan(plan: Plan, path: Path, *, force: bool) -> None:
    with writing(path, force=force) as temporary:
        temporary.write_text(
            json.dumps(plan.to_json(), ensure_ascii=False, indent=2) + "\n", "utf-8"
        )
