"""This module makes the other choices that a tie allows, and finds the answers that they give."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from tabwright_common.roles import name_suggests

from ..record.graph import FRAMES, Op
from ..record.rerun import Rerun

Choice = Callable[[Any], Any]
"""It turns the value of an operation into what it would be if the tie had gone another way."""

_ANSWERS_SHOWN, _TRIES_FOR_MORE = 2, 6
_TAKES_THE_VALUE = re.compile(r"itemgetter\(-?1\)$|lambda (\w+): -?(?:\1\[-?1\]|\w+\[\1\])$")


def other_answers(rerun: Rerun, op: Op, choices: Iterable[Choice]) -> list[str | None] | None:
    """Give a few answers that differ from the actual one, or None if that cannot be told."""
    found: dict[str | None, None] = {}
    for tried, choice in enumerate(choices):
        if len(found) == _ANSWERS_SHOWN or (found and tried >= _TRIES_FOR_MORE):
            break
        if (other := rerun.with_value(op, choice)) is None:
            return list(found) or None
        if other.differs:
            found[other.shown] = None
    return list(found)


def scores_behind(op: Op) -> Any:
    """Give the numbers behind `max(d, key=d.get)` and `sorted(d.items(), key=...)`."""
    key = op.operand(None, "key")
    if key is None or op.subject is None or "(" in key.code.partition(":")[2]:
        return None
    if key.name == "count":
        return key.notes.get("scores")
    mapping = op.subject.notes.get("scores", op.source)
    by_value = key.name == "get" or _TAKES_THE_VALUE.search(key.code)
    if not (by_value and isinstance(mapping, dict | pd.Series) and len(mapping)):
        return None
    scores = pd.Series(mapping)
    return scores if scores.dtype.kind in "iuf" else None


def is_named(index: "pd.Index[Any]") -> bool:
    """Tell whether these labels mean something, as row numbers do not."""
    return index.dtype.kind != "i" or index.name is not None


def labels_at_ends(value: Any, depth: int, by_value: bool = False) -> tuple[list[Any], list[Any]]:
    """Give the labels of the first items of a ranking, and of its last ones from the end."""
    if isinstance(value, list):
        ends = value[:depth], value[: -depth - 1 : -1]
        first, last = ([i[0] if isinstance(i, tuple) else i for i in end] for end in ends)
        return first, last
    if not isinstance(value, FRAMES):
        return [], []
    labels: Any
    if by_value:
        labels = value.array
    elif is_named(value.index):
        labels = value.index
    elif isinstance(value, pd.DataFrame) and value.shape[1]:
        labels = _naming_column(value).array
    else:
        return [], []
    return list(labels[:depth]), list(labels[-depth:])[::-1]


def _naming_column(rows: pd.DataFrame) -> "pd.Series[Any]":
    """Give the first column of text or ids that tells the rows apart best, or else the first."""
    kinds = list(enumerate(rows.dtypes[:20]))
    places = [n for n, kind in kinds if isinstance(kind, pd.StringDtype)]
    places += [n for n, _ in kinds if name_suggests("identifier", rows.columns[n])]
    return rows.iloc[:, max(places, key=lambda n: rows.iloc[:50, n].nunique(), default=0)]


def taking(label: Any, as_pair: bool) -> Choice:
    """The winner may come alone, with its score, or as the top of a summary."""

    def choice(value: Any) -> Any:
        if isinstance(value, pd.Series):
            value = value.astype(object)
            value.at["top" if "top" in value.index else value.index[0]] = label
            return value
        return (label, *value[1:]) if as_pair and isinstance(value, tuple) else label

    return choice


def taking_in_groups(numbers: "pd.Series[Any]", nth: int) -> Choice:
    """`numbers` gives the group of each row that is level with the best of its group."""

    def choice(winners: Any) -> Any:
        rivals = numbers[numbers.groupby(numbers.to_numpy()).cumcount() == nth]
        winners = winners.copy()
        winners.iloc[rivals.to_numpy(int)] = rivals.index
        return winners

    return choice


def swaps(origin: Op, places: list[int], taken: int, from_end: bool) -> Iterator[Choice]:
    """Let each tied item that was left out take a place, and each that was kept give one up."""
    kept, left = [n for n in places if n < taken], [n for n in places if n >= taken]
    pairs = [(kept[-1], n) for n in left] + [(n, left[0]) for n in kept[:-1]]
    for one, other in pairs:
        yield _swapping(origin, *((~one, ~other) if from_end else (one, other)))


def _swapping(origin: Op, one: int, other: int) -> Choice:
    def choice(value: Any) -> Any:
        whole, is_list = value, isinstance(value, list)
        if (beyond := origin.notes.get("beyond")) is not None:
            whole = value + beyond if is_list else pd.concat([value, beyond])
        order = list(range(len(whole)))
        order[one], order[other] = order[other], order[one]
        order = order[: len(value)]
        if is_list:
            return [whole[n] for n in order]
        is_renumbered = origin.name == "mode" or origin.argument(None, "ignore_index")
        return whole.iloc[order].reset_index(drop=True) if is_renumbered else whole.iloc[order]

    return choice
