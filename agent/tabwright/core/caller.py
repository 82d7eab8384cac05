"""A caller brings its settings, a listener for events, a way to cancel, and perhaps a user."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

from tabwright.core.user import User
from tabwright.errors import CancelledError
from tabwright.events import Listener
from tabwright.settings import Settings


class Cancellation:
    """Pass one as `cancel=`, and call its `cancel` from any thread to stop the work."""

    def __init__(self) -> None:
        self._future: Future[None] = Future()

    @property
    def cancelled(self) -> bool:
        """It is true once `cancel` has been called."""
        return self._future.done()

    def cancel(self) -> None:
        """Stop the work, which then raises `CancelledError`."""
        with suppress(InvalidStateError):
            self._future.set_result(None)


def on_cancel(cancellation: Cancellation, stop: Callable[[], object]) -> None:
    cancellation._future.add_done_callback(lambda _: stop())


def check_cancelled(cancellation: Cancellation | None) -> None:
    if cancellation and cancellation.cancelled:
        raise CancelledError("The work was cancelled.")


@dataclass(frozen=True, slots=True)
class Caller:
    settings: Settings
    emit: Listener
    cancel: Cancellation | None = None
    user: User = field(default_factory=User)
    svg: bool = False
    """Charts are then drawn as SVG too."""
