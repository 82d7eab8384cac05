"""This module says as of when the copied tables behind an answer are."""

from collections import defaultdict

from tabwright.records.run import Run
from tabwright.values.format import format_moment
from tabwright.views.wording import Words


def as_of_lines(run: Run, words: Words) -> list[str]:
    """Give a line for the tables that were copied from one address in the same minute."""
    solutions = [run.solution, *(done.solution for done in run.solution.steps)]
    used = {name for solution in solutions for name in solution.receipt.columns}
    copied = [table for table in run.inputs.tables if table.as_of]
    groups = defaultdict(list)
    # Where the receipt names no table, any that was read may be behind the answer.
    for table in sorted(copied, key=lambda table: table.as_of):
        if table.name in used or not used:
            groups[table.origin, format_moment(table.as_of)].append(table.name)
    lines = [
        words("copied_at", tables=names, address=address, time=time)
        for (address, time), names in groups.items()
    ]
    return [*lines, words("copy_again")] if lines else []
