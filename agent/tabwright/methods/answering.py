"""Choose the method that the settings ask for."""

from dataclasses import replace

from tabwright.core.checks import checked
from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop import solve
from tabwright.core.loop_state import Task
from tabwright.errors import BudgetSpentError, UnavailableError
from tabwright.methods.confirm import solve_with_opinions
from tabwright.methods.interpret import asks_for_interpretation, interpreting
from tabwright.methods.plan import follow_plan
from tabwright.methods.verify import Judge
from tabwright.records.plan import Plan
from tabwright.records.solution import Solution
from tabwright.views.units import units_of
from tabwright.views.warnings import warning_of


def answer(job: Job, slot: KernelSlot, task: Task, plan: Plan | None = None) -> Solution:
    settings = job.settings
    judge = Judge(job, task) if settings.verify else None
    task = replace(task, check=judge)
    if not plan and asks_for_interpretation(task):
        solution = solve(job, slot, interpreting(job, task))
    elif plan or settings.plan:
        solution = follow_plan(job, task, plan)
    elif settings.votes > 1 or settings.confirms:
        solution = solve_with_opinions(job, slot, task)
    else:
        solution = solve(job, slot, interpreting(job, task))
    if judge and solution.answered and not solution.approval:
        solution = judge.signed(solution)
    return explained(job, task, solution)


def explained(job: Job, task: Task, solution: Solution) -> Solution:
    if not (job.settings.explain and solution.answered):
        return solution
    from tabwright.core.prose import Computed, ground, narrate

    run = replace(job.run, solution=checked(task.question, solution, job.dataset))
    computed = {"answer": Computed(task.question, solution, units_of(run))}
    for done in solution.steps[:-1]:
        if done.solution.answered:
            computed[done.step.variable] = Computed(
                done.step.goal, done.solution, units_of(run, done.solution)
            )
    try:
        prose = ground(narrate(job, "explain", task.question, computed), task.question, computed)
    except (BudgetSpentError, UnavailableError) as error:
        missing = warning_of("no_explanation", cells={"reason": str(error)})
        return replace(solution, warnings=(*solution.warnings, missing))
    return replace(solution, explanation=prose.text, warnings=solution.warnings + prose.warnings)
