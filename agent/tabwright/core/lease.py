"""A process keeps one warm sandbox for each set of options, until soon after its last use."""

import atexit
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from tabwright.errors import UnavailableError
from tabwright.events import Listener, reporters
from tabwright.settings import Settings
from tabwright_common.threads import in_background
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.sandbox import Sandbox, SandboxOptions, open_sandbox

# Long enough for a script's next question. A person's next question hides a cold start anyway.
LINGER_SECONDS = 2.5


def sandbox_options(settings: Settings, files: Sequence[str] = ()) -> SandboxOptions:
    return SandboxOptions(
        settings.home,
        settings.sandbox,
        settings.memory,
        settings.runtime,
        settings.package,
        settings.spill,
        tuple(map(Path, files)),
    )


class _Shared:
    def __init__(self, options: SandboxOptions, emit: Listener) -> None:
        self.options = options
        self.holders = 0
        self.timer: threading.Timer | None = None
        self.opening: Future[Sandbox] = in_background(
            lambda: open_sandbox(options, *reporters(emit))
        )

    @property
    def lost(self) -> bool:
        opening = self.opening
        return opening.done() and (bool(opening.exception()) or not opening.result().usable)

    def close(self) -> None:
        self.opening.add_done_callback(_close_opened)


def _close_opened(opening: Future[Sandbox]) -> None:
    if not opening.exception():
        opening.result().close()


_shared: dict[SandboxOptions, _Shared] = {}
_lock = threading.RLock()


class SandboxLease:
    """A lease keeps the sandbox from its first use until it is released."""

    def __init__(self, options: SandboxOptions, emit: Listener) -> None:
        self._options, self._emit = options, emit
        self._held: _Shared | None = None

    def sandbox(self) -> Sandbox:
        """Wait for the sandbox. After a failure or a release, the next call starts another."""
        try:
            return self.opening().result()
        except SandboxError as error:
            self.release()
            raise UnavailableError(str(error)) from error

    def opening(self) -> Future[Sandbox]:
        """Start the sandbox in the background, unless it is there."""
        with _lock:
            if self._held and self._held.lost and not self._held.opening.exception():
                self.release()
            return self._hold().opening

    def release(self) -> None:
        with _lock:
            shared, self._held = self._held, None
            if shared is None:
                return
            shared.holders -= 1
            if not shared.holders:
                shared.timer = threading.Timer(LINGER_SECONDS, _close_if_idle, [shared])
                shared.timer.daemon = True
                shared.timer.start()

    def _hold(self) -> _Shared:
        with _lock:
            if self._held is None:
                shared = _shared.get(self._options)
                if shared is None or shared.lost:
                    shared = _shared[self._options] = _Shared(self._options, self._emit)
                if shared.timer:
                    shared.timer.cancel()
                shared.holders += 1
                self._held = shared
            return self._held


def _close_if_idle(shared: _Shared) -> None:
    with _lock:
        if shared.holders:
            return
        if _shared.get(shared.options) is shared:
            del _shared[shared.options]
    shared.close()


@atexit.register
def close_sandboxes() -> None:
    with _lock:
        closing = list(_shared.values())
        _shared.clear()
    for shared in closing:
        shared.close()


if hasattr(os, "register_at_fork"):
    # A forked child has none of the threads that serve its parent's sandboxes.
    os.register_at_fork(after_in_child=_shared.clear)
