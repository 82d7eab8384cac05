"""This check finds rows that are counted, listed or ranked, where each thing has several rows."""

import re
from typing import Any

import pandas as pd

from tabwright_common.roles import name_suggests
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import MOST_ROWS, RANKINGS, quoted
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
from ..record.graph import listed

_ALLOWS_REPEATS = (
    r"repeat|duplicat|\b(?:rows?|records?|entries|times)\b|重复|[人次]次|记录|多少[行条次]"
)
_COMPARED_COUNT = re.compile(
    r"(?:(?:more|fewer|less) than|at (?:least|most)|over) (?:a )?[\d,]+ (.*)"
)
_COUNTING = frozenset({"len", "[]", "sum", "count", "size"})
_COMBINING = frozenset(
    {"groupby", "value_counts", "pivot_table", "sum", "mean", "<loop>", "<each>"}
)
_ASKS_TO_COMBINE = {
    "mean": r"\b(?:average|mean)\b|平均",
    "sum": r"\b(?:total|overall|altogether|combined|cumulative)\b|总|合计|累计",
}
_ASKS_FOR_ONE_ROW = r"\bsingle\b(?! (?:category|name|value))|\bin (?:a|one|any)\b|单[笔次个日月]"
# With fewer values, a column such as `payment` tells the sort of each row, and not who it is.
_FEWEST_THINGS = 8


def review(derivation: Derivation) -> AnswerWarning | None:
    ask = asked(derivation.question)
    if not (ask and can_be_judged(derivation)) or derivation.asks(_ALLOWS_REPEATS):
        return None
    items, used = plain_items(derivation.value), list(derivation.columns())
    if not (items and used):
        return None
    table = derivation.tables[used[0]]
    if len(items) > 1 and (repeats := _listed(ask, items, table, derivation)):
        return repeats
    is_at_hand = used[0] in derivation.tables.in_memory and len(table) <= MOST_ROWS
    if len(used) > 1 or not is_at_hand or not table.columns.is_unique:
        return None
    if isinstance(items[0], str):
        return _ranked(ask, items, table, derivation)
    return _counted(ask, items[0], table, derivation) if len(items) == 1 else None


def _has_many_rows_each(column: pd.Series) -> bool:
    """Namesakes are few, where a thing that has a row for each event has many."""
    return column.dtype == "str" and column.nunique() <= column.count() / 2


def _listed(
    ask: Ask, items: list[Any], table: pd.DataFrame, derivation: Derivation
) -> AnswerWarning | None:
    distinct, root, words = set(items), derivation.roots[0], head_words(ask)
    if ask.form != "things" or len(distinct) == len(items):
        return None
    name = root.column or getattr(derivation.value, "columns", [""])[0]
    is_label = all(isinstance(item, str) for item in items) or name_suggests("identifier", name)
    is_thing = names(ask, entity_of(name)) or words[-1:] == ["name"]
    is_thing |= ask.opener.startswith(("who", "谁"))
    # "The 5 top riders" are five, but "the towns of the 5 longest trips" may well repeat.
    is_each_once = ask.count or (
        not ask.rest.startswith(("of ", "for "))
        and isinstance(column := table.get(name), pd.Series)
        and _has_many_rows_each(column.iloc[:MOST_ROWS])
    )
    wants_distinct = re.search(ASKS_FOR_DISTINCT, ask.phrase)
    if not (wants_distinct or (is_label and is_thing and is_each_once)):
        return None
    cells = {"found": quoted([max(distinct, key=items.count)])}
    facts = {"rows": len(items), "n": len(distinct)}
    return warn("rows_for_entities", root.line, case="list", cells=cells, **facts)


