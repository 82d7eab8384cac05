"""The relay holds each kernel process by a handle: its channel, its output and its end."""

import asyncio
import contextlib
import os
import signal
import socket
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import zmq
import zmq.asyncio

from ...protocol.execution import Mishap
from ...protocol.frames import Message, Part
from ...protocol.limits import (
    MAX_MESSAGE_BYTES,
    MAX_MESSAGE_PARTS,
    MAX_SCRATCH_BYTES,
    MAX_SCRATCH_FILES,
    MAX_THREADS,
    MIB,
    past_spill_limit,
)
from ..confine.scratch import deleted_but_open, is_overfull, remove_tree
from ..confine.usage import memory_kills, usage
from .forks import GuestSettings
from .jupyter import Session
from .output import PrintedOutput

names_in_use: set[str] = set()

# DuckDB holds itself to the spill limit, and gives a better error when it is left to do so.
_SPILL_SLACK_BYTES = 16 * MIB
_INTERRUPT_SECONDS = 0.5
# When a container is full, the system kills the process whose size, in thousandths of the limit,
# is greatest after adding these.
_IDLE_SCORE, _RUNNING_SCORE = 1000, 200


class Ending(NamedTuple):
    outcome: str
    """It is `timeout`, `memory` or `crashed`, or `unavailable` when no code can run at all."""
    reason: str
    mishap: Mishap = ""


_TOO_MANY_THREADS = Ending("crashed", f"The code passed the limit of {MAX_THREADS} threads.")
_SCRATCH_FULL = Ending(
    "crashed",
    f"The code filled the sandbox's scratch space ({MAX_SCRATCH_BYTES // MIB} MiB, "
    f"{MAX_SCRATCH_FILES} files).",
)


EVICTED = Ending("memory", "The kernel was ended while idle, to make room for another.", "lost")


def out_of_memory(memory_bytes: int, what: str = "code", mishap: Mishap = "") -> Ending:
    reason = f"The {what} passed the memory limit of {memory_bytes // MIB} MiB."
    return Ending("memory", reason, mishap)


def new_folder() -> str:
    name = os.urandom(8).hex()
    os.mkdir(name, 0o700)
    names_in_use.add(name)
    return name


async def remove_folder(path: str) -> None:
    try:
        os.rmdir(path)
    except OSError:
        await asyncio.to_thread(remove_tree, path)
    names_in_use.discard(path)


