"""This module runs one step of a plan, and checks its output before others build on it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop import solve
from tabwright.core.loop_state import Task
from tabwright.core.syntax import sets_result
from tabwright.methods.confirm import solve_with_opinions
from tabwright.records.plan import Plan, PlanStep
from tabwright.records.solution import GivenValue, KernelState, Solution, StepResult
from tabwright.views.warnings import warning_of
from tabwright_sandbox.protocol.warning import AnswerWarning
from tabwright_sandbox.values.value import Value

StepRunner = Callable[[Job, Task, Plan, PlanStep, Sequence[StepResult]], Solution]

EXPECTS_NUMBER = re.compile(
    r"(an? |one )?(single )?(number|float|integer|scalar)\.?|一个数[字值]?", re.I
)
EXPECTS_CHART = re.compile(r"(an? )?(\w+ )?(chart|plot|figure)\.?|.{0,6}图表?", re.I)
EXPECTS_TABLE = re.compile(
    r"(an? )?(table|dataframe|series)\b.*|(一[个张])?表格.*", re.I | re.DOTALL
)


def state_before(task: Task, inputs: Sequence[StepResult]) -> KernelState:
    given = (GivenValue(done.step.variable, done.solution.value or Value(None)) for done in inputs)
    return (*task.after, *given)


def solve_step(
    job: Job,
    whole: Task,
    plan: Plan,
    step: PlanStep,
    inputs: Sequence[StepResult],
    all_matter: bool = False,
) -> Solution:
    is_last = step is plan.steps[-1]
    is_needed = not plan.is_loose and any(step.step in other.depends_on for other in plan.steps)
    task = replace(
        whole,
        question=step.goal,
        after=state_before(whole, inputs),
        template="step",
        variables={
            "goal": whole.question,
            "step": step,
            "is_last": is_last and not all_matter,
            "inputs": [_summary(job, done) for done in inputs],
        },
        lane=f"step {step.step}",
        code=step.code,
        check=whole.check if is_last else _has_content if is_needed else None,
        strict=not is_last,
        takes_hints=False,
    )
    matters = all_matter or step.step in plan.needed_by([plan.steps[-1].step])
    with KernelSlot() as slot:
        solution = (solve_with_opinions if matters and not _only_draws(step) else solve)(
            job, slot, task
        )
    return replace(solution, warnings=solution.warnings + _surprises(step, solution))


def _only_draws(step: PlanStep) -> bool:
    """Other numbers can make the same chart, so a second opinion of one shows nothing."""
    if step.code is None:
        return bool(EXPECTS_CHART.fullmatch(step.expected_output))
    with suppress(SyntaxError, ValueError):
        return bool(re.search(r"plot|plt\.|sns\.", step.code)) and not sets_result(step.code)
    return False


def _summary(job: Job, done: StepResult) -> dict[str, str]:
    value, disclosure = done.solution.value, job.disclosure
    form = ""
    if value and value.type in ("table", "record"):
        names = [name or "?" for name in disclosure.labels(value, done.solution.code)][:30]
        form = f", a dict with the keys {names}"
        if value.type == "table":
            levels = len(value.tree["index"]) * value.tree["show_index"]
            index = f" indexed by {names[:levels]}" if levels else ""
            frame = f", a DataFrame{index} with the columns {names[levels:]}"
            form = f", a Series{index}" if value.tree["series"] else frame
    return {
        "name": done.step.variable,
        "goal": done.step.goal[:200],
        "form": form,
        "value": disclosure.value(value, 400, rows=3),
    }


def _has_content(solution: Solution) -> AnswerWarning | None:
    value = solution.value
    if solution.is_chart or (value and value.shape[:1] != (0,) and value.preview(1) is not None):
        return None
    return warning_of("empty_step")


def _surprises(step: PlanStep, solution: Solution) -> tuple[AnswerWarning, ...]:
    """A plan's wording is loose, so a value of another type is told to the user, not sent back."""
    expected, kind = step.expected_output, solution.type
    many = kind == "table" and solution.value is not None and solution.value.shape[0] > 1
    if (EXPECTS_NUMBER.fullmatch(expected) and many) or (
        EXPECTS_TABLE.fullmatch(expected) and kind in ("number", "text", "boolean", "date")
    ):
        return (warning_of("unexpected_output", type=kind, cells={"expected": expected}),)
    return ()
