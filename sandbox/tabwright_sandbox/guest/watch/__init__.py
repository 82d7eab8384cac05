"""Watches code as it runs, for the receipt and the warnings. Nothing in pandas is patched."""

from .cell import Cell, Watch
from .checks.values import plain

__all__ = ["Cell", "Watch", "install"]


def install() -> None:
    """Compile the slowest patterns before kernels are forked, so that no kernel has to."""
    plain("a b")
