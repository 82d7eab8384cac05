"""This module is the worker: it runs each call that it is sent, and sends back how it ended."""

import faulthandler
import gc
import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

# Long enough for the next file of a folder or a batch. An idle worker holds about 100 MB.
IDLE_SECONDS = 30
# What a sitecustomize module prints comes before this, and is passed over.
GREETING = b"tabwright worker\n"
# Windows takes no time-out that is much longer.
LONGEST_SECONDS = 4e6


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def received(pipe: IO[bytes]) -> Iterator[Any]:
    """Give each message until the other side has gone, which may be in the middle of one."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def serve() -> None:
    # Start-up is mostly imports, which make many objects and little garbage.
    gc.set_threshold(200_000, 20, 20)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a library or a plugin prints must not be taken for a reply.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _be_expendable()
    calls: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            for call in received(requests):
                calls.put(call)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    replies.write(b"\n" + GREETING)
    replies.flush()
    with suppress(queue.Empty):
        while True:
            path, target, arguments, reports, seconds = calls.get(timeout=IDLE_SECONDS)
            if path != sys.path:
                sys.path[:] = path
                importlib.invalidate_caches()
            # If the host is killed while native code holds the interpreter, only this can end it.
            faulthandler.dump_traceback_later(min(2 * seconds + 60, LONGEST_SECONDS), exit=True)
            _answer(target, arguments, reports, replies)
            faulthandler.cancel_dump_traceback_later()
    os._exit(0)


def _answer(target: str, arguments: bytes, reports: bool, replies: IO[bytes]) -> None:
    shown = 0.0

    def report(share: float) -> None:
        nonlocal shown
        if abs(share - shown) >= 0.02:
            send(replies, ("progress", shown := share))

    try:
        given = [*pickle.loads(arguments), *[report] * reports]
        send(replies, ("value", resolve_name(target)(*given)))
    except BaseException as error:
        trace = traceback.format_exc()
        try:
            pickle.loads(pickle.dumps(error))
            portable = error if isinstance(error, Exception) else RuntimeError(repr(error))
        except Exception:
            portable = RuntimeError(repr(error))
        portable.add_note(f"In the worker: {trace}")
        send(replies, ("error", portable))


def _be_expendable() -> None:
    """When memory runs out, Linux is to end this process first. A crash leaves no core file."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
