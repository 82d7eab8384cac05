"""Run a plan: independent steps at once, each through the loop in a kernel of its own."""

from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from tabwright.core.execute import get_ready
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.model_choice import falls_back_to_local
from tabwright.core.syntax import binding, names_in
from tabwright.errors import BudgetSpentError, UnavailableError
from tabwright.events import Planned, StepEnded
from tabwright.methods.plan_step import StepRunner, solve_step
from tabwright.methods.planning import DECLINED, Planner
from tabwright.records.plan import MAX_STEPS, InvalidPlanError, Plan, PlanStep
from tabwright.records.solution import Solution, StepResult
from tabwright.views.warnings import warning_of, worded
from tabwright.views.wording import Words
from tabwright_common.threads import in_background

MAX_REPLANS = 2
STEPS_AT_ONCE = 8


def follow_plan(
    job: Job,
    task: Task,
    plan: Plan | None = None,
    brief_for: str = "",
    kept: Collection[StepResult] = (),
) -> Solution:
    """Plan unless given one, run the steps, and split or replan those that fail for good.

    With `brief_for` it is a report's plan, in which every step counts. `kept` steps are not run.
    """
    get_ready(job)
    settings = job.settings
    # Saved code is meant to run with no model, so its failure must not fetch the default one.
    if plan and all(step.code for step in plan.steps) and falls_back_to_local(settings):
        task = replace(task, repairs=task.repairs and (settings.votes > 1 or settings.confirms))
    planner = Planner(job, task, brief_for)
    progress = PlanProgress(job, task, partial(solve_step, all_matter=bool(brief_for)), kept)
    try:
        plan = plan or planner.approved_plan()
        if plan is None:
            return DECLINED
        failed = progress.run(plan)
        for _ in range(MAX_REPLANS if task.repairs else 0):
            failed = [result for result in failed if result.solution.status == "failed"]
            # A new plan would end in a new last step, and so replace an answer that stands.
            only_split = plan.steps[-1].step in progress.finished
            if only_split:
                failed = [result for result in failed if brief_for and plan.can_split(result.step)]
            if not failed:
                break
            plan, is_split = planner.replan(plan, progress.finished, failed, only_split)
            failed = progress.run(plan, goes_on=is_split)
    except (BudgetSpentError, InvalidPlanError) as stop:
        return progress.solution(str(stop))
    return progress.solution()


