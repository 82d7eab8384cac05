"""This package searches a table for what stands out in it. Importing it loads no pandas.

It only chooses what is worth showing. The figures that a reader sees are computed in a kernel.
"""

from ..table import Table
from ..worker.calling import Task, in_worker
from .movement import movement_of as movement_of, outliers_among as outliers_among
from .records import Figure as Figure, Pattern as Pattern, Split as Split, Timeline as Timeline


def find_patterns(table: Table) -> list[Pattern]:
    """Give the few patterns of a table that tell most, the strongest first."""
    task = Task(table.name, 0, table.memory_bytes)
    return list(in_worker(task, "patterns.search:search", table))
