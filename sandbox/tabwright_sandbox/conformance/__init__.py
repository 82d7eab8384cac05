"""Each guarantee of a sandbox has a check here, which runs code in it with no scan.

The checks aim only at files and listeners that they set up themselves.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.sandbox import Sandbox

from . import isolation, limits, sql
from .probe import Broken, Probe

__all__ = ["CHECKS", "Check", "CheckResult", "check_sandbox", "run_checks"]


@dataclass(frozen=True, slots=True)
class Check:
    guarantee: str
    verify: Callable[[Probe], str]
    quick: bool = True


@dataclass(frozen=True, slots=True)
class CheckResult:
    guarantee: str
    passed: bool
    detail: str


CHECKS = (
    Check("Code cannot read or change your files", isolation.host_files),
    Check("Code cannot see your environment", isolation.host_environment),
    Check("Code cannot change its input", isolation.input_unchanged),
    Check("Code has no network", isolation.no_network),
    Check("SQL cannot read or change your files", sql.host_files),
    Check("SQL cannot change a table on disk", sql.table_unchanged),
    Check("SQL has no network, and installs no extension", sql.no_network),
    Check("Code cannot signal other processes", isolation.no_signals),
    Check("Code has no privileges", isolation.no_privileges),
    Check("Code cannot start processes", limits.process_limit),
    Check("A question sees nothing of earlier ones", isolation.fresh_start),
    Check("Time is limited", limits.time_limit),
    Check("Time is limited inside C and with signals ignored", limits.stubborn_code, quick=False),
    Check("Memory is limited", limits.memory_limit),
    Check("Memory that grows slowly is limited", limits.growing_memory, quick=False),
    Check("Threads are limited", limits.thread_limit, quick=False),
    Check("Scratch space is limited", limits.scratch_limit, quick=False),
    Check("Memory is limited whatever SQL sets", sql.memory_limit, quick=False),
    Check("Room for spilling is limited whatever SQL sets", sql.spill_limit, quick=False),
    Check("Output is limited", limits.output_limit),
    Check("A result's size is limited", limits.result_limit, quick=False),
    Check("A crash costs only one attempt", limits.crashes),
    Check("A malformed message costs only one attempt", limits.malformed_messages),
    Check("Escape sequences are removed", limits.escape_sequences),
)


def check_sandbox(sandbox: Sandbox, *, quick: bool) -> Iterator[CheckResult]:
    """The full set fills the sandbox's memory and scratch space; the quick one does not."""
    return run_checks(sandbox, [check for check in CHECKS if check.quick or not quick])


def run_checks(sandbox: Sandbox, checks: Iterable[Check]) -> Iterator[CheckResult]:
    with tempfile.TemporaryDirectory(prefix="tabwright-check-", ignore_cleanup_errors=True) as path:
        probe = Probe(sandbox, Path(path))
        for check in checks:
            try:
                yield CheckResult(check.guarantee, True, check.verify(probe))
            except (Broken, SandboxError, OSError) as error:
                yield CheckResult(check.guarantee, False, str(error))
