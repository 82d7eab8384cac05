"""This package takes a kernel back to where it was before a cell, without running any code again.

A kernel may not fork, and DuckDB's threads would not survive if it did. So what a cell can reach is
noted before it runs, and put back in place. Where that cannot be exact, the kernel says so.
"""

from .history import History

__all__ = ["History"]
