"""These checks run on the host, over a finished answer. Plugins add to them."""

import ast
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from tabwright.core.stated import ROWS_COMPARED, with_stated
from tabwright.records.solution import Solution
from tabwright.values.compare import numbers_in
from tabwright.views.warnings import warning_from, warning_of
from tabwright_common.plugins import Registry
from tabwright_common.text import printable, shorten
from tabwright_datasets import Dataset
from tabwright_datasets.table import Note
from tabwright_sandbox.protocol.execution import Receipt
from tabwright_sandbox.protocol.warning import AnswerWarning

DOUBTS = ("ambiguous", "check", "family")
LONGEST_MESSAGE = 1_000
_COUNTS = r"\.(?:count|size|shape|nunique|isna|isnull|notna|notnull)\b"
_KEEPS_COUNTING = r"\.(?:dropna|unique|drop_duplicates)\(\)"
_MEASURES = (
    r"describe|mean|median|std|corr|select_dtypes|numeric_only|(?<!null\(\))(?<!na\(\))\.sum"
)


class CheckedAnswer:
    """A check gets one of these, and gives a sentence for each doubt that it has."""

    def __init__(self, question: str, solution: Solution, dataset: Dataset) -> None:
        self.question, self.code, self.dataset = question, solution.code, dataset
        self._solution = solution

    @property
    def receipt(self) -> Receipt:
        """It has the `columns` used of each table, and the `steps`. A plan's are joined."""
        parts = [done.solution.receipt for done in self._solution.steps] or [self._solution.receipt]
        columns: dict[str, list[str]] = {}
        for table, names in (used for part in parts for used in part.columns.items()):
            columns[table] = list(dict.fromkeys([*columns.get(table, ()), *names]))
        sampled = tuple(dict.fromkeys(table for part in parts for table in part.sampled))
        return Receipt(columns, tuple(step for part in parts for step in part.steps), sampled)

    @cached_property
    def value(self) -> Any:
        """It is a copy of what `Answer.value` will be."""
        return self._solution.value.to_python() if self._solution.value else None


Check = Callable[[CheckedAnswer], str | Iterable[str | AnswerWarning] | None]


def reading_doubts(answer: CheckedAnswer) -> Iterator[AnswerWarning]:
    """Pass on the reader's doubts about the columns that the answer uses or shows."""
    used, tables, value = answer.receipt.columns, answer.dataset.tables, answer._solution.value
    shown = value.preview(1)["columns"] if value and value.type == "table" else []
    for table in (table for table in tables if table.name in used):
        for note in table.notes:
            if note.kind in DOUBTS and note.column in (None, *used[table.name], *shown):
                if _is_beside_the_point(note, answer, note.column in shown):
                    continue
                yield warning_from(note, table.name if len(tables) > 1 else None)


def _is_beside_the_point(note: Note, answer: CheckedAnswer, is_shown: bool) -> bool:
    """A doubt about what a column's cells say does not touch a count of them."""
    about = note.summary or note.message
    if note.column is None or note.kind != "ambiguous" or "missing" in about:
        return False
    code = re.sub(_KEEPS_COUNTING, "", ast.unparse(ast.parse(answer.code)))
    name = rf"""[\["'`.]*(?<!\w){re.escape(note.column)}(?!\w)[\]"'`]*"""
    if not re.search(name, code):
        counts = re.search(_COUNTS, code) or ("len(" in code and type(answer.value) is int)
        return bool(counts) and not is_shown and not re.search(_MEASURES, code)
    if about.startswith("Kept as text") and re.search(r"to_numeric|try_cast", code, re.IGNORECASE):
        return True  # The code converts it, and the watcher tells what that loses.
    counted = (
        rf"""{name}(?:{_COUNTS}|(?:[,:] |\.agg\(|, [^()]*aggfunc=)'(?:count|size|nunique)')"""
        rf"|(?:len\(\w+|(?i:count\((?:distinct )?)\w*){name}\)"
    )
    return not re.search(name, re.sub(counted, "", code))


def totals_added(answer: CheckedAnswer) -> Iterator[AnswerWarning]:
    """A loop can add totals to their parts unwatched, but the sum gives it away."""
    used, solution = answer.receipt.columns, answer._solution
    marked = [t for t in answer.dataset.tables if t.name in used and t.layout.total_rows]
    if not (marked and solution.value) or any(w.kind == "totals" for w in solution.warnings):
        return
    numbers = set(numbers_in(solution.value.preview(ROWS_COMPARED)))
    for table in marked:
        whole = (c for c in table.columns if c.name in used[table.name] and not c.missing)
        sums = [column.mean * table.rows for column in whole if column.mean]
        if any(math.isclose(number, added) for number in numbers for added in sums):
            yield warning_of("totals", n=len(table.layout.total_rows), table=table.name)


CHECKS: Registry[Check] = Registry(
    "tabwright.checks",
    {
        "reading_doubts": f"{__name__}:reading_doubts",
        "totals_added": f"{__name__}:totals_added",
        "files_not_read": f"{__package__}.folder_checks:files_not_read",
        "members_left_out": f"{__package__}.folder_checks:members_left_out",
    },
    callable,
)


def checked(question: str, solution: Solution, dataset: Dataset) -> Solution:
    """Add what the checks say. That is for the user, and never goes back to the model."""
    if not solution.answered:
        return solution
    warnings = list(solution.warnings)
    for name, check in (CHECKS.ours() | CHECKS.plugins()).items():
        try:
            said = check(CheckedAnswer(question, solution, dataset)) or ()
            for doubt in [said] if isinstance(said, str) else said:
                if not isinstance(doubt, AnswerWarning):
                    text = shorten(printable(doubt), LONGEST_MESSAGE)
                    doubt = warning_of(name, cells={"text": text})
                warnings.append(doubt)
        except Exception as error:
            warnings.append(warning_of("not_checked", check=name, error=type(error).__name__))
    warnings += [warning_of("not_checked", check=name) for name in CHECKS.skipped]
    used = CheckedAnswer(question, solution, dataset).receipt.columns
    return with_stated(replace(solution, warnings=tuple(dict.fromkeys(warnings))), used, dataset)
