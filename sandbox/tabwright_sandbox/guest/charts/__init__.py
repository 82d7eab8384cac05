"""This package captures charts. Nothing here loads matplotlib before the code does."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from .loading import install, lazy_pyplot, preload
from .objects import is_plotting_object

if TYPE_CHECKING:
    from .capture import Charts

__all__ = ["collect", "discard", "install", "is_plotting_object", "lazy_pyplot", "mark", "preload"]


def collect(svg: bool = False) -> "Charts":
    """Give the figures made or changed since the last call, with their data and warnings."""
    if "matplotlib.figure" not in sys.modules:
        return {"figures": [], "data": None, "warnings": []}
    from . import capture

    return capture.collect(svg)


def mark() -> Callable[[], None]:
    """Give a function that brings back the style that charts have now."""
    before = sys.modules.get("matplotlib")
    style = dict(dict.items(before.rcParams)) if before else None

    def go_back() -> None:
        if matplotlib := sys.modules.get("matplotlib"):
            settings = dict.items(style or matplotlib.rcParamsOrig)
            dict.update(matplotlib.rcParams, {k: v for k, v in settings if k != "backend"})

    return go_back


def discard() -> None:
    """Close the figures without drawing them, as after a failed or a replayed run."""
    if "matplotlib.figure" in sys.modules:
        from . import capture

        capture.discard()
