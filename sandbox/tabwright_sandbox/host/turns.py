"""This module lets the code of many questions run at once, or one question's code alone."""

import threading
from collections.abc import Callable

_WAKE_SECONDS = 0.1


class Turns:
    """Whoever waits to be alone goes before all who come later."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = self._wish_to_be_alone = 0

    def begin(self, alone: bool, check: Callable[[], None]) -> None:
        """Wait for a turn. `check` is called meanwhile, and may raise to give up."""
        with self._changed:
            self._wish_to_be_alone += alone
            try:
                while self._running if alone else self._wish_to_be_alone:
                    check()
                    self._changed.wait(_WAKE_SECONDS)
            except BaseException:
                self._wish_to_be_alone -= alone
                raise
            self._running += 1

    def end(self, alone: bool) -> None:
        with self._changed:
            self._running -= 1
            self._wish_to_be_alone -= alone
            self._changed.notify_all()
