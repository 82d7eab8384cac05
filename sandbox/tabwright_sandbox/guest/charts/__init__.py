"""This package captures charts. Nothing here loads matplotlib before the code does."""

import sys
from typing import TYPE_CHECKING

from .loading import install, lazy_pyplot, preload
from .objects import is_plotting_object

if TYPE_CHECKING:
    from .capture import Charts

__all__ = ["collect", "discard", "install", "is_plotting_object", "lazy_pyplot", "preload"]


def collect(svg: bool = False) -> "Charts":
    """Give the figures made or changed since the last call, with their data and warnings."""
    if "matplotlib.figure" not in sys.modules:
        return {"figures": [], "data": None, "warnings": []}
    from . import capture

    return capture.collect(svg)


def discard() -> None:
    """Close the figures without drawing them, as after a failed or a replayed run."""
    if "matplotlib.figure" in sys.modules:
        from . import capture

        capture.discard()