class KernelHandle:
    def __init__(self, context: zmq.asyncio.Context, settings: GuestSettings) -> None:
        self.name = new_folder()
        self.scratch = os.path.abspath(self.name)
        self.spill = ""
        if settings.spill_bytes:
            self.spill = os.path.realpath(os.path.join(settings.spill_folder, self.name))
            os.mkdir(self.spill, 0o700)
        self.key = os.urandom(16).hex()
        self.pid: int | None = None
        self.inherited_bytes = 0
        self.running = False
        self._has_state = False
        self._in_container = settings.in_container
        self.modules: list[Any] = []
        self.stdout, self.stderr = PrintedOutput(), PrintedOutput()
        self._memory_bytes, self._spill_bytes = settings.memory_bytes, settings.spill_bytes
        self._memory_kills = memory_kills()
        self._turn = asyncio.Lock()
        loop = asyncio.get_running_loop()
        self._ending: asyncio.Future[Ending] = loop.create_future()
        self.gone: asyncio.Future[None] = loop.create_future()

        # Relative, because the path of a socket is limited to about 100 bytes.
        self._address = f"{os.urandom(8).hex()}.ipc"
        names_in_use.add(self._address)
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(self._address)
        self.listener.listen(1)
        self._session = Session(key=self.key.encode(), username="relay")
        self._shell = context.socket(zmq.DEALER)
        self._shell.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
        self._shell.setsockopt(zmq.RCVHWM, 4)
        self._shell.connect(f"ipc://{self._address}")
        self._started = asyncio.ensure_future(self._exchange("", {}, (), silent=True))

    @property
    def alive(self) -> bool:
        return not self._ending.done()

    def forked(self, pid: int) -> None:
        self.pid = pid
        self.inherited_bytes = usage(pid).memory_bytes
        if not self.alive:
            self._signal(signal.SIGKILL)

    def exited(self, code: int) -> None:
        self.pid = None
        kills = memory_kills()
        if code == -signal.SIGKILL and (kills is None or kills != self._memory_kills):
            self.lost(out_of_memory(self._memory_bytes, mishap="crowded"))
        elif code != -signal.SIGKILL and not self._started.done():
            cause = self.stderr.take().strip().rpartition("\n")[2]
            self.lost(Ending("unavailable", f"A kernel could not start: {cause}"))
        elif code < 0:
            reason = f"The kernel crashed: {signal.strsignal(-code)}."
            from_outside = -code in (signal.SIGKILL, signal.SIGTERM)
            self.lost(Ending("crashed", reason, "lost" if from_outside else ""))
        else:
            self.lost(Ending("crashed", f"The kernel exited with status {code}."))

    def lost(self, ending: Ending) -> None:
        """The process is gone, or will never start."""
        self.pid = None
        self.kill(ending)
        if not self.gone.done():
            self.gone.set_result(None)

    def kill(self, ending: Ending) -> None:
        if self.alive:
            self._ending.set_result(ending)
            self._signal(signal.SIGKILL)

    def inspect(self) -> None:
        """Enforce the limits that the system has no setting for."""
        if not self.pid or not self.alive:
            return
        in_scratch, in_spill = deleted_but_open(self.pid, self.spill)
        if usage(self.pid).threads > MAX_THREADS:
            self.kill(_TOO_MANY_THREADS)
        elif is_overfull(self.scratch, MAX_SCRATCH_BYTES, in_scratch):
            self.kill(_SCRATCH_FULL)
        elif self.spill and is_overfull(
            self.spill, self._spill_bytes + _SPILL_SLACK_BYTES, in_spill
        ):
            self.kill(Ending("crashed", past_spill_limit(self._spill_bytes)))

    async def wait_until_started(self) -> None:
        await self._unless_ended(self._started, None)

    async def execute(
        self, code: str, options: Message, blobs: Sequence[Part], timeout: float
    ) -> tuple[Message, list[Part]]:
        """Give how it went, and the kernel's own report, which only the host reads."""
        async with self._turn:
            start = time.monotonic()
            report: list[Part] = []
            ending = None
            if self.alive:
                self._set_running(True)
                self._memory_kills = memory_kills()
                exchange = asyncio.ensure_future(self._exchange(code, options, blobs))
                await self._unless_ended(exchange, timeout)
                if exchange.done():
                    report = exchange.result()
                elif self.alive:
                    ending = Ending(
                        "timeout", f"The code ran past the time limit of {timeout:g} s."
                    )
                    await self._interrupt(exchange, ending)
                exchange.cancel()
                self._set_running(False)
                self.inspect()
                self._has_state = self.alive
            elif self._has_state or self._ending.result().mishap:
                ending = self._ending.result()._replace(mishap="lost")
            if not self.alive:
                ending = ending or self._ending.result()
            seconds = time.monotonic() - start
            reply = {"seconds": seconds, "stdout": self.stdout.take(), "stderr": self.stderr.take()}
            return (reply | ending._asdict(), []) if ending else (reply, report)

    async def close(self) -> None:
        self.kill(Ending("crashed", "The kernel was closed."))
        await self.gone
        async with self._turn:
            self._started.cancel()
            self._shell.close(linger=0)
            self.stdout.close()
            self.stderr.close()
        with contextlib.suppress(OSError):
            os.unlink(self._address)
        names_in_use.discard(self._address)
        if self.spill:
            await remove_folder(self.spill)
        await remove_folder(self.name)

    async def _interrupt(self, exchange: asyncio.Future[Any], ending: Ending) -> None:
        """A kernel with earlier variables gets a moment to stop by itself, and so to keep them."""
        if self._has_state:
            self._signal(signal.SIGUSR1)
            await self._unless_ended(exchange, _INTERRUPT_SECONDS)
        if not exchange.done():
            self.kill(ending)

    def _set_running(self, running: bool) -> None:
        self.running = running
        # Threads that the code left behind get no time between executions.
        self._signal(signal.SIGCONT if running else signal.SIGSTOP)
        if self._in_container and self.pid:
            with contextlib.suppress(OSError), open(f"/proc/{self.pid}/oom_score_adj", "w") as file:
                file.write(str(_RUNNING_SCORE if running else _IDLE_SCORE))

    async def _unless_ended(self, work: asyncio.Future[Any], timeout: float | None) -> None:
        either: list[asyncio.Future[Any]] = [work, self._ending]
        await asyncio.wait(either, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)

    async def _exchange(
        self, code: str, options: Message, blobs: Sequence[Part], silent: bool = False
    ) -> list[Part]:
        session = self._session
        request = session.msg("execute_request", {"code": code, "silent": silent}, metadata=options)
        await self._shell.send_multipart([*session.serialize(request), *blobs])
        try:
            report = [] if silent else (await self._receive("report", request))["buffers"]
            reply = await self._receive("execute_reply", request)
            self.modules = list(reply["content"]["modules"])
        except Exception:
            self.kill(Ending("crashed", "The kernel sent a malformed or oversized message."))
            return []
        return report

    async def _receive(self, kind: str, request: Message) -> Message:
        frames = await self._shell.recv_multipart(copy=False)
        if len(frames) > MAX_MESSAGE_PARTS or sum(map(len, frames)) > MAX_MESSAGE_BYTES - 4 * MIB:
            raise ValueError("too large")
        _, signed = self._session.feed_identities(frames, copy=False)
        message = self._session.deserialize(signed, copy=False)
        if (message["msg_type"], message["parent_header"]["msg_id"]) != (kind, request["msg_id"]):
            raise ValueError("not the reply that was due")
        return message

    def _signal(self, number: int) -> None:
        if self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)
