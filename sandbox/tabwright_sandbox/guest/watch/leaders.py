"""This module finds the figure with which an answer won a ranking, and the runner-up."""

from typing import Any

import pandas as pd

from .evidence.outcome import is_number
from .record.context import CheckContext
from .record.derivation import Derivation
from .record.graph import Op, listed

OPERATIONS = frozenset({"idxmax", "idxmin", "sort_values", "nlargest", "nsmallest", "value_counts"})
# Ranking more rows than this again would cost more than a line beside the answer is worth.
_MOST_ROWS = 200_000


def inspect(op: Op, context: CheckContext) -> None:
    """Keep the first two of each ranking, since its rows are gone once the value is known."""
    is_sorted = op.name in ("sort_values", "value_counts")
    rows = op.value if is_sorted else op.source
    if op.is_sql or not isinstance(rows, pd.Series | pd.DataFrame) or len(rows) < 2:
        return
    by = []
    if isinstance(rows, pd.DataFrame):
        by = listed(op.argument(0, "by") if is_sorted else op.argument(1, "columns"))[:1]
        if not by or by[0] not in rows.columns:
            return
    scores: Any = rows[by[0]] if by else rows
    if (
        scores.ndim != 1
        or scores.dtype.kind not in "iuf"
        or (len(rows) > _MOST_ROWS and not is_sorted)
    ):
        return
    if is_sorted:
        ends = [[0, 1], [-1, -2]]
    else:
        ranked = scores.reset_index(drop=True)
        takes = ranked.nlargest if op.name in ("idxmax", "nlargest") else ranked.nsmallest
        ends = [takes(2).index.tolist()]
    op.notes["leaders"] = [(rows.iloc[end].copy(), scores.iloc[end].tolist()) for end in ends]
    op.notes["measure"] = str(scores.name or "")


def leaders(derivation: Derivation) -> list[dict[str, Any]]:
    """Give nothing unless the value is the very label that stands first in the last ranking."""
    value = derivation.value
    ranking = max(
        (op for op in derivation.ops if "leaders" in op.notes),
        key=lambda op: op.order,
        default=None,
    )
    if ranking is None or not pd.api.types.is_scalar(value) or isinstance(value, float | bool):
        return []
    for rows, scores in ranking.notes["leaders"]:
        if (
            len(scores) < 2
            or not all(is_number(s) and abs(s) < 1e300 for s in scores)
            or str(value) == str(scores[0])
        ):
            continue
        for labels in _namings(rows, ranking, derivation):
            if str(labels[0]) == str(value):
                pairs = zip(labels, scores, strict=True)
                measure = ranking.notes["measure"]
                return [
                    {"label": str(one), "score": score, "measure": measure} for one, score in pairs
                ]
    return []


def _namings(rows: Any, ranking: Op, derivation: Derivation) -> list[list[Any]]:
    """The rows may be named by their index, by a column, or by a column of the table."""
    found = [rows.index.tolist()]
    if isinstance(rows, pd.Series) and ranking.subject and ranking.subject.raw:
        table: Any = derivation.tables.get(ranking.table or "")
        is_own = table is not None and rows.name in table and rows.index.isin(table.index).all()
        if table is not None and is_own and table.loc[rows.index, rows.name].equals(rows):
            rows = table.loc[rows.index]
    return found + (
        [rows[name].tolist() for name in rows.columns.unique()[:200]] if rows.ndim == 2 else []
    )
