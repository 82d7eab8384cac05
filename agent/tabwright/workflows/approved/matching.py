"""This module finds the approved answer that a question is, or those that bear on it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from tabwright.core.data import as_input_error
from tabwright.errors import InputError
from tabwright.workflows.approved.expectations import applies, stand_ins, values_of
from tabwright.workflows.approved.file import ApprovedAnswer, Parameter
from tabwright.workflows.approved.library import Entry
from tabwright.workflows.approved.slots import plain_question, values_in
from tabwright_datasets import Dataset
from tabwright_datasets.describing.ranking import rank

MOST_OFFERED = 3
Match = tuple[ApprovedAnswer, dict[str, Parameter]]


def find_match(dataset: Dataset, entries: Sequence[Entry], question: str) -> Match | None:
    """Of several, the one with the fewest changed values wins, and then the latest."""
    question, found = plain_question(question), []
    likely = [e for e in entries if e.pieces and all(piece in question for piece in e.pieces)]
    for approved in _applicable(dataset, likely):
        values = values_in(question, approved, partial(_choices, dataset, approved))
        if values is not None:
            kept = sum(values[name] == default for name, default in approved.parameters.items())
            found.append(((kept - len(values), approved.approved), (approved, values)))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _choices(dataset: Dataset, approved: ApprovedAnswer, parameter: str) -> dict[str, str]:
    owner, _, column = approved.kinds[parameter].partition(".")
    name = stand_ins(approved, dataset).get(owner)
    with as_input_error():
        tables = [
            table for table in dataset.read([name] if name else []).tables if table.name == name
        ]
    spelt = [(plain_question(value), value) for t in tables for value in values_of(t, column)]
    first, last = dict(reversed(spelt)), dict(spelt)
    # Of two spellings of one name, neither alone is what was meant.
    return {key: value for key, value in first.items() if last[key] == value}


def _applicable(dataset: Dataset, entries: Sequence[Entry]) -> Iterator[ApprovedAnswer]:
    """Other files in the same folder have answers of their own."""
    for entry in entries:
        with suppress(InputError):  # It has just been changed, and the next question will say so.
            if applies(approved := entry.read(), dataset):
                yield approved


def offered_for(dataset: Dataset, entries: Sequence[Entry], question: str) -> list[ApprovedAnswer]:
    order = rank(question, [(entry.question, entry.file[:-3]) for entry in entries], (2, 1))
    likely = _applicable(dataset, [entries[number] for number in order[: 10 * MOST_OFFERED]])
    return list(islice(likely, MOST_OFFERED))
