"""This module reports progress while a file is read."""

import threading
import time
from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]

TICK_SECONDS = 0.1
USUAL_BYTES_A_SECOND = 150e6
SHARE_FOR_PARSING = 0.7


class Meter:
    """Parsing is estimated from the size: pandas reports nothing, and counting the bytes it
    takes would stop it from reading in parallel. Profiling is counted by columns."""

    def __init__(self, progress: Progress | None, label: str, size: int) -> None:
        self._progress, self._label, self._size = progress, label, size
        self._done = 0.0
        self._stopped = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "Meter":
        if self._progress:
            self._report(0.0)
            self._ticker.start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._progress:
            self._stopped.set()
            self._ticker.join()
            if error is None:
                self._report(1.0)

    def profiled(self, share: float) -> None:
        self._done = max(self._done, SHARE_FOR_PARSING + (1 - SHARE_FOR_PARSING) * share)

    def _tick(self) -> None:
        start, shown = time.monotonic(), 0.0
        while not self._stopped.wait(TICK_SECONDS):
            elapsed = time.monotonic() - start
            parsed = elapsed / (elapsed + self._size / USUAL_BYTES_A_SECOND / 2)
            shown = max(shown, self._done, SHARE_FOR_PARSING * parsed)
            self._report(shown)

    def _report(self, share: float) -> None:
        if self._progress:
            self._progress(self._label, round(share * self._size), self._size)
