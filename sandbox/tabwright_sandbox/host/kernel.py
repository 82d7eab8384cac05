"""This module defines one disposable kernel, as the host sees it."""

import contextlib
import math
import queue
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.link import Link
from tabwright_sandbox.host.replies import read_execution
from tabwright_sandbox.protocol.execution import Execution
from tabwright_sandbox.protocol.frames import Message, Part
from tabwright_sandbox.protocol.limits import checking_seconds
from tabwright_sandbox.values.value import Value

# The guest enforces time-outs. These are for a guest that has stopped answering.
START_SECONDS = 180.0
GRACE_SECONDS = 5.0

_DEFINE_SECONDS = 120.0
_GO_BACK_SECONDS = 20.0
_WAKE_SECONDS = 0.1
_MAX_CODE_CHARACTERS = 10_000_000


class Kernel:
    """Variables last from one run to the next. After a failure, go back or take another."""

    def __init__(self, link: Link, number: int, data: Message, seed: int, memory: int) -> None:
        self.file_paths: list[str] = list(data["files"])
        self._link = link
        self._number = number
        self._seed = seed
        self._memory_bytes = memory
        self._closed = False
        self._failed_definition: Execution | None = None
        self._turn = threading.Lock()
        self._sending = threading.RLock()
        self._mailbox = link.subscribe(number)
        link.send({"do": "open", "kernel": number, "data": data})

    def run(
        self,
        code: str,
        *,
        timeout: float,
        question: str = "",
        watch: bool = True,
        rows_of: int | None = None,
        svg: bool = False,
    ) -> Execution:
        """Whatever the code does is an outcome. Raises SandboxError when the sandbox is gone."""
        if not 0 < timeout < math.inf:
            raise ValueError(f"The time-out must be a positive number of seconds, not {timeout}.")
        if len(code) > _MAX_CODE_CHARACTERS:
            return Execution("error", f"The code is over {_MAX_CODE_CHARACTERS:,} characters long.")
        options = {"question": question, "watch": watch, "rows_of": rows_of, "svg": svg}
        # What the checks may take comes on top, so they never cost the code its time.
        allowed = timeout + watch * checking_seconds(timeout)
        execution = self._failed_definition or self._execute(
            code, {**options, "seed": self._seed, "timeout": timeout}, (), allowed
        )
        reason = execution.reason.replace(f"limit of {allowed:g} s", f"limit of {timeout:g} s")
        return replace(execution, reason=reason) if execution.outcome == "timeout" else execution

    def define(self, name: str, value: Value) -> None:
        """Set a variable. If that fails, as for lack of memory, the next run gives the failure."""
        options = {"define": name, "tree": value.tree, "seed": self._seed}
        execution = self._execute("", options, value.blobs, _DEFINE_SECONDS)
        if execution.outcome != "looked":
            self._failed_definition = self._failed_definition or execution

    def go_back(self, cells: int) -> bool:
        """Take back the latest runs and definitions. If that fails, take another kernel."""
        if self._failed_definition or self.is_lost:
            return False
        return self._execute("", {"go_back": cells}, (), _GO_BACK_SECONDS).outcome == "looked"

    @property
    def is_lost(self) -> bool:
        """Tell whether its guest is known to be gone."""
        return bool(self._link.lost)

    def close(self) -> None:
        """Kill it at once. A run that is waiting in another thread gives `crashed`."""
        with self._sending:
            if not self._closed:
                self._closed = True
                self._link.unsubscribe(self._number)
                self._link.send({"do": "close", "kernel": self._number})
                self._mailbox.put(({}, []))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _execute(
        self, code: str, options: Message, blobs: Sequence[Part], timeout: float
    ) -> Execution:
        request = {"do": "execute", "kernel": self._number, "code": code, "options": options}
        with self._turn:
            try:
                with self._sending:
                    if not self._closed:
                        self._link.send({**request, "timeout": timeout}, blobs)
                return self._wait(timeout)
            except BaseException:
                # Nobody will wait for the answer, so the code must not run on.
                self.close()
                raise

    def _wait(self, timeout: float) -> Execution:
        started: float | None = None
        # Counted in waits, not by the clock, which also runs while this process is suspended.
        patience = START_SECONDS
        while not self._closed and not (self._link.lost and self._mailbox.empty()):
            with contextlib.suppress(queue.Empty):
                message, parts = self._mailbox.get(timeout=_WAKE_SECONDS)
                if message.get("event") == "finished":
                    return read_execution(message, parts, self._memory_bytes)
                if message.get("event") == "started" and started is None:
                    started, patience = time.monotonic(), timeout + GRACE_SECONDS
                elif message.get("event") == "queued" and started is None:
                    patience = START_SECONDS
            patience -= _WAKE_SECONDS
            if patience < 0:
                self._link.abandon("The sandbox stopped answering.")
                if started is not None:
                    reason = f"The code ran past the time limit of {timeout:g} s."
                    return Execution("timeout", reason, seconds=time.monotonic() - started)
        if self._link.fatal:
            raise SandboxError(self._link.lost)
        seconds = 0.0 if started is None else time.monotonic() - started
        if self._link.lost:
            return Execution("crashed", self._link.lost, seconds=seconds, mishap="lost")
        return Execution("crashed", "The kernel was closed.", seconds=seconds)
