"""Code that is already written, through the same scan, sandbox and review, with no model."""

from collections.abc import Sequence
from dataclasses import replace

from tabwright.core.execute import Cell, Workspace, execute, get_ready
from tabwright.core.job import Job
from tabwright.core.trail import answer_of
from tabwright.types.solution import Solution, State
from tabwright_sandbox.value import Value


def run_code(
    job: Job, workspace: Workspace, cell: Cell, after: State = (), looks: Sequence[str] = ()
) -> Solution:
    """`looks` are cells that run first and belong to this answer. What code only prints is text."""
    get_ready(job)
    result = execute(job, workspace, cell, (*after, *looks))
    attempt, execution = result.attempt, result.execution
    if execution is None or attempt.failed:
        solution = Solution("failed", attempt.reason, code=cell.code)
    elif execution.stop:
        solution = Solution(execution.stop.status, execution.stop.text, code=cell.code)
    elif execution.outcome == "looked" and not execution.stdout.strip():
        reason = "The code gave nothing: set `result`, end with an expression, print or draw."
        solution = Solution("failed", reason, code=cell.code)
    else:
        if execution.outcome == "looked":
            execution = replace(execution, value=Value(execution.stdout.rstrip("\n")))
            attempt = replace(attempt, outcome="ok")
        solution = answer_of(execution, tuple(looks), cell.code, cell.assumptions)
    return replace(solution, attempts=(attempt,))
