"""Choose the method that the settings ask for."""

from dataclasses import replace

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop import solve
from tabwright.core.loop_state import Task
from tabwright.errors import BudgetSpentError, UnavailableError
from tabwright.methods.confirm import confirmed
from tabwright.methods.plan import follow_plan
from tabwright.methods.verify import Judge
from tabwright.methods.vote import hold_vote
from tabwright.records.plan import Plan
from tabwright.records.solution import Solution
from tabwright.views.warnings import warning_of


def answer(job: Job, slot: KernelSlot, task: Task, plan: Plan | None = None) -> Solution:
    settings = job.settings
    judge = Judge(job, task) if settings.verify else None
    task = replace(task, check=judge)

    def solve_first() -> Solution:
        if plan or settings.plan:
            return follow_plan(job, task, plan)
        return hold_vote(job, task) if settings.votes > 1 else solve(job, slot, task)

    solution = confirmed(job, task, solve_first) if settings.confirms else solve_first()
    if judge and solution.answered:
        solution = judge.signed(solution)
    return _explained(job, task, solution) if settings.explain and solution.answered else solution


def _explained(job: Job, task: Task, solution: Solution) -> Solution:
    from tabwright.core.prose import Computed, narrate

    computed = {"answer": Computed(task.question, solution)}
    for done in solution.steps[:-1]:
        if done.solution.answered:
            computed[done.step.variable] = Computed(done.step.goal, done.solution)
    try:
        prose = narrate(job, "explain", task.question, computed)
    except (BudgetSpentError, UnavailableError) as error:
        missing = warning_of("no_explanation", cells={"reason": str(error)})
        return replace(solution, warnings=(*solution.warnings, missing))
    return replace(solution, explanation=prose.text, warnings=solution.warnings + prose.warnings)
