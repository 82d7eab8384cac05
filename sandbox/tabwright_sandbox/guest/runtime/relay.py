"""This module takes the host's requests to kernels, and holds the kernels to their limits."""

import asyncio
import functools
import os
import queue
import socket
import threading
import traceback
from collections.abc import Sequence
from typing import NoReturn

from ...protocol.frames import Message, Part, pack, read_frame, write_all
from ..confine import linux
from ..confine.scratch import SharedRoot
from ..confine.usage import usage
from .forks import GuestSettings
from .handle import EVICTED, KernelHandle, names_in_use, out_of_memory
from .pool import Parent, Pool, in_background

_PATROL_SECONDS = 0.05
# The host gives a guest up that says nothing for some minutes.
_QUEUED_SECONDS = 30


class Relay:
    def __init__(
        self, settings: GuestSettings, zygote: socket.socket, inbox: int, outbox: int
    ) -> None:
        self._settings = settings
        self._zygote = zygote
        self._inbox, self._outbox = inbox, outbox
        self._pool = Pool(zygote, settings)
        self._kernels: dict[int, tuple[Parent, KernelHandle]] = {}
        self._outgoing: queue.SimpleQueue[list[Part]] = queue.SimpleQueue()
        self._busy = asyncio.Event()
        exposed = settings.in_container and not linux.landlock_version()
        self._shared_roots = [SharedRoot(".")] if exposed else []
        self._shared_spill = None
        if exposed and settings.spill_bytes:
            self._shared_spill = SharedRoot(settings.spill_folder)
            self._shared_roots.append(self._shared_spill)
        self._large_query = asyncio.Lock()
        self._closed = 0

    async def serve(self) -> NoReturn:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(_give_up)
        loop.add_reader(self._zygote, os._exit, 1)
        # Threads do the waiting on the host, so that limits hold even while it is suspended.
        threading.Thread(target=self._read, args=[loop], daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()
        self._send({"event": "ready"})
        while True:
            await self._busy.wait()
            await asyncio.sleep(_PATROL_SECONDS)
            if any(kernel.running for _, kernel in self._kernels.values()):
                self._patrol()
            else:
                self._busy.clear()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        read = functools.partial(os.read, self._inbox)
        try:
            while True:
                loop.call_soon_threadsafe(self._handle, *read_frame(read))
        finally:
            os._exit(0)

    def _write(self) -> None:
        write = functools.partial(os.write, self._outbox)
        try:
            while True:
                write_all(write, self._outgoing.get())
        finally:
            os._exit(0)

    def _send(self, message: Message, parts: Sequence[Part] = ()) -> None:
        self._outgoing.put(pack(message, parts))

    def _handle(self, request: Message, blobs: list[bytes]) -> None:
        match request["do"]:
            case "prepare":
                self._pool.parent(request["data"])
            case "open":
                parent = self._pool.parent(request["data"])
                self._kernels[request["kernel"]] = parent, parent.take()
            case "execute":
                in_background(self._take_turn(*self._kernels[request["kernel"]], request, blobs))
            case "clear":
                self._pool.clear()
            case "close":
                self._closed += 1
                in_background(self._close(*self._kernels.pop(request["kernel"])))

    async def _take_turn(
        self, parent: Parent, kernel: KernelHandle, request: Message, blobs: list[bytes]
    ) -> None:
        """A query on a table on disk counts on all the memory and cores, so one runs at a time."""
        if not (parent.reads_disk and "duckdb" in request["code"]):
            return await self._execute(kernel, request, blobs)
        turn = asyncio.ensure_future(self._large_query.acquire())
        while not (await asyncio.wait([turn], timeout=_QUEUED_SECONDS))[0]:
            self._send({"event": "queued", "kernel": request["kernel"]})
        try:
            await self._execute(kernel, request, blobs)
        finally:
            self._large_query.release()

    async def _execute(self, kernel: KernelHandle, request: Message, blobs: list[bytes]) -> None:
        closed = self._closed
        await kernel.wait_until_started()
        self._send({"event": "started", "kernel": request["kernel"]})
        self._busy.set()
        reply, report = await kernel.execute(
            request["code"], request["options"], blobs, request["timeout"]
        )
        had_company = len(self._kernels) > 1 or len(self._pool) > 1 or self._closed > closed
        if reply.get("mishap") == "crowded" and not had_company:
            reply["mishap"] = ""
        self._send({"event": "finished", "kernel": request["kernel"], **reply}, report)

    async def _close(self, parent: Parent, kernel: KernelHandle) -> None:
        # Before the next request is read, so that the next question finds nothing.
        self._sweep()
        await parent.release(kernel)
        self._sweep()
        self._pool.trim()

    def _sweep(self) -> None:
        for root in self._shared_roots:
            root.sweep(keep=names_in_use)

    def _patrol(self) -> None:
        """RLIMIT_DATA holds each kernel to the memory limit; this holds their sum to it."""
        if self._shared_spill:
            # Unlike the scratch space, the disk would not hold strays to any size.
            self._shared_spill.sweep(keep=names_in_use)
        growth = {}
        for _, kernel in self._kernels.values():
            if kernel.pid and kernel.alive:
                growth[kernel] = max(0, usage(kernel.pid).memory_bytes - kernel.inherited_bytes)
                if kernel.running:
                    kernel.inspect()
        self._share_memory(growth)

    def _share_memory(self, growth: dict[KernelHandle, int]) -> None:
        """First goes a kernel that is too large by itself, then idle ones, then the largest."""
        limit = self._settings.memory_bytes
        for kernel in list(growth):
            if kernel.running and kernel.inherited_bytes + growth[kernel] > limit:
                kernel.kill(out_of_memory(limit))
                del growth[kernel]
        while growth and max(k.inherited_bytes for k in growth) + sum(growth.values()) > limit:
            first = max(growth, key=lambda kernel: (not kernel.running, growth[kernel]))
            first.kill(out_of_memory(limit, mishap="crowded") if first.running else EVICTED)
            del growth[first]


def _give_up(_: asyncio.AbstractEventLoop, context: Message) -> NoReturn:
    """A relay in an unknown state must not go on guarding code. The host starts another."""
    traceback.print_exception(context.get("exception") or RuntimeError(context["message"]))
    os._exit(1)
