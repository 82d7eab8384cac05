"""A model writes, revises and mends plans."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tabwright.core.job import Job, PromptSize, choose_model
from tabwright.core.loop_state import Task
from tabwright.core.privacy import Disclosure, excerpt
from tabwright.core.prompts import render
from tabwright.core.prompts.coding import opening
from tabwright.core.reply import parse_json, without_reasoning
from tabwright.records.calls import Message, Prompt
from tabwright.records.plan import InvalidPlanError, Plan
from tabwright.records.solution import Solution, StepResult
from tabwright.settings import Settings

MAX_RETURNS = 3
DECLINED = Solution("failed", "The plan was declined, so nothing was run.")


@dataclass(frozen=True, slots=True)
class Planner:
    """A planner raises `InvalidPlanError` when the model cannot write a valid plan."""

    job: Job
    task: Task
    brief_for: str = ""

    def approved_plan(self) -> Plan | None:
        """Give a new plan, revised until the user accepts it. None when the user declines."""
        plan = self._write({}, {})
        while isinstance(verdict := self._put_to_user(plan), str):
            self.job.budget.add_lanes(1)
            plan = self._write({"previous": _text(plan), "feedback": verdict}, {})
        return verdict

    def replan(
        self, plan: Plan, finished: Mapping[int, StepResult], failed: list[StepResult]
    ) -> Plan:
        disclosure = self.job.disclosure
        request: dict[str, object] = {
            "previous": _text(plan),
            "finished": [
                {"number": number, "value": disclosure.value(done.solution.value, 300)}
                for number, done in finished.items()
            ],
            "failed": [
                {
                    "number": f.step.step,
                    "reason": disclosure.error(f.solution.reason, f.solution.code),
                }
                for f in failed
            ],
            "next_number": max([*finished, *(step.step for step in plan.steps)]) + 1,
        }
        return self._write(request, finished)

    def _put_to_user(self, plan: Plan) -> Plan | str | None:
        return self.job.ask_user(lambda user: user.approve(plan))

    def _write(self, request: dict[str, object], finished: Mapping[int, StepResult]) -> Plan:
        job = self.job
        returned: list[Message] = []

        def write(room: PromptSize) -> Prompt:
            start = plan_prompt(
                job.disclosure, self.task, room, job.settings, brief_for=self.brief_for, **request
            )
            return Prompt(start.system, (*start.messages, *returned))

        for _ in range(1 + MAX_RETURNS):
            reply = job.call_model("plan", write, role="planner")
            try:
                return _remaining(Plan.from_json(parse_json(reply.text), finished), finished)
            except ValueError as error:
                fault = (
                    "it was cut off, so make it shorter" if reply.stop == "cut_off" else str(error)
                )
            said = render("reply", prose=excerpt(without_reasoning(reply.text), 6_000), code="")
            returned[:] = [
                Message("assistant", said),
                Message("user", render("plan_fault", fault=fault)),
            ]
        raise InvalidPlanError(f"The model wrote no valid plan in {1 + MAX_RETURNS} tries: {fault}")


def plan_prompt(
    disclosure: Disclosure, task: Task, room: PromptSize, settings: Settings, **request: object
) -> Prompt:
    # Code inside JSON is beyond a small model, and a planner model is paid only to plan.
    with_code = not (settings.stepwise or settings.planner_model or choose_model(settings).is_local)
    blank = {"brief_for": "", "previous": "", "feedback": "", "failed": []}
    task = replace(
        task, template="plan_request", variables=blank | request | {"with_code": with_code}
    )
    return opening(disclosure, task, room, system="planner")


def _text(plan: Plan) -> str:
    return json.dumps(plan.to_json(), ensure_ascii=False)


def _remaining(plan: Plan, finished: Mapping[int, StepResult]) -> Plan:
    """Models often repeat the finished steps, which are not to be run again."""
    for step in plan.steps:
        done = finished.get(step.step)
        if done and (step.goal != done.step.goal or step is plan.steps[-1]):
            raise InvalidPlanError(
                f"step {step.step} is finished, so a new step needs a new number"
            )
    return replace(plan, steps=tuple(step for step in plan.steps if step.step not in finished))
