"""These checks find files of a folder that an answer may have needed, and did not use."""

from collections.abc import Iterator

from tabwright.core.checks import CheckedAnswer
from tabwright.views.warnings import warning_of
from tabwright_datasets import Table
from tabwright_datasets.catalog.name_parts import is_named_in
from tabwright_sandbox.protocol.warning import AnswerWarning

LISTED = 6


def files_not_read(answer: CheckedAnswer) -> Iterator[AnswerWarning]:
    if files := [item.file for item in answer.dataset.skipped if item.is_data]:
        yield warning_of("files_not_read", n=len(files), files=files[:LISTED])


def members_left_out(answer: CheckedAnswer) -> Iterator[AnswerWarning]:
    """Code may name just the members that the question does, until a new one arrives."""
    used, tables = answer.receipt.columns, {table.name: table for table in answer.dataset.tables}
    covered = {
        *used,
        *(member for name in used if name in tables for member in tables[name].members),
    }
    for family in sorted(tables.values(), key=lambda table: len(table.members)):
        left = [name for name in family.members if name not in covered]
        if not left or len(left) == len(family.members):
            continue
        new = [name for name in left if tables[name].is_new]
        if new or not _were_asked_for(family, covered, answer.question):
            left = new or left
            yield warning_of(
                "member_left_out", family=family.name, n=len(left), tables=left[:LISTED]
            )
        covered.update(family.members)


def _were_asked_for(family: Table, used: set[str], question: str) -> bool:
    # A few files that only happen to have the same columns are no series.
    is_loose = len(family.members) < 5 and "name_part" in family.column_names
    if is_loose and len(used.intersection(family.members)) == 1:
        return True
    named = is_named_in(family.paths, question)
    return all(
        is_named for name, is_named in zip(family.members, named, strict=True) if name in used
    )
