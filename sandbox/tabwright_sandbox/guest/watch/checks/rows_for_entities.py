"""This check finds rows that are counted or listed, where each thing asked about has several."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from tabwright_common.roles import name_suggests
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import is_text, quoted
from ..evidence.outcome import can_be_judged, is_number, names_used, plain_items
from ..evidence.question import (
    ASKS_FOR_DISTINCT,
    Ask,
    asked,
    entity_of,
    head_words,
    names,
    words_of,
)
from ..record.derivation import Derivation

_MERGES_REPEATS = frozenset(
    {
        *("nunique", "unique", "drop_duplicates", "duplicated", "set", "groupby", "value_counts"),
        *("Counter", "pivot_table", "crosstab", "<loop>", "<each>", "merge", "join", "concat"),
    }
)
_ALLOWS_REPEATS = (
    r"repeat|duplicat|\b(?:rows?|records?|entries|times)\b|重复|[人次]次|记录|多少[行条次]"
)
_COMPARED_COUNT = re.compile(
    r"(?:(?:more|fewer|less) than|at (?:least|most)|over) (?:a )?[\d,]+ (.*)"
)
_COUNTING = frozenset({"len", "[]", "sum", "count", "size"})
_MOST_ROWS = 250_000


def review(derivation: Derivation) -> AnswerWarning | None:
    if not can_be_judged(derivation) or derivation.asks(_ALLOWS_REPEATS):
        return None
    items, ask = plain_items(derivation.value), asked(derivation.question)
    if not (items and ask):
        return None
    return (
        _listed(ask, items, derivation) if len(items) > 1 else _counted(ask, items[0], derivation)
    )


def _listed(ask: Ask, items: list[Any], derivation: Derivation) -> AnswerWarning | None:
    distinct, root = set(items), derivation.roots[0]
    if ask.form != "things" or len(distinct) == len(items):
        return None
    column = root.column or getattr(derivation.value, "columns", [""])[0]
    is_name = all(isinstance(item, str) for item in items) or name_suggests("identifier", column)
    # "The 5 top riders" are five, but "the towns of the 5 longest trips" may well repeat.
    is_of_others = ask.rest.startswith(("of ", "for ")) and not ask.count
    is_thing = names(ask, entity_of(column)) or head_words(ask)[-1:] == ["name"]
    is_thing |= ask.opener.startswith(("who", "谁"))
    wants_distinct = ask.phrase.isascii() and not {"unique", "distinct", "different"}.isdisjoint(
        head_words(ask)
    )
    if not (wants_distinct or (is_name and is_thing and not is_of_others)):
        return None
    cells = {"found": quoted([max(items, key=items.count)])}
    facts = {"rows": len(items), "n": len(distinct)}
    return warn("rows_for_entities", root.line, case="list", cells=cells, **facts)


def _counted(ask: Ask, value: Any, derivation: Derivation) -> AnswerWarning | None:
    if ask.form == "yes_no":
        ask = _count_within(ask)
    elif ask.form == "things" and head_words(ask)[-1:] == ["number"] and ask.rest[:3] == "of ":
        ask = Ask("number", "how many", ask.rest[3:], "")
    if ask.form != "number" or not names_used(derivation).isdisjoint(_MERGES_REPEATS):
        return None
    if (rows := _rows_counted(value, derivation)) is None:
        return None
    found = list(_identities(ask, rows, derivation))
    # An id that is unique says that each row is one, whatever their names.
    if not found or any(column.nunique() == column.count() for _, column in found):
        return None
    name, column = max(found, key=lambda one: one[1].nunique())
    facts = {"rows": len(rows), "n": column.nunique(), "column": name}
    return warn("rows_for_entities", derivation.roots[0].line, **facts)


def _count_within(ask: Ask) -> Ask:
    """Read "are there more than 100 riders" as a question of how many there are."""
    found = _COMPARED_COUNT.search(ask.rest)
    return Ask("number", "how many", found[1], "") if found else ask


def _rows_counted(value: Any, derivation: Derivation) -> pd.DataFrame | None:
    """Give the rows of one table whose count is the answer, or decides it."""
    used = list(derivation.columns())
    table = derivation.tables.in_memory.get(used[0]) if len(used) == 1 else None
    if table is None or len(table) > _MOST_ROWS:
        return None
    steps = [op.step for op in derivation.ops if op.step]
    count = steps[-1].rows_out if steps else len(table)
    counts = [op.value for op in derivation.ops if op.table and op.name in _COUNTING]
    if count < 2 or not any(is_number(one) and one == count for one in (value, *counts)):
        return None
    if is_number(value) and value != count:
        return None
    rows = table if not steps else steps[-1].rows()["kept"] if steps[-1].rows else None
    return rows if isinstance(rows, pd.DataFrame) and rows.columns.is_unique else None


def _identities(
    ask: Ask, rows: pd.DataFrame, derivation: Derivation
) -> Iterator[tuple[str, pd.Series]]:
    """Give the columns that tell apart the things which are asked about."""
    labels = [name for name in rows.columns[:300] if names(ask, entity_of(name))]
    if not labels and derivation.asks(rf"(?:how many|number of|多少.?) ?(?:{ASKS_FOR_DISTINCT})"):
        labels = [name for name in rows.columns[:300] if words_of(name)[-1:] == ["name"]]
    for name in labels:
        column = rows[name]
        if name_suggests("identifier", name):
            yield str(name), column
        # Namesakes are few, where a thing that has a row for each event has many.
        elif is_text(column) and isinstance(column.iloc[0], str):
            if 1 < column.nunique() <= column.count() / 2 or column.is_unique:
                yield str(name), column
