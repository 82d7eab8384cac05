"""This module chooses what a kernel is given, so that a folder may be larger than its memory."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tabwright.core.data import check_fit, held_together
from tabwright.core.job import Job
from tabwright.core.syntax import names_in
from tabwright_sandbox.protocol.execution import DOCUMENTS, cells_name


def tables_for(job: Job, codes: Sequence[str]) -> dict[str, Path]:
    """Give the file of each table that these cells need, the one that is `df` first."""
    needed: set[str] = set()
    for code in codes:
        with suppress(SyntaxError, ValueError):  # The kernel will report it.
            needed |= names_in(code).needed
    tables = job.dataset.tables
    if not held_together(job.disclosure.dataset, job.settings):
        needed |= {tables[0].name} if "df" in needed else set()
        tables = tuple(table for table in job.read(needed).tables if table.name in needed)
        check_fit(tables, job.settings)
    files = {table.name: table.arrow_path for table in tables}
    with job.reading():
        job.dataset.mend(tables)
        if "read_document" in needed and (texts := job.dataset.documents_file()):
            files[DOCUMENTS] = texts
        cells = job.dataset.cells_for("\n".join(codes))
    files |= {cells_name(name): table.arrow_path for name, table in cells.items()}
    return files
