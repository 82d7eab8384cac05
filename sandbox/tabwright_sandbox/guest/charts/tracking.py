"""Remembers each figure from its creation, so that showing or closing it loses nothing."""

import functools
import sys
import weakref
from types import FrameType
from typing import Any

from matplotlib.figure import Figure

_new: dict[Figure, int | None] = {}
_earlier: weakref.WeakKeyDictionary[Figure, None] = weakref.WeakKeyDictionary()


def watch_figures() -> None:
    create = Figure.__init__

    @functools.wraps(create)
    def create_and_remember(self: Figure, *args: Any, **kwargs: Any) -> None:
        create(self, *args, **kwargs)
        _new[self] = _line_of_code()

    Figure.__init__ = create_and_remember  # type: ignore[method-assign]


def take() -> list[tuple[Figure, int | None]]:
    """Figures made or changed since they were last settled, each with the line that made it."""
    changed = [(figure, None) for figure in _earlier if figure.stale]
    taken = [*changed, *_new.items()]
    _new.clear()
    return taken


def settle(figure: Figure) -> None:
    figure.stale = False
    _earlier[figure] = None


def _line_of_code() -> int | None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "__main__":
        frame = frame.f_back
    return frame.f_lineno if frame else None
