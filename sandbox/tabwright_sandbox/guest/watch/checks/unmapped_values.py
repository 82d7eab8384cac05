"""This check finds a mapping, or a set of bins, that has no place for some of the values."""

from typing import Any

import pandas as pd

from tabwright_common.missing import is_placeholder
from tabwright_common.spelling import spelling_key
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import GAP_FILLS, GAP_TESTS, named, quoted, texts
from ..evidence.comparisons import column_behind
from ..evidence.gaps import newly_missing
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import Op

OPERATIONS = frozenset({"map", "apply", "replace", "cut", "Categorical", "get"})
_ASKS_FOR_SOME = r"other|\brest\b|else|only|free|\bno(ne|thing)?\b|zero|\b0\b|其他|其余|只|免"


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    if op.name == "get":
        return _row_by_row(op, context)
    source, mapping = op.source, op.operand(0, "arg")
    if not isinstance(source, pd.Series) or op.argument(None, "errors"):
        return None
    if op.name == "replace":
        lost = _left_as_text(source, op.argument(0))
    elif op.name in ("map", "apply") and not (mapping and _is_lookup(mapping, op.name)):
        return None
    else:
        lost = newly_missing(source, op.value)
    entries = mapping.value if mapping and isinstance(mapping.value, dict) else {}
    return _suspicion(op, op.subject, lost, len(source), entries)


def _row_by_row(op: Op, context: CheckContext) -> Suspicion | None:
    entries, cell = op.source, op.operand(0)
    if not (isinstance(entries, dict) and op.subject and op.subject.table is None and cell):
        return None
    if not entries or op.argument(1) not in (None, 0) or cell.last_step:
        return None
    if (column := column_behind(op, cell, context)) is None:
        return None
    return _suspicion(op, cell, column[~column.isin(list(entries))].dropna(), len(column), entries)


def _suspicion(
    op: Op, owner: Op | None, lost: Any, total: int, entries: dict[Any, Any]
) -> Suspicion | None:
    if lost is None or not len(lost):
        return None
    missed, count, name = lost.unique()[:1000].tolist(), len(lost), named(owner)
    misspelt = set(map(spelling_key, missed)) & set(map(spelling_key, entries))
    # A mapping that lists most of the values, each with its own number, was meant to list all.
    nearly_whole = len(missed) < len(set(map(str, entries.values())))

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        later = derivation.after(op)
        handlers = [one for one in later if one.name in GAP_FILLS | GAP_TESTS | {"dropna"}]
        zeroed = op.name == "get" and op.argument(1) == 0
        if (handlers or zeroed) and not misspelt:
            zeroed = zeroed or all(
                one.name == "fillna" and one.argument(0) == 0 for one in handlers
            )
            if not (zeroed and nearly_whole) or derivation.asks(_ASKS_FOR_SOME):
                return None
        if not derivation.reaches_result(op, lambda one: one.name == "eq" and not misspelt):
            return None
        fate = "count_as_zero" if zeroed else "stay" if op.name == "replace" else "become_missing"
        facts = {"case": "bin" if op.name == "cut" else "", "fate": fate, "column": name}
        cells = {"found": quoted(missed)}
        return warn("unmapped_values", op.line, n=count, rows=total, cells=cells, **facts)

    return suspicion


def _is_lookup(mapping: Op, method: str) -> bool:
    if mapping.name == "get":
        return True
    chosen = mapping.last_step is not None and mapping.last_step.kind in ("filter", "limit")
    return method == "map" and mapping.name != "<function>" and not chosen and _is_table(mapping)


def _is_table(mapping: Op) -> bool:
    return isinstance(mapping.value, dict | pd.Series)


def _left_as_text(source: "pd.Series[str]", mapping: object) -> "pd.Series[str] | None":
    """Replacing words with numbers is a mapping; replacing a few words with others is a repair."""
    if not isinstance(mapping, dict) or len(mapping) < 2:
        return None
    if not all(isinstance(new, int | float) and new == new for new in mapping.values()):
        return None
    left = [t for t in texts(source) if t not in mapping and not is_placeholder(t)]
    left = [text for text in left if not any(map(str.isdigit, text))]
    return source[source.isin(left)] if left else None
