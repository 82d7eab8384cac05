"""The relay keeps a warm parent for each recent set of tables, each with a spare kernel."""

import asyncio
import contextlib
import json
import os
import socket
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import zmq
import zmq.asyncio

from ...protocol.execution import stays_on_disk
from ...protocol.frames import Message
from ..confine.usage import memory_kills
from . import forks
from .handle import EVICTED, Ending, KernelHandle, new_folder, out_of_memory, remove_folder
from .kernel import PRELOADABLE

_MAX_IDLE_PARENTS = 3
_tasks: set[asyncio.Task[None]] = set()


def in_background(work: Coroutine[Any, Any, None]) -> None:
    """The event loop alone would not keep the task from being collected."""
    task = asyncio.create_task(work)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)


class Parent:
    def __init__(
        self,
        zygote: socket.socket,
        data: Message,
        context: zmq.asyncio.Context,
        settings: forks.GuestSettings,
    ) -> None:
        self.failure: Ending | None = None
        self.in_use = 0
        self.reads_disk = any(stays_on_disk(Path(path)) for _, path in data["tables"])
        self._context = context
        self._settings = settings
        self._memory_kills = memory_kills()
        self._kernels: dict[str, KernelHandle] = {}
        self._preloaded: set[str] = set()
        self._folders: list[str] = []
        self._channel, theirs = forks.channel_pair()
        with theirs:
            forks.send(zygote, {}, theirs.fileno())
        self._send(data)
        asyncio.get_running_loop().add_reader(self._channel, self._listen)
        self._spare = self._fork()

    def take(self) -> KernelHandle:
        if not self._spare.alive and not self.failure:
            self._replace_spare()
        kernel, self._spare = self._spare, self._fork()
        self.in_use += 1
        return kernel

    async def release(self, kernel: KernelHandle) -> None:
        used = [name for name in PRELOADABLE if name in kernel.modules]
        if not self.failure and not self._preloaded.issuperset(used):
            self._preloaded.update(used)
            self._folders.append(new_folder())
            self._send({"preload": used, "scratch": os.path.abspath(self._folders[-1])})
        await kernel.close()
        self.in_use -= 1

    def close(self, ending: Ending) -> None:
        """The parent exits when its channel closes, and its kernels die with it."""
        if self._channel.fileno() < 0:
            return
        self.failure = ending
        asyncio.get_running_loop().remove_reader(self._channel)
        self._channel.close()
        for kernel in self._kernels.values():
            kernel.lost(ending)
        self._kernels.clear()
        while self._folders:
            in_background(remove_folder(self._folders.pop()))

    async def discard(self) -> None:
        self.close(Ending("crashed", "The kernel was closed."))
        await self._spare.close()

    def _fork(self) -> KernelHandle:
        kernel = KernelHandle(self._context, self._settings)
        pipes = kernel.stdout.write_end, kernel.stderr.write_end
        request = {"kernel": kernel.name, "scratch": kernel.scratch, "key": kernel.key}
        request["spill"] = kernel.spill
        with kernel.listener:
            self._send(request, kernel.listener.fileno(), *pipes)
        for pipe in pipes:
            os.close(pipe)
        if self.failure:
            kernel.lost(self.failure)
        else:
            self._kernels[kernel.name] = kernel
        return kernel

    def _replace_spare(self) -> None:
        in_background(self._spare.close())
        self._spare = self._fork()

    def _send(self, message: Message, *descriptors: int) -> None:
        # If the parent has died, _listen hears of it.
        with contextlib.suppress(OSError):
            forks.send(self._channel, message, *descriptors)

    def _listen(self) -> None:
        match forks.receive(self._channel)[0]:
            case {"kernel": name, "pid": pid}:
                self._kernels[name].forked(pid)
            case {"kernel": name, "error": error}:
                self._kernels.pop(name).lost(Ending("crashed", f"No kernel could start: {error}"))
            case {"exited": pid, "code": code}:
                for kernel in [kernel for kernel in self._kernels.values() if kernel.pid == pid]:
                    self._kernels.pop(kernel.name).exited(code)
            case {"preloaded": _}:
                in_background(remove_folder(self._folders.pop(0)))
                self._replace_spare()
            case {"failed": reason, "memory": False}:
                self.close(Ending("crashed", reason))
            case message if "failed" in message or memory_kills() != self._memory_kills:
                self.close(out_of_memory(self._settings.memory_bytes, "tables", "crowded"))
            case _:
                self.close(Ending("crashed", "The process that held the tables died.", "lost"))


class Pool:
    def __init__(self, zygote: socket.socket, settings: forks.GuestSettings) -> None:
        self._zygote = zygote
        self._settings = settings
        self._context = zmq.asyncio.Context()
        self._recent: dict[str, Parent] = {}
        self._failed: list[Parent] = []

    def parent(self, data: Message) -> Parent:
        """`data` names the tables and files."""
        key = json.dumps(data)
        parent = self._recent.pop(key, None)
        if parent and parent.failure:
            self._failed.append(parent)
        if not parent or parent.failure:
            parent = Parent(self._zygote, data, self._context, self._settings)
        self._recent[key] = parent
        self.trim()
        return parent

    def __len__(self) -> int:
        return len(self._recent)

    def clear(self) -> None:
        for parent in self._recent.values():
            parent.close(EVICTED)
            self._failed.append(parent)
        self._recent.clear()
        self.trim()

    def trim(self) -> None:
        idle = [key for key, parent in self._recent.items() if not parent.in_use]
        stale = [self._recent.pop(key) for key in idle[:-_MAX_IDLE_PARENTS]]
        for parent in [*stale, *self._failed]:
            in_background(parent.discard())
        self._failed.clear()
