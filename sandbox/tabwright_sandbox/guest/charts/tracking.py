"""Each figure is remembered from its creation, so showing, closing or clearing loses nothing."""

import functools
import sys
import weakref
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from matplotlib.figure import Figure

_new: dict[Figure, int | None] = {}
_cleared: list[Any] = []
_earlier: weakref.WeakSet[Figure] = weakref.WeakSet()
_variables: Mapping[str, Any] = {}


def watch_figures(before_clear: Callable[[Figure, int | None], list[Any]]) -> None:
    create, clear = Figure.__init__, Figure.clear

    @functools.wraps(create)
    def create_and_remember(self: Figure, *args: Any, **kwargs: Any) -> None:
        create(self, *args, **kwargs)
        _new[self] = _line_of_code()

    @functools.wraps(clear)
    def capture_and_clear(self: Figure, keep_observers: bool = False) -> None:
        if self in _new:
            _cleared.extend(before_clear(self, _new[self]))
        clear(self, keep_observers)

    Figure.__init__ = create_and_remember  # type: ignore[method-assign]
    Figure.clear = capture_and_clear  # type: ignore[method-assign]


def take() -> list[tuple[Any, int | None]]:
    """Give figures made or changed since they were settled, each with the line that made it.

    One that the code has cleared comes as it was captured just before.
    """
    changed = [figure for figure in _earlier if figure.stale and figure.axes]
    taken = [*((one, None) for one in (*changed, *_cleared)), *_new.items()]
    _new.clear()
    _cleared.clear()
    return taken


def settle(figure: Figure) -> None:
    figure.stale = False
    _earlier.add(figure)


def variables() -> Mapping[str, Any]:
    return _variables


def _line_of_code() -> int | None:
    global _variables
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "__main__":
        frame = frame.f_back
    _variables = frame.f_globals if frame else {}
    return frame.f_lineno if frame else None
