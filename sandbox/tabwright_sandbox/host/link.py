"""This module defines the host's connection to one running guest, shared by all of its kernels."""

import contextlib
import os
import queue
import threading
from collections.abc import Sequence
from typing import Protocol

from tabwright_common.text import printable
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.protocol.frames import (
    MalformedFrame,
    Message,
    Part,
    pack,
    read_frame,
    write_all,
)

Mailbox = queue.SimpleQueue[tuple[Message, list[bytes]]]

GUEST_ARGUMENTS = ("-P", "-m", "tabwright_sandbox.guest")
MAX_COMPLAINT_BYTES = 4096


class Guest(Protocol):
    """This is a started guest process, wherever it runs."""

    def read(self, size: int, /) -> bytes: ...

    def write(self, data: memoryview, /) -> int: ...

    def kill(self) -> None:
        """End it without waiting. A blocked read or write then returns."""

    def release(self) -> None:
        """Free what the host held for it, once nothing reads or writes."""

    def examine(self) -> str:
        """Give its last error output, or raise SandboxError if no guest can follow it."""


def guest_environment() -> dict[str, str]:
    """Give all that a guest gets but its time zone. Of the host, it tells only a core count."""
    return {
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "PYTHONUTF8": "1",
        # So that sets keep their order when code is replayed.
        "PYTHONHASHSEED": "0",
        # Arrow's and DuckDB's allocators reserve more address space than the memory limit allows.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "DUCKDB_JE_MALLOC_CONF": "retain:false",
        "JOBLIB_MULTIPROCESSING": "0",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": str(min(4, os.cpu_count() or 1)),
        "MPLBACKEND": "agg",
    }


class Link:
    """Threads do all reading and writing, so that an interrupt can never split a frame."""

    def __init__(self, guest: Guest, *, has_stand_in: bool = False) -> None:
        """With `has_stand_in`, another kind of guest can follow if this one never gets ready."""
        self.lost: str | None = None
        """This says why the guest is gone, once it is."""
        self.fatal = False
        """It is true when starting another guest would be of no use."""
        self.ready = False
        self._guest, self._has_stand_in = guest, has_stand_in
        self._retired = False
        self._mailboxes: dict[int, Mailbox] = {}
        self._outgoing: queue.SimpleQueue[list[Part] | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, name="sandbox-writer", daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, name="sandbox-reader", daemon=True).start()

    def send(self, message: Message, parts: Sequence[Part] = ()) -> None:
        if not self.lost:
            self._outgoing.put(pack(message, parts))

    def subscribe(self, kernel: int) -> Mailbox:
        return self._mailboxes.setdefault(kernel, Mailbox())

    def unsubscribe(self, kernel: int) -> None:
        self._mailboxes.pop(kernel, None)
        if self._retired:
            self.retire()

    def retire(self) -> None:
        """End the guest as soon as it has no kernels."""
        self._retired = True
        if not self._mailboxes:
            self.abandon("The sandbox was replaced.", fatal=True)

    def abandon(self, reason: str, *, fatal: bool = False) -> None:
        self._lose(reason, fatal or self._is_hopeless())
        self._guest.kill()

    def _is_hopeless(self, *, can_relaunch: bool = True) -> bool:
        return not (can_relaunch if self.ready else self._has_stand_in)

    def _lose(self, reason: str, fatal: bool) -> None:
        if not self.lost:
            self.fatal, self.lost = fatal, reason
        for mailbox in list(self._mailboxes.values()):
            mailbox.put(({}, []))

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            while pieces := self._outgoing.get():
                write_all(self._guest.write, pieces)
                del pieces

    def _read(self) -> None:
        reason = "The sandbox stopped."
        try:
            while True:
                self._deliver(*read_frame(self._guest.read))
        except MalformedFrame as error:
            reason = f"The sandbox sent {error}, and was stopped."
        except (EOFError, OSError):
            if not self.ready:
                reason = "The sandbox could not start."
        finally:
            self._finish(reason)

    def _deliver(self, message: Message, parts: list[bytes]) -> None:
        kernel = message.get("kernel")
        if message.get("event") == "ready":
            self.ready = True
        elif isinstance(kernel, int) and (mailbox := self._mailboxes.get(kernel)):
            # An execution is two messages, and a kernel has one execution at a time.
            if message.get("event") == "queued" and not mailbox.empty():
                return
            if mailbox.qsize() > 2 and not self.lost:
                raise MalformedFrame("messages that nobody asked for")
            mailbox.put((message, parts))

    def _finish(self, reason: str) -> None:
        self._guest.kill()
        self._outgoing.put(None)
        self._writer.join()
        self._guest.release()
        if self.fatal:
            return
        try:
            complaint = printable(self._guest.examine()).strip().rpartition("\n")[2]
        except SandboxError as error:
            self._lose(str(error), self._is_hopeless(can_relaunch=False))
        else:
            self._lose(f"{reason} {complaint}".strip(), self._is_hopeless())
