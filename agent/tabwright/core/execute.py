"""The one function through which code reaches a kernel: it scans, logs, runs, logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from tabwright.core.job import Job
from tabwright.core.slicing import needed_by
from tabwright.types.attempt import Attempt
from tabwright.types.errors import UnavailableError
from tabwright.types.events import Attempted, Executing
from tabwright.types.solution import Given, State
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.execution import Execution
from tabwright_sandbox.sandbox import Kernel


@dataclass(frozen=True, slots=True)
class Cell:
    code: str
    assumptions: str = ""
    lane: str = ""
    question: str = ""
    purpose: Literal["attempt", "restore", "load"] = "attempt"
    """`load` is the reader's own code, which opens files and so is not scanned."""
    rows_of: int | None = None


@dataclass(frozen=True, slots=True)
class Result:
    attempt: Attempt
    execution: Execution | None = None
    """None when the code never reached a kernel."""


class Workspace:
    """At most one live kernel, and the state that it is known to be in.

    With `files`, the kernel gets those files in place of the tables, as a notebook would.
    """

    def __init__(self, seed: int = 0, files: Sequence[Path] | None = None) -> None:
        self._seed, self._files = seed, files
        self._kernel: Kernel | None = None
        self.state: State = ()

    def kernel(self, job: Job) -> Kernel:
        if self._kernel is None:
            tables = _tables(job) if self._files is None else {}
            sandbox = job.sandbox()
            with job.budget.paused():
                self._kernel = sandbox.kernel(tables, seed=self._seed, files=self._files or ())
        return self._kernel

    def close(self) -> None:
        kernel, self._kernel, self.state = self._kernel, None, ()
        if kernel:
            kernel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


def get_ready(job: Job) -> None:
    """Have a kernel warm up meanwhile. Fails before a model is paid when there is no sandbox."""
    try:
        job.sandbox().prepare(_tables(job))
    except SandboxError as error:
        raise UnavailableError(str(error)) from error


def execute(job: Job, workspace: Workspace, cell: Cell, after: State = ()) -> Result:
    """Run `cell` in a kernel that has been through exactly `after`, and nothing else."""
    attempt = Attempt(cell.code, "crashed", assumptions=cell.assumptions, lane=cell.lane)
    findings = [] if cell.purpose == "load" else _scan(job, cell.code)
    if findings:
        return refuse(
            job, replace(attempt, outcome="rejected", reason="\n".join(findings)), findings
        )

    entry = job.store.begin_execution(job.run, cell.purpose, attempt, [], job.sandbox().kind)
    if cell.purpose == "attempt":
        job.emit(Executing(cell.code, cell.assumptions, cell.lane))
    try:
        execution = _restore(job, workspace, after, cell) or _run(job, workspace, cell)
    except BaseException as error:
        workspace.close()
        job.store.end_execution(entry, replace(attempt, reason=str(error) or "Interrupted."))
        if isinstance(error, SandboxError):
            job.check_cancelled()
            raise UnavailableError(str(error)) from error
        raise
    attempt = replace(
        attempt,
        outcome=execution.outcome,
        reason=execution.reason,
        stdout=execution.stdout,
        stderr=execution.stderr,
        seconds=round(execution.seconds, 4),
    )
    job.store.end_execution(entry, attempt)
    if attempt.failed:
        workspace.close()
    if cell.purpose == "attempt":
        job.emit(Attempted(attempt))
    return Result(attempt, execution)


def refuse(job: Job, attempt: Attempt, findings: Sequence[str] = ()) -> Result:
    """Log an attempt that has nothing to run."""
    entry = job.store.begin_execution(job.run, "attempt", attempt, findings, None)
    job.store.end_execution(entry, attempt)
    job.emit(Attempted(attempt))
    return Result(attempt)


def _tables(job: Job) -> dict[str, Path]:
    return {table.name: table.arrow_path for table in job.dataset.tables}


def _scan(job: Job, code: str) -> list[str]:
    from tabwright_sandbox.scan import scan

    tables = {path.name: table.name for table in job.dataset.tables[::-1] for path in table.paths}
    return [str(finding) for finding in scan(code, tables=tables, allow=job.settings.allow)]


def _run(job: Job, workspace: Workspace, cell: Cell) -> Execution:
    kernel = workspace.kernel(job)
    with job.running(kernel):
        execution = kernel.run(
            cell.code,
            timeout=job.settings.timeout,
            question=cell.question,
            rows_of=cell.rows_of,
            svg=job.wants_svg,
        )
    workspace.state += (cell.code,)
    return execution


def _restore(job: Job, workspace: Workspace, state: State, cell: Cell) -> Execution | None:
    """Bring the kernel to `state`. Gives a failure when an earlier cell no longer runs."""
    if workspace.state != state[: len(workspace.state)]:
        workspace.close()
    for earlier in state[len(workspace.state) :]:
        if isinstance(earlier, Given):
            workspace.kernel(job).define(earlier.name, earlier.value)
            workspace.state += (earlier,)
            continue
        again = Cell(earlier, lane=cell.lane, purpose="restore")
        result = execute(job, workspace, again, workspace.state)
        if result.attempt.failed:
            # On other data, an old turn that has no part in this one must not block it.
            if earlier not in needed_by([c for c in state if isinstance(c, str)], cell.code):
                return _restore(job, workspace, tuple(c for c in state if c != earlier), cell)
            reason = f"Earlier code that this builds on no longer runs: {result.attempt.reason}"
            outcome = result.execution.outcome if result.execution else "error"
            return Execution(outcome, reason)
    return None
