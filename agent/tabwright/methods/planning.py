"""A model writes, revises and mends plans."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.model_choice import PromptSize, choose_model
from tabwright.core.privacy import Disclosure, excerpt
from tabwright.core.prompts import render
from tabwright.core.prompts.coding import opening
from tabwright.core.reply import parse_json, without_reasoning
from tabwright.records.calls import Message, Prompt
from tabwright.records.plan import InvalidPlanError, Plan, PlanStep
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
        plan = self._write({})
        while isinstance(verdict := self._put_to_user(plan), str):
            plan = self.revised(plan, verdict)
        return verdict

    def revised(self, plan: Plan, feedback: str, sections: Mapping[int, int] = {}) -> Plan:
        """`sections` gives the step behind each numbered section of the plan's report."""
        self.job.budget.add_lanes(1)
        return self._write({"previous": _text(plan), "feedback": feedback, "sections": sections})

    def replan(
        self,
        plan: Plan,
        finished: Mapping[int, StepResult],
        failed: list[StepResult],
        only_split: bool,
    ) -> tuple[Plan, bool]:
        """Give the plan with its failed steps split, and True, or else a plan for what remains."""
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
                    "can_split": plan.can_split(f.step),
                }
                for f in failed
            ],
            "next_number": max([*finished, *(step.step for step in plan.steps)]) + 1,
            "only_split": only_split,
        }
        wholes = {f.step.step for f in failed if plan.can_split(f.step)}

        def read(form: object) -> Plan:
            new = _remaining(Plan.from_json(form, finished), finished)
            if only_split or any(step.part_of for step in new.steps):
                return _with_parts(plan, new, wholes)
            return new

        new = self._write(request, read)
        return new, any(step.part_of in wholes for step in new.steps)

    def _put_to_user(self, plan: Plan) -> Plan | str | None:
        return self.job.ask_user(lambda user: user.approve(plan))

    def _write(
        self, request: dict[str, object], read: Callable[[object], Plan] = Plan.from_json
    ) -> Plan:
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
                if reply.stop == "cut_off":
                    raise ValueError("it was cut off, so make it shorter")
                return read(parse_json(reply.text))
            except ValueError as error:
                fault = str(error)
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
    blank = {"brief_for": "", "previous": "", "feedback": "", "failed": [], "sections": {}}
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


def _with_parts(plan: Plan, new: Plan, wholes: set[int]) -> Plan:
    """Put the parts before the step that they make up, and leave the rest of the plan as it is."""
    taken = {step.step for step in plan.steps}
    parts = [step for step in new.steps if step.part_of]
    if not parts or any(part.part_of not in wholes or part.step in taken for part in parts):
        listed = " or ".join(map(str, sorted(wholes))) or "no step"
        raise InvalidPlanError(f'each part needs a new number, and "part_of" may name {listed}')
    codes = {step.step: step.code for step in new.steps}
    steps: list[PlanStep] = []
    for step in plan.steps:
        if own := [part for part in parts if part.part_of == step.step]:
            needs = (*step.depends_on, *(part.step for part in own))
            step = replace(step, depends_on=needs, code=codes.get(step.step))
        steps += [*own, step]
    return replace(plan, steps=tuple(steps))
