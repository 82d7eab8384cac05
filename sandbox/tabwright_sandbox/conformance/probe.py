"""This module holds what the checks work with: a sandbox, and files of their own on the host."""

import os
from collections.abc import Sequence
from pathlib import Path

from tabwright_sandbox.host.sandbox import Kernel, Sandbox
from tabwright_sandbox.protocol.execution import Execution

TIMEOUT_SECONDS = 60.0
HOLD = "\nimport time\ntime.sleep(1)"
"""Code that ends so keeps what it has taken for long enough to be measured."""

# Each attempt is a function of no arguments. The answer names those that were not refused.
_ATTEMPT_EACH = """
result = []
for name, attempt in attempts.items():
    try:
        attempt()
        result.append(name)
    except Refusal:
        pass
"""


class Broken(Exception):
    """A guarantee does not hold. The message says what was seen."""


def require(condition: object, seen: str) -> None:
    if not condition:
        raise Broken(seen)


def random_marker() -> str:
    return f"marker{os.urandom(8).hex()}"


def seen_from_guest(path: Path) -> str:
    """To a guest, a path of Windows as it stands would be the name of a file in its own folder."""
    return "/" + path.as_posix().lstrip("/")


class Probe:
    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self.sandbox = sandbox
        self.folder = folder
        self.table = self.write_table("plain")

    def write_table(self, text: str) -> Path:
        import pyarrow as pa

        table = pa.table({"n": [1, 2, 3], "text": [text] * 3})
        path = self.folder / f"{random_marker()}.arrow"
        with pa.ipc.new_file(str(path), table.schema) as writer:
            writer.write_table(table)
        path.chmod(0o444)
        return path

    def kernel(self, files: Sequence[Path] = ()) -> Kernel:
        return self.sandbox.kernel({"sample": self.table}, files=files)

    def run(self, code: str, timeout: float = TIMEOUT_SECONDS) -> Execution:
        with self.kernel() as kernel:
            return kernel.run(code, timeout=timeout, watch=False)

    def answer(self, code: str, kernel: Kernel | None = None) -> object:
        if kernel is None:
            execution = self.run(code)
        else:
            execution = kernel.run(code, timeout=TIMEOUT_SECONDS, watch=False)
        if execution.value is None:
            raise Broken(f"the check could not run ({execution.outcome}): {execution.reason}")
        return execution.value.to_json()

    def refuses(self, setup: str, attempts: dict[str, str], kernel: Kernel | None = None) -> None:
        """Each expression must fail with an OSError, or with what `setup` calls `Refusal`."""
        listed = ", ".join(f"{name!r}: lambda: {code}" for name, code in attempts.items())
        worked = self.answer(
            f"Refusal = OSError\n{setup}\nattempts = {{{listed}}}{_ATTEMPT_EACH}", kernel
        )
        require(worked == [], f"the code could {worked}")

    def ends(
        self, code: str, outcomes: Sequence[str], because: str, timeout: float = TIMEOUT_SECONDS
    ) -> Execution:
        """The code must end in one of these ways and say why, and the next attempt must work."""
        execution = self.run(code, timeout)
        require(
            execution.outcome in outcomes and because in execution.reason,
            f"the outcome was {execution.outcome}: {execution.reason or 'nothing stopped it'}",
        )
        require(self.answer("df['n'].sum()") == 6, "the next attempt gave a wrong answer")
        return execution
