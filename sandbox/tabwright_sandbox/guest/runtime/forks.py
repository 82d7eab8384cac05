"""This module defines the processes that kernels are forked from.

The zygote has the libraries and has seen nothing else. It forks one parent for each set of tables,
which forks that set's kernels. Neither ever sees code or results, so no kernel can inherit them.
"""

import contextlib
import functools
import gc
import importlib
import json
import os
import selectors
import signal
import socket
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tabwright_common.parquet import parquet_files

from ...protocol.frames import Message
from .. import charts, sql
from ..confine import linux, restrict
from ..confine.usage import usage
from ..tables import LoadedTable, load_table
from . import kernel
from .rehearsal import rehearse

_MAX_PACKET_BYTES = 1 << 18


@dataclass(frozen=True, slots=True)
class GuestSettings:
    memory_bytes: int
    spill_bytes: int
    spill_folder: str
    in_container: bool


def channel_pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def send(channel: socket.socket, message: Message, *descriptors: int) -> None:
    packet = json.dumps(message).encode()
    if descriptors:
        socket.send_fds(channel, [packet], descriptors)
    else:
        channel.send(packet)


def receive(channel: socket.socket) -> tuple[Message, list[int]]:
    """An empty message means that the other end has gone."""
    try:
        packet, descriptors, _, _ = socket.recv_fds(channel, _MAX_PACKET_BYTES, 3)
    except ConnectionError:
        return {}, []
    return (json.loads(packet) if packet else {}), descriptors


def start_zygote(settings: GuestSettings, private: tuple[int, ...]) -> socket.socket:
    """`private` are the descriptors that the zygote must not keep."""
    ours, theirs = channel_pair()

    def serve() -> None:
        ours.close()
        for descriptor in private:
            os.close(descriptor)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        rehearse()
        kernel.unconnected_kernel()
        while descriptors := receive(theirs)[1]:
            with socket.socket(fileno=descriptors[0]) as channel, contextlib.suppress(OSError):
                _fork(_Parent(channel, settings).serve, closing=theirs)

    _fork(serve)
    theirs.close()
    return ours


def _fork(main: Callable[[], None], closing: socket.socket | None = None) -> int:
    parent = os.getpid()
    if pid := os.fork():
        return pid
    try:
        linux.die_with_parent(parent)
        if closing:
            closing.close()
        main()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _import(modules: Iterable[str]) -> None:
    for name in modules:
        # A kernel that needs the module will meet the same error, and report it.
        with contextlib.suppress(Exception):
            if name == "matplotlib.pyplot":
                charts.preload()
            else:
                importlib.import_module(name)


class _Parent:
    def __init__(self, channel: socket.socket, settings: GuestSettings) -> None:
        self._channel = channel
        self._settings = settings
        self._tables: dict[str, LoadedTable] = {}
        self._files: list[str] = []
        self._signals, self._signals_in = os.pipe2(os.O_NONBLOCK)

    def serve(self) -> None:
        if not self._load(receive(self._channel)[0]):
            # Leaving with requests unread would reset the channel, and lose the reason.
            while receive(self._channel)[0]:
                pass
            return
        # A handler also runs in the middle of a slow import, so no exit is reported late.
        signal.signal(signal.SIGCHLD, self._report_exits)
        signal.set_wakeup_fd(self._signals_in, warn_on_full_buffer=False)
        while True:
            gc.freeze()
            self._wait_for_request()
            request, descriptors = receive(self._channel)
            if not request:
                return
            if "preload" in request:
                restrict.use_scratch(request["scratch"])
                self._preload(request["preload"])
            else:
                self._fork_kernel(request, descriptors)

    def _wait_for_request(self) -> None:
        """A signal that a library's thread takes interrupts no wait, so a pipe has to end it."""
        with selectors.PollSelector() as either:
            either.register(self._channel, selectors.EVENT_READ)
            either.register(self._signals, selectors.EVENT_READ)
            while self._signals in [key.fd for key, _ in either.select()]:
                os.read(self._signals, 1 << 10)
                self._report_exits()

    def _load(self, request: Message) -> bool:
        restrict.limit_memory(self._settings.memory_bytes)
        parts = (str(file) for path in request["files"] for file in parquet_files(Path(path)))
        self._files = list({*request["files"], *parts})
        for name, path in request["tables"]:
            try:
                self._tables[name] = load_table(path)
            except Exception as error:
                reason = f"The table {name} could not be loaded in the sandbox: {error}"
                self._tell({"failed": reason, "memory": isinstance(error, MemoryError)})
                return False
        for table in self._tables.values():
            if isinstance(table, sql.ParquetFiles):
                self._files += [table.path, *table.files]
                _import(kernel.SQL_MODULES)
        return True

    def _preload(self, modules: list[str]) -> None:
        _import(modules)
        self._tell({"preloaded": True})

    def _fork_kernel(self, request: Message, descriptors: list[int]) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        try:
            main = functools.partial(self._become_kernel, request, *descriptors)
            self._tell({"kernel": request["kernel"], "pid": _fork(main, closing=self._channel)})
        except OSError as error:
            self._tell({"kernel": request["kernel"], "error": str(error)})
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            for descriptor in descriptors:
                os.close(descriptor)

    def _become_kernel(self, request: Message, listener: int, stdout: int, stderr: int) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
        os.close(self._signals)
        os.close(self._signals_in)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        for pipe, standard in ((stdout, 1), (stderr, 2)):
            os.dup2(pipe, standard)
            os.close(pipe)
        settings, spill = self._settings, request["spill"]
        resident = usage(os.getpid()).memory_bytes
        sql.room = sql.Room(settings.memory_bytes, resident, spill, settings.spill_bytes)
        restrict.confine(
            request["scratch"],
            self._files,
            spill,
            settings.spill_bytes,
            in_container=settings.in_container,
        )
        gc.enable()
        kernel.serve(listener, request["key"].encode(), self._tables)

    def _report_exits(self, *_: object) -> None:
        with contextlib.suppress(ChildProcessError):
            while (exited := os.waitpid(-1, os.WNOHANG))[0]:
                self._tell({"exited": exited[0], "code": os.waitstatus_to_exitcode(exited[1])})

    def _tell(self, message: Message) -> None:
        with contextlib.suppress(ConnectionError):
            send(self._channel, message)
