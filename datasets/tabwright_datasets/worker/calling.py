"""This module hands a call to a worker, and holds it to its limits on memory and time.

Workers are started afresh and not forked, so the host may have threads and be on any system.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from .. import limits
from ..errors import DataError, ReaderStoppedError
from .serving import GREETING, received, send

PACKAGE = __name__.partition(".")[0]
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.serving import serve; serve()"
TICK_SECONDS = 0.05
# A new worker takes about this long to import pandas, so a busy one is waited for first.
PATIENCE_SECONDS = 1.0
# Allocators keep what a large file needed. A worker that holds more than this is let go.
KEPT_BYTES = 400 << 20

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


@dataclass(frozen=True, slots=True)
class Task:
    """This says what is read, for the limits and for errors."""

    label: str
    file_bytes: int
    loaded_bytes: int = 0
    """It is an estimate of the memory that the table takes, where there is one."""
    room: int = 0
    more_seconds: float = 0

    @property
    def most_bytes(self) -> int:
        for_data = limits.READ_GROWTH * self.file_bytes + limits.READ_COPIES * self.loaded_bytes
        return max(limits.READ_BYTES, self.room // 2) + for_data

    @property
    def most_seconds(self) -> float:
        size = self.file_bytes + self.loaded_bytes // 20
        return limits.READ_SECONDS + self.more_seconds + size / limits.READ_BYTES_A_SECOND


@contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """`check` is called often while this thread waits for a worker, and may raise to end it."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def in_worker(
    task: Task, target: str, *arguments: object, report: Callable[[float], None] | None = None
) -> Any:
    """Call `target`, a "module:function" of this package, with `report` as its last argument.

    It is given by name, so that the host need not import it, and pandas with it.
    """
    return _call(task, f"{PACKAGE}.{target}", arguments, report)


def warm_up() -> None:
    """Have a worker import the readers meanwhile, as it is about to be needed."""
    with suppress(DataError):
        in_worker(Task("A file", 0), "storing:get_ready")


def _call(
    task: Task, target: str, arguments: tuple[object, ...], report: Callable[[float], None] | None
) -> Any:
    request = _import_path(), target, pickle.dumps(arguments), bool(report), task.most_seconds
    worker = _pool.take(task.label)
    while True:
        try:
            kind, outcome = worker.run(task, request, report)
        except BaseException:
            _pool.discard(worker)
            raise
        if kind != "ended":
            break
        _pool.discard(worker)
        if not worker.has_started:
            raise DataError(
                f"The process to read {task.label} ended as it started. "
                "Set TABWRIGHT_DEBUG=1 to see why."
            )
        if not worker.is_used:
            raise _crash(task.label, outcome)
        # It may have left for lack of work, or an earlier file may have harmed it.
        worker = _pool.start(task.label)
    _pool.give_back(worker)
    if isinstance(outcome, MemoryError):
        raise ReaderStoppedError(f"{task.label} does not fit in memory. Split it, or export less.")
    if kind == "error":
        raise outcome
    return outcome


def _import_path() -> list[str]:
    return [os.path.abspath(entry) for entry in sys.path]


