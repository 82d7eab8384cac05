"""This package searches a table for what stands out in it. Importing it loads no pandas.

It only chooses what is worth showing. The figures that a reader sees are computed in a kernel.
"""

from ..dataset import Dataset
from ..table import Table
from ..worker.calling import Task, in_worker
from .movement import movement_of as movement_of, outliers_among as outliers_among
from .records import (
    Figure as Figure,
    Lookup,
    Pattern as Pattern,
    Split as Split,
    Timeline as Timeline,
)


def find_patterns(table: Table, dataset: Dataset | None = None) -> list[Pattern]:
    """Give the few patterns of a table that tell most, the strongest first.

    Its rows are also grouped by the lookups that it has in `dataset`.
    """
    others = {t.name: t for t in (dataset.tables if dataset else ()) if t.is_read and not t.on_disk}
    lookups = [
        Lookup(join, others[join.right])
        for join in (dataset.joins if dataset else ())
        if join.left == table.name and join.right in others
        if join.same_type and join.cardinality != "many-to-many"
    ]
    task = Task(table.name, 0, table.memory_bytes)
    return list(in_worker(task, "patterns.search:search", table, lookups))
