"""This module holds the checks of a cell to a time budget, and interrupts one that passes it."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# The alarm comes again, in case the work catches it or is at a bad place to be stopped.
_AGAIN_SECONDS = 0.02


class OutOfTime(BaseException):
    """It is no Exception, so that the handlers in pandas and in the checks let it through."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self.seconds = self.left = seconds

    @contextmanager
    def spending(self, share: float = 1.0) -> Iterator[None]:
        """One piece of work gets at most a share of the whole, so that it starves no other."""
        if self.left <= 0:
            raise OutOfTime
        start = time.monotonic()
        try:
            with _alarm(min(self.left, self.seconds * share)):
                yield
        finally:
            self.left -= time.monotonic() - start


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """An alarm that was already set goes on afterwards."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    start = time.monotonic()
    due, interval = signal.setitimer(signal.ITIMER_REAL, 0)
    handler, report = signal.signal(signal.SIGALRM, _interrupt), sys.unraisablehook
    # An alarm that lands in a finalizer cannot be raised, and would be printed as the code's own.
    sys.unraisablehook = lambda lost: None if lost.exc_type is OutOfTime else report(lost)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_SECONDS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        sys.unraisablehook = report
        if due:
            due = max(due - (time.monotonic() - start), 1e-4)
            signal.setitimer(signal.ITIMER_REAL, due, interval)


def _interrupt(_: int, frame: FrameType | None) -> None:
    # Stopping here would leave the alarm set, and stopping an import would leave half a module.
    if frame and frame.f_globals.get("__name__") in (__name__, "contextlib", "signal", "enum"):
        return
    while frame:
        if frame.f_code.co_name == "_find_and_load":
            return
        frame = frame.f_back
    raise OutOfTime
