"""Choose the method that the settings ask for."""

from dataclasses import replace

from tabwright.core.execute import Workspace
from tabwright.core.job import Job
from tabwright.core.loop import solve
from tabwright.core.trail import Task
from tabwright.types.errors import BudgetSpentError, UnavailableError
from tabwright.types.plan import Plan
from tabwright.types.solution import Solution, plain_concern
from tabwright.workflows.plan import follow_plan
from tabwright.workflows.verify import Judge
from tabwright.workflows.vote import hold_vote


def answer(job: Job, workspace: Workspace, task: Task, plan: Plan | None = None) -> Solution:
    settings = job.settings
    judge = Judge(job, task) if settings.verify else None
    task = replace(task, check=judge)
    if plan or settings.plan:
        solution = follow_plan(job, task, plan)
    elif settings.votes > 1:
        solution = hold_vote(job, task)
    else:
        solution = solve(job, workspace, task)
    if judge and solution.answered:
        solution = judge.signed(solution)
    return _explained(job, task, solution) if settings.explain and solution.answered else solution


def _explained(job: Job, task: Task, solution: Solution) -> Solution:
    from tabwright.core.prose import Finding, narrate

    findings = {"answer": Finding(task.question, solution)}
    for done in solution.steps[:-1]:
        if done.solution.answered:
            findings[done.step.variable] = Finding(done.step.goal, done.solution)
    try:
        prose = narrate(job, "explain", task.question, findings)
    except (BudgetSpentError, UnavailableError) as error:
        missing = plain_concern("no_explanation", f"No explanation was written. {error}")
        return replace(solution, warnings=(*solution.warnings, missing))
    return replace(solution, explanation=prose.text, warnings=solution.warnings + prose.warnings)
