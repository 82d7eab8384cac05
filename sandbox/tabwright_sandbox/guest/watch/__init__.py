"""Watches code as it runs, for the receipt and the warnings. Nothing in pandas is patched."""

from .cell import Cell, Watch

__all__ = ["Cell", "Watch", "install"]


def install() -> None:
    """Prepare a process from which kernels are forked, so that none pays for first uses."""
    import pandas as pd

    pd.Series([""]).unique()
