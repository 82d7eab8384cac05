"""Code reaches a kernel only through `execute`, which scans, logs, runs and logs again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from tabwright.core.data import held_together
from tabwright.core.job import Job
from tabwright.core.kernel_tables import tables_for
from tabwright.core.slicing import needed_by
from tabwright.errors import InputError, UnavailableError
from tabwright.events import Attempted, Executing, Notice
from tabwright.records.attempt import Attempt
from tabwright.records.solution import GivenValue, KernelState
from tabwright.views.warnings import worded
from tabwright_datasets.errors import CopyError
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.sandbox import Kernel
from tabwright_sandbox.protocol.execution import Execution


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
class Tried:
    attempt: Attempt
    execution: Execution | None = None
    """It is None when the code never reached a kernel."""


class KernelSlot:
    """It holds at most one live kernel, and the state that the kernel is known to be in.

    With `files`, the kernel gets those files in place of the tables, as a notebook would.
    """

    def __init__(self, seed: int = 0, files: Sequence[Path] | None = None) -> None:
        self._seed, self._files = seed, files
        self._kernel: Kernel | None = None
        self._tables: dict[str, Path] = {}
        self.state: KernelState = ()

    def provide(self, job: Job, codes: Sequence[str]) -> None:
        """Choose the tables for some code. A kernel that lacks one of them has to go."""
        if self._files is None:
            tables = tables_for(job, codes)
            if not self._tables.items() >= tables.items():
                self.close()
                self._tables = tables

    def kernel(self, job: Job) -> Kernel:
        if self._kernel is None:
            sandbox = job.sandbox()
            with job.budget.paused():
                files = self._files or ()
                self._kernel = sandbox.kernel(self._tables, seed=self._seed, files=files)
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
        sandbox = job.sandbox()
        if held_together(job.dataset, job.settings):
            sandbox.prepare(tables_for(job, ()))
    except SandboxError as error:
        raise UnavailableError(str(error)) from error


def execute(job: Job, slot: KernelSlot, cell: Cell, after: KernelState = ()) -> Tried:
    """Run `cell` in a kernel that has been through exactly `after`, and nothing else."""
    attempt = Attempt(cell.code, "crashed", assumptions=cell.assumptions, lane=cell.lane)
    violations = [] if cell.purpose == "load" else _scan(job, cell.code)
    if violations:
        return refuse(
            job, replace(attempt, outcome="rejected", reason="\n".join(violations)), violations
        )

    try:
        if cell.purpose != "restore":
            slot.provide(job, [*(code for code in after if isinstance(code, str)), cell.code])
    except InputError as error:
        if isinstance(error.__cause__, CopyError):
            raise
        # It may quote the file, and a model can only choose other tables.
        reason = str(error) if job.disclosure.is_open else "A table that it names cannot be loaded."
        if not job.disclosure.is_open:
            job.emit(Notice(str(error)))
        return refuse(job, replace(attempt, outcome="error", reason=reason))

    entry = job.store.begin_execution(job.run, cell.purpose, attempt, [], job.sandbox().kind)
    if cell.purpose == "attempt":
        job.emit(Executing(cell.code, cell.assumptions, cell.lane))
    try:
        execution = _restore(job, slot, after, cell) or _run(job, slot, cell)
    except BaseException as error:
        slot.close()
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
        slot.close()
    if cell.purpose == "attempt":
        job.emit(Attempted(attempt))
    return Tried(attempt, execution)


def refuse(job: Job, attempt: Attempt, violations: Sequence[str] = ()) -> Tried:
    """Log an attempt that has nothing to run."""
    entry = job.store.begin_execution(job.run, "attempt", attempt, violations, None)
    job.store.end_execution(entry, attempt)
    job.emit(Attempted(attempt))
    return Tried(attempt)


def _scan(job: Job, code: str) -> list[str]:
    from tabwright_sandbox.scan import scan

    tables = {path.name: table.name for table in job.dataset.tables[::-1] for path in table.paths}
    return [str(violation) for violation in scan(code, tables=tables, allow=job.settings.allow)]


def _run(job: Job, slot: KernelSlot, cell: Cell) -> Execution:
    kernel = slot.kernel(job)
    with job.running(kernel):
        execution = kernel.run(
            cell.code,
            timeout=job.settings.timeout,
            question=cell.question,
            rows_of=cell.rows_of,
            svg=job.wants_svg,
        )
    slot.state += (cell.code,)
    return replace(execution, warnings=tuple(map(worded, execution.warnings)))


def _restore(job: Job, slot: KernelSlot, state: KernelState, cell: Cell) -> Execution | None:
    """Bring the kernel to `state`. Gives a failure when an earlier cell no longer runs."""
    if slot.state != state[: len(slot.state)]:
        slot.close()
    for earlier in state[len(slot.state) :]:
        if isinstance(earlier, GivenValue):
            slot.kernel(job).define(earlier.name, earlier.value)
            slot.state += (earlier,)
            continue
        again = Cell(earlier, lane=cell.lane, purpose="restore")
        result = execute(job, slot, again, slot.state)
        if result.attempt.failed:
            # On other data, an old turn that has no part in this one must not block it.
            if earlier not in needed_by([c for c in state if isinstance(c, str)], cell.code):
                return _restore(job, slot, tuple(c for c in state if c != earlier), cell)
            reason = f"Earlier code that this builds on no longer runs: {result.attempt.reason}"
            outcome = result.execution.outcome if result.execution else "error"
            return Execution(outcome, reason)
    return None