def _ranked(
    ask: Ask, items: list[Any], table: pd.DataFrame, derivation: Derivation
) -> AnswerWarning | None:
    """Find the best single row given for the best total or mean, if that is another's."""
    how = next((how for how, words in _ASKS_TO_COMBINE.items() if derivation.asks(words)), None)
    rankings = [op for op in derivation.ops if op.name in RANKINGS]
    if not how or len(rankings) != 1 or not names_used(derivation).isdisjoint(_COMBINING):
        return None
    (op,), (used,) = rankings, derivation.columns().values()
    if any(one.name in ("add", "sub", "mul", "div", "<arithmetic>") for one in derivation.ops):
        return None  # The rows are ranked by something that the table does not hold.
    # SQL sorts by a column of its own, which is made just before.
    selected = (one.column for one in reversed(derivation.ops) if one.order < op.order)
    measure = op.column or next(iter(op.mentions() & set(used)), None)
    measure = measure or (next(filter(None, selected), None) if op.is_sql else None)
    key = next((name for name in used if names(ask, entity_of(name))), None)
    # The word may only be part of the measure's name, as in `Total Price`.
    is_combined = re.search(r"(?i)tot|sum|avg|av.rage|mean|overall|[总均计]", str(measure))
    if not (key and measure) or is_combined or derivation.asks(_ASKS_FOR_ONE_ROW):
        return None
    rows = _filtered(table, derivation)
    if rows is None or not {key, measure} <= set(rows) or rows[measure].dtype.kind not in "iuf":
        return None
    if not _has_many_rows_each(rows[key]):
        return None
    is_rising = op.name in ("idxmin", "nsmallest") or (
        op.name == "sort_values"
        and "DESC" not in op.code
        and listed(op.argument(None, "ascending", True))[0]
        and not derivation.followed_by(op, ("tail",))
    )
    combined = rows.groupby(key)[measure].agg(how).sort_values(ascending=bool(is_rising))
    if (best := combined.index[: len(items)].tolist()) == items:
        return None
    cells = {"found": quoted(best)}
    return warn("rows_for_entities", op.line, case=how, column=key, cells=cells)


def _counted(
    ask: Ask, value: Any, table: pd.DataFrame, derivation: Derivation
) -> AnswerWarning | None:
    if ask.form == "yes_no" and (within := _COMPARED_COUNT.search(ask.rest)):
        ask = Ask("number", "how many", within[1], "")
    elif ask.form == "things" and head_words(ask)[-1:] == ["number"] and ask.rest[:3] == "of ":
        ask = Ask("number", "how many", ask.rest[3:], "")
    labels = _labels(ask, table) if ask.form == "number" else []
    steps = [op.step for op in derivation.ops if op.step]
    if not labels or any(step.kind not in ("filter", "drop") for step in steps[-1:]):
        return None
    count = steps[-1].rows_out if steps else len(table)
    counts = [op.value for op in derivation.ops if op.table and op.name in _COUNTING]
    if count not in ([value] if is_number(value) else filter(is_number, counts)):
        return None
    rows = _filtered(table, derivation)
    found = {} if rows is None else {name: rows[name] for name in labels if name in rows}
    # An id that is unique says that each row is one, whatever their names.
    if not found or any(column.dropna().is_unique for column in found.values()):
        return None
    things, name = max((column.nunique(), str(name)) for name, column in found.items())
    if things == 1 and not name_suggests("identifier", name):
        return None  # The question counts the rows of one sort: "how many plans are annual?"
    return warn("rows_for_entities", derivation.roots[0].line, rows=count, n=things, column=name)


def _filtered(table: pd.DataFrame, derivation: Derivation) -> pd.DataFrame | None:
    """Give the rows that the last filter kept."""
    steps = [op.step for op in derivation.ops if op.step and op.step.kind != "limit"]
    if not steps:
        return table
    rows = steps[-1].rows()["kept"] if steps[-1].rows else None
    return rows if isinstance(rows, pd.DataFrame) and rows.columns.is_unique else None


def _labels(ask: Ask, table: pd.DataFrame) -> list[Any]:
    """Give the columns that tell apart the things which are asked about."""
    wants_distinct = re.match(ASKS_FOR_DISTINCT, ask.phrase)
    found = [name for name in table.columns[:300] if names(ask, entity_of(name))]
    if wants_distinct and not found:
        found = [name for name in table.columns[:300] if words_of(name)[-1:] == ["name"]]

    def tells_apart(name: Any, column: pd.Series) -> bool:
        if name_suggests("identifier", name):
            return True
        if column.dtype != "str":
            return False
        is_varied = entity_of(name) != words_of(name) or column.nunique() >= _FEWEST_THINGS
        return bool(wants_distinct or (is_varied and _has_many_rows_each(column)))

    return [name for name in found if tells_apart(name, table[name])]
