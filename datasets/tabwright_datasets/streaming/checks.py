"""This module runs a dictionary's checks over all the rows of a table on disk."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tabwright_common.sql import literal, quoted

from ..reading.recipe import Recipe
from ..reading.rules import bound_note, repeats_note, run_checks as run_on_frame
from ..reading.settings import FileSettings
from ..sql_engine import Relation, one_row
from ..table import Note


def run_checks(table: Relation, settings: FileSettings) -> Iterator[Note]:
    if not settings.rules:
        return
    # With no rows, this finds only the rules that cannot be checked.
    probe = Recipe([])
    probe.scope["table"] = frame = table.limit(0).df()
    run_on_frame(probe, settings)
    yield from probe.notes
    unfit = {note.column for note in probe.notes}
    for name, rules in settings.rules.get("columns", {}).items():
        for bound in ("min", "max"):
            if bound in rules and name in frame and name not in unfit:
                yield from _outside(table, name, bound, rules[bound], frame[name].dtype.kind == "M")
    for key in settings.rules.get("unique", []):
        names = [key] if isinstance(key, str) else key
        if names and set(names) <= set(frame.columns):
            yield from _repeats(table, names)


def _outside(table: Relation, name: str, bound: str, given: Any, is_date: bool) -> Iterator[Note]:
    column, limit = quoted(name), literal(given)
    if is_date:
        moment = pd.Timestamp(str(given)).tz_localize(None)
        # A last day includes all of its hours.
        column = f"CAST({column} AS {'DATE' if moment == moment.normalize() else 'TIMESTAMP'})"
        limit = f"TIMESTAMP {literal(moment)}"
    outside = table.filter(f"{column} {'<' if bound == 'min' else '>'} {limit}")
    count, first = one_row(outside, ["count(*)", f"first({column})"])
    if count:
        yield bound_note(name, bound, given, count, first)


def _repeats(table: Relation, names: list[str]) -> Iterator[Note]:
    key = ", ".join(map(quoted, names))
    groups = table.aggregate(f"concat_ws(', ', {key}) AS key, count(*) - 1 AS repeats", key)
    count, first = one_row(groups.filter("repeats > 0"), ["sum(repeats)", "min(key)"])
    if count:
        yield repeats_note(names, count, first[:80])