def _crash(label: str, status: int) -> DataError:
    name = next((found.name for found in signal.Signals if found == -status), f"status {status}")
    if name == "SIGKILL":
        return ReaderStoppedError(
            f"The reader of {label} was killed, most likely for lack of memory. "
            "Free some, or split the file."
        )
    return ReaderStoppedError(
        f"{label} cannot be read; it may be damaged (its reader crashed with {name}). "
        "Export it again."
    )


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-X",
                f"utf8={sys.flags.utf8_mode}",
                "-c",
                START,
                *_import_path(),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("TABWRIGHT_DEBUG") else subprocess.DEVNULL,
            cwd=os.path.abspath(os.sep),
            # Ctrl-C is for the host, which then ends the worker.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.has_started = self.is_used = self.is_heavy = False
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, name="tabwright-reader", daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def run(
        self, task: Task, request: object, report: Callable[[float], None] | None
    ) -> tuple[str, Any]:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # The listener will tell how it ended.
            send(self._process.stdin, request)
        # Ticks are counted, so that the time that a laptop sleeps is not held against a file.
        ticks, due = 0, time.monotonic() + TICK_SECONDS
        while True:
            with suppress(queue.Empty):
                kind, outcome = self._messages.get(timeout=max(0, due - time.monotonic()))
                if kind != "progress":
                    self.is_heavy = ticks > 0 and self._memory() > KEPT_BYTES
                    return kind, outcome
                if report:
                    report(outcome)
            if time.monotonic() >= due:
                ticks, due = ticks + 1, time.monotonic() + TICK_SECONDS
                _check.get()()
                self._enforce(task, ticks * TICK_SECONDS)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()

    def _enforce(self, task: Task, seconds: float) -> None:
        import psutil

        if seconds > task.most_seconds:
            raise ReaderStoppedError(
                f"{task.label} was not read within {task.most_seconds:,.0f} seconds; it may be "
                "damaged. Export it again, as CSV or Parquet."
            )
        most = min(task.most_bytes, psutil.virtual_memory().total * limits.READ_SHARE_OF_MEMORY)
        if self._memory() > most:
            advice = ", or raise `memory=`" * (most == task.most_bytes and task.room > 0)
            raise ReaderStoppedError(
                f"Reading {task.label} took more than {most / (1 << 20):,.0f} MiB of memory; it "
                f"may be damaged. Export it again, as CSV or Parquet{advice}."
            )

    def _memory(self) -> int:
        """Address space says little of Arrow and DuckDB, so this counts the memory in use."""
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            # In a virtual environment on Windows, python.exe only starts the real one.
            family = [process, *(process.children() if os.name == "nt" else ())]
            uses = [member.memory_info() for member in family]
            return sum(use.rss - getattr(use, "shared", 0) for use in uses)
        return 0

    def _listen(self) -> None:
        assert self._process.stdout and self._process.stdin
        try:
            self.has_started = GREETING in self._process.stdout
            for message in received(self._process.stdout):
                self._messages.put(message)
        finally:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self.end()
            self._messages.put(("ended", self._process.returncode))
            for pipe in (self._process.stdout, self._process.stdin):
                with suppress(OSError):
                    pipe.close()


class _Pool:
    """One worker serves files that come in turn. Another starts when one is slow to finish."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._changed = threading.Condition()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._last_taken = 0.0

    def take(self, label: str) -> _Worker:
        with self._changed:
            while True:
                self._idle = [worker for worker in self._idle if worker.is_alive]
                if self._idle:
                    self._busy.add(worker := self._idle.pop())
                    self._last_taken = time.monotonic()
                    return worker
                if not self._busy or time.monotonic() > self._last_taken + PATIENCE_SECONDS:
                    return self.start(label)
                self._changed.wait(TICK_SECONDS)
                _check.get()()

    def start(self, label: str) -> _Worker:
        with self._changed:
            try:
                self._busy.add(worker := _Worker())
            except OSError as error:
                raise DataError(
                    f"No process could be started to read {label}: {error.strerror or error}. "
                    "Check the free memory and the limit on processes."
                ) from error
            self._last_taken = time.monotonic()
            return worker

    def give_back(self, worker: _Worker) -> None:
        if worker.is_heavy:
            self.discard(worker)
            return
        with self._changed:
            worker.is_used = True
            self._busy.discard(worker)
            self._idle.append(worker)
            self._changed.notify()

    def discard(self, worker: _Worker) -> None:
        with self._changed:
            self._busy.discard(worker)
            self._changed.notify()
        worker.end()

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.end()


_pool = _Pool()
atexit.register(_pool.close)
if hasattr(os, "register_at_fork"):
    # A forked child has none of the threads that listen to its parent's workers.
    os.register_at_fork(after_in_child=_pool.forget)
