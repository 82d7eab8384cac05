"""Code reaches a kernel only through `execute`, which scans, logs, runs and logs again."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from tabwright.core.data import held_together
from tabwright.core.job import Job
from tabwright.core.kernel_tables import tables_for
from tabwright.core.slicing import needed_by
from tabwright.core.sql import uses_sql
from tabwright.errors import InputError, UnavailableError
from tabwright.events import Attempted, Executing, Notice
from tabwright.records.attempt import Attempt
from tabwright.records.solution import AnswerCell, GivenValue, KernelState
from tabwright.values.compare import same_value
from tabwright.views.warnings import worded
from tabwright_common.sql import changes_database
from tabwright_datasets.errors import CopyError
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.sandbox import Kernel
from tabwright_sandbox.protocol.execution import Execution
from tabwright_sandbox.values.value import Value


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
        self.loads: set[str] = set()
        """These cells were the reader's own code, so they are not scanned when they run again."""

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

    def go_back_to(self, state: KernelState) -> None:
        """Take back all that the kernel has been through and that `state` does not begin with."""
        pairs = list(zip(self.state, state, strict=False))
        kept = next((n for n, (one, other) in enumerate(pairs) if one != other), len(pairs))
        if self._kernel is None or self._kernel.is_lost:
            self.close()
        elif kept < len(self.state):
            with suppress(SandboxError):
                is_possible = kept and not _changed_database(self.state)
                if is_possible and self._kernel.go_back(len(self.state) - kept):
                    self.state = self.state[:kept]
                    return
            self.close()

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
    return _execute(job, slot, cell, after, _run_in_turn)


def _execute(
    job: Job,
    slot: KernelSlot,
    cell: Cell,
    after: KernelState,
    run: Callable[[Job, KernelSlot, Cell, KernelState], Execution],
) -> Tried:
    attempt = Attempt(cell.code, "crashed", assumptions=cell.assumptions, lane=cell.lane)
    if cell.purpose == "load":
        slot.loads.add(cell.code)
    is_ours = cell.purpose != "attempt" and cell.code in slot.loads
    violations = [] if is_ours else _scan(job, cell.code)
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
        execution = run(job, slot, cell, after)
        if execution.outcome not in ("ok", "looked"):
            slot.go_back_to(after)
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
    job.store.end_execution(entry, attempt, job.sandbox_kind)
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


def _run_in_turn(job: Job, slot: KernelSlot, cell: Cell, after: KernelState) -> Execution:
    """Try again after a failure that the code may not have caused, at the last with no company."""
    for _ in range(2):
        with _turn(job, alone=False):
            execution = _run(job, slot, cell, after)
        if not execution.mishap:
            return execution
        slot.close()
        if execution.mishap == "crowded":
            break
    with _turn(job, alone=True):
        return _run(job, slot, cell, after)


@contextmanager
def _turn(job: Job, alone: bool) -> Iterator[None]:
    sandbox = job.sandbox()
    with job.budget.paused():
        sandbox.turns.begin(alone, job.check_cancelled)
    try:
        if alone:
            sandbox.make_room()
        yield
    finally:
        sandbox.turns.end(alone)


def _run(job: Job, slot: KernelSlot, cell: Cell, after: KernelState) -> Execution:
    if failure := _restore(job, slot, after, cell):
        return failure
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
    slot.go_back_to(state)
    for earlier in state[len(slot.state) :]:
        if isinstance(earlier, GivenValue):
            slot.kernel(job).define(earlier.name, earlier.value)
            slot.state += (earlier,)
            continue
        again = Cell(str(earlier), lane=cell.lane, purpose="restore")
        result = _execute(job, slot, again, slot.state, _run)
        if result.execution and result.execution.mishap:
            return result.execution
        if result.attempt.failed:
            # On other data, an old turn that has no part in this one must not block it.
            if earlier not in needed_by([c for c in state if isinstance(c, str)], cell.code):
                return _restore(job, slot, tuple(c for c in state if c != earlier), cell)
            reason = f"Earlier code that this builds on no longer runs: {result.attempt.reason}"
            outcome = result.execution.outcome if result.execution else "error"
            return Execution(outcome, reason)
        if isinstance(earlier, AnswerCell) and result.execution:
            _compare(job, earlier, result.execution)
    return None


def _compare(job: Job, cell: AnswerCell, execution: Execution) -> None:
    before = cell.solution.value
    now = execution.chart_data if cell.solution.is_chart else execution.value
    if execution.outcome == "looked":
        now = Value(execution.stdout.rstrip("\n"))
    if before is None or (now is not None and before.to_bytes() == now.to_bytes()):
        return
    # A query's rows come in no fixed order.
    if now is None or not same_value(before.to_json(), now.to_json(), ordered="duckdb" not in cell):
        job.changed_answers.append((cell.solution, now))


def _changed_database(state: KernelState) -> bool:
    """Tell whether code has made something in DuckDB, which any later cell may have changed."""
    cells = [code for code in state if isinstance(code, str)]
    for code in cells if any(map(uses_sql, cells)) else ():
        with suppress(SyntaxError, ValueError):  # Then none of it ran.
            if changes_database(ast.parse(code)):
                return True
    return False
