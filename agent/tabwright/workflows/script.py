"""Code that is already written goes through the same scan, sandbox and checks."""

from collections.abc import Sequence
from dataclasses import replace

from tabwright.core.execute import Cell, KernelSlot, execute, get_ready
from tabwright.core.job import Job
from tabwright.core.loop_state import answer_of
from tabwright.records.solution import KernelState, Solution
from tabwright_sandbox.values.value import Value


def run_code(
    job: Job, slot: KernelSlot, cell: Cell, after: KernelState = (), looks: Sequence[str] = ()
) -> Solution:
    """`looks` are cells that run first and belong to this answer. What code only prints is text."""
    get_ready(job)
    result = execute(job, slot, cell, (*after, *looks))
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