class PlanProgress:
    """These are the steps that have ended, through every version of a plan."""

    def __init__(
        self,
        job: Job,
        task: Task,
        run_step: StepRunner = solve_step,
        kept: Collection[StepResult] = (),
    ) -> None:
        self.finished = {done.step.step: done for done in kept}
        self.failed: list[StepResult] = []
        self._job, self._task, self._run_step = job, task, run_step
        self._plan: Plan | None = None

    def run(self, plan: Plan, goes_on: bool = False) -> list[StepResult]:
        """Run every step that can be run, and give those that were not answered.

        A plan that `goes_on` from the last leaves alone the steps that failed as they stand.
        """
        job, self._plan, earlier = self._job, plan, len(self.failed)
        given_up = [result.step for result in self.failed if goes_on]
        waiting = [s for s in plan.steps if s.step not in self.finished and s not in given_up]
        job.budget.add_lanes(len(waiting))
        job.emit(Planned(replace(plan, steps=tuple(waiting))))
        running: dict[Future[Solution], PlanStep] = {}
        outage: UnavailableError | None = None
        while True:
            halted = outage or job.budget.seconds_left() <= 0
            ended = set(self.finished)
            if plan.is_loose:
                ended = {s.step for s in plan.steps if s not in (*waiting, *running.values())}
            ready = [step for step in waiting if not halted and ended >= set(step.depends_on)]
            for step in ready[: STEPS_AT_ONCE - len(running)]:
                waiting.remove(step)
                inputs = [
                    self.finished[number] for number in step.depends_on if number in self.finished
                ]
                work = partial(self._run_step, job, self._task, plan, step, inputs)
                running[in_background(work)] = step
            if not running:
                break
            job.wait_for_any(running)
            for future in [future for future in running if future.done()]:
                try:
                    self._note(StepResult(running.pop(future), future.result()))
                except UnavailableError as error:
                    outage = error
        if outage:
            raise outage
        if waiting:
            job.budget.check_time()
        return self.failed[earlier:]

    def solution(self, stopped: str = "") -> Solution:
        """Give the last step's answer, with every step and what part of the goal was not met."""
        if self._plan is None:
            return Solution("failed", stopped)
        ended = {result.step: result for result in (*self.failed, *self.finished.values())}
        words = Words.like(self._task.question)
        unreached = Solution("failed", stopped or words("why_unreached"))
        current = [ended.get(step) or StepResult(step, unreached) for step in self._plan.steps]
        kept = [done for done in self.finished.values() if done.step not in self._plan.steps]
        kept.sort(key=lambda done: done.step.step)
        steps = tuple(map(_tightened, current)) if self._plan.is_loose else (*kept, *current)
        unmet = [
            words(
                "step_unmet",
                n=result.step.step,
                goal=result.step.goal,
                reason=result.solution.reason.rstrip(".。"),
            )
            for result in current
            if result.solution is not unreached and not result.solution.answered
        ]
        if left := [str(result.step.step) for result in current if result.solution is unreached]:
            unmet.append(
                words.sentences(
                    words("steps_not_run", steps=words.listed(left, MAX_STEPS)), stopped
                )
            )
        elif stopped and stopped not in " ".join(unmet):
            unmet.append(stopped)

        last = steps[-1].solution
        done = [result for result in steps if result.solution.answered]
        warnings = [
            worded(warning, step=result.step.step)
            for result in done
            for warning in result.solution.warnings
        ]
        split = {step.part_of for step in self._plan.steps}
        for result in (r for r in self.failed if r not in current and r.step.step not in split):
            cells = {"goal": result.step.goal, "reason": result.solution.reason.rstrip(".")}
            warnings.append(warning_of("replanned", n=result.step.step, cells=cells))
        warnings += [warning_of("goal_not_met", cells={"text": t}) for t in unmet if last.answered]
        tried = sorted(ended.values(), key=lambda result: result.step.step)
        statuses = [result.solution.status for result in current if result.step in ended]
        return Solution(
            last.status
            if last is not unreached
            else next((s for s in statuses if s != "answered"), "failed"),
            "" if last.answered else " ".join(unmet),
            value=last.value,
            is_chart=last.is_chart,
            code="\n\n".join(_listing(result) for result in self.finished.values()),
            assumptions="\n".join(filter(None, (result.solution.assumptions for result in done))),
            attempts=tuple(attempt for result in tried for attempt in result.solution.attempts),
            warnings=tuple(warnings),
            figures=tuple(figure for result in done for figure in result.solution.figures),
            steps=steps,
            ballot=last.ballot,
            confirmation=last.confirmation,
        )

    def _note(self, result: StepResult) -> None:
        if result.solution.answered:
            self.finished[result.step.step] = result
            self._job.steps_so_far = tuple(self.finished.values())
        else:
            self.failed.append(result)
        self._job.emit(StepEnded(result.step.step, result.step.goal, result.solution.answered))


def _tightened(result: StepResult) -> StepResult:
    """Once a loose plan's step has its code, it is known which steps it needs."""
    read = names_in(result.solution.code).read if result.solution.answered else ()
    needs = tuple(number for number in result.step.depends_on if f"step_{number}" in read)
    return replace(result, step=replace(result.step, depends_on=needs))


def _listing(result: StepResult) -> str:
    step, solution = result.step, result.solution
    code = solution.code if solution.is_chart else binding(solution.code, step.variable)
    return f"# Step {step.step}: {' '.join(step.goal.split())}\n{code}"
