"""This Jupyter kernel has only what one client needs: the shell channel, and no IPython shell.

Printed output goes through pipes instead of IOPub, so that it includes what C libraries write and
survives a kill.
"""

import contextlib
import functools
import io
import json
import logging
import signal
import sys
from collections.abc import Mapping
from typing import Any

import zmq
from traitlets import Any as AnyTrait

from ...protocol.frames import Message, Part
from ...protocol.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_PARTS, MIB
from ..executor import Executor
from ..tables import LoadedTable
from .jupyter import Kernel, Session

SQL_MODULES = ("duckdb", "tabwright_sandbox.guest.watch.sql.calls")
PRELOADABLE = (
    *SQL_MODULES,
    "matplotlib.pyplot",
    "scipy.stats",
    "seaborn",
    "sqlglot.dialects.duckdb",
    "statsmodels.api",
    "statsmodels.formula.api",
    "sklearn.cluster",
    "sklearn.ensemble",
    "sklearn.linear_model",
    "sklearn.metrics",
    "sklearn.model_selection",
    "sklearn.preprocessing",
)
"""These are slow imports that a parent makes ahead, once one of its kernels has needed them."""

# Leaves room for the printed output, which joins the report on its way to the host.
_MAX_REPORT_BYTES = MAX_MESSAGE_BYTES - 8 * MIB


class AnalysisKernel(Kernel):
    implementation = "tabwright"
    implementation_version = "1"
    banner = ""
    # A plain socket, since there is no event loop.
    shell_stream: Any = AnyTrait()
    # The inherited trait would import IPython.
    profile_dir: Any = AnyTrait()
    executor: Executor

    async def do_execute(  # type: ignore[override]
        self, code: str, silent: bool, *, cell_meta: Message, **_: Any
    ) -> Message:
        if "define" in cell_meta:
            request = self.get_parent("shell")  # type: ignore[no-untyped-call]
            blobs = [bytes(blob) for blob in request["buffers"]]
            name, tree, seed = cell_meta["define"], cell_meta["tree"], cell_meta["seed"]
            self._report(*self.executor.define(name, tree, blobs, seed))
        elif "go_back" in cell_meta:
            self._report(*self.executor.go_back(cell_meta["go_back"]))
        elif not silent:
            self._report(*self.executor.run(code, **cell_meta))
        return {"status": "ok", "modules": [name for name in PRELOADABLE if name in sys.modules]}

    def _report(self, report: Message, blobs: list[Part]) -> None:
        parts: list[Part] = [json.dumps(report).encode(), *blobs]
        size = sum(memoryview(part).nbytes for part in parts)
        if size > _MAX_REPORT_BYTES or len(parts) >= MAX_MESSAGE_PARTS:
            message = "The result and figures are too large to leave the sandbox. Summarise them."
            error = {"type": "ValueRefused", "message": message}
            parts = [json.dumps({"outcome": "error", "error": error}).encode()]
        self.send_response(self.shell_stream, "report", {}, buffers=parts)  # type: ignore[no-untyped-call]

    def _publish_status(self, *_: Any, **__: Any) -> None:
        """There is no IOPub channel."""

    def _publish_execute_input(self, *_: Any, **__: Any) -> None:
        """There is no IOPub channel."""


@functools.cache
def unconnected_kernel() -> AnalysisKernel:
    session = Session(username="kernel", check_pid=False)
    log = logging.getLogger(__name__)
    return AnalysisKernel(session=session, log=log, _execute_sleep=0.0)  # type: ignore[no-untyped-call]


def serve(listener: int, key: bytes, tables: Mapping[str, LoadedTable]) -> None:
    """Answer requests on a socket that is already listening, until killed."""
    sys.stdout, sys.stderr = _unbuffered(1), _unbuffered(2)
    shell = zmq.Context().socket(zmq.DEALER)
    shell.setsockopt(zmq.USE_FD, listener)
    shell.bind("ipc://shell")
    kernel = unconnected_kernel()
    kernel.shell_stream = shell
    assert kernel.session
    kernel.session.key = key
    kernel.executor = Executor(tables)
    signal.signal(signal.SIGUSR1, kernel.executor.interrupt)
    while True:
        request = shell.recv_multipart(copy=False)
        # No handler ever waits, so one step finishes it, and the code may run a loop of its own.
        with contextlib.suppress(StopIteration):
            kernel.dispatch_shell(request).send(None)


class _Output(io.TextIOWrapper):
    def close(self) -> None:
        """It stays open, because the kernel flushes it after every request."""


def _unbuffered(descriptor: int) -> io.TextIOWrapper:
    file = io.FileIO(descriptor, "w", closefd=False)
    return _Output(file, encoding="utf-8", errors="backslashreplace", write_through=True)
