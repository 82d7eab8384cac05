"""This module finds the figure with which an answer won a ranking, and the runner-up."""

import collections
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from .evidence.outcome import is_number
from .evidence.ties import is_named, scores_behind
from .record.context import CheckContext
from .record.derivation import Derivation
from .record.graph import FRAMES, Op, listed

_SORTS = frozenset({"sort_values", "value_counts"})
_HIGHEST = frozenset({"idxmax", "argmax", "max", "nlargest", "mode", "most_common"})
OPERATIONS = _SORTS | _HIGHEST | {"idxmin", "argmin", "min", "nsmallest", "sorted"}
DEPTH = 20
"""This many rows are kept of each end, since the winner's name may head several."""
# Ranking more rows than this again would cost more than a line beside the answer is worth.
_MOST_ROWS = 200_000


def inspect(op: Op, context: CheckContext) -> None:
    """Keep the ends of each ranking, since its rows are gone once the value is known."""
    if op.notes.get("sampled") or (op.is_sql and op.name in _SORTS):
        return  # A sample may lack the winner, and a query's ORDER BY keeps its own.
    rows, scores = _ranked(op)
    if not _are_scores(scores):
        return
    if op.name in _SORTS:
        first = list(range(min(DEPTH, len(scores))))
        ends = [first, [~place for place in first]]
    elif len(scores) <= _MOST_ROWS:
        plain = scores.reset_index(drop=True)
        takes = [plain.nlargest] if op.name in _HIGHEST else [plain.nsmallest]
        takes += [plain.nlargest] * (op.name == "sorted")
        ends = [take(DEPTH).index.tolist() for take in takes]
    else:
        return
    for end in ends:
        keep(op, rows.iloc[end].copy(), scores.iloc[end])


def keep(op: Op, rows: Any, scores: Any) -> None:
    """Note the first rows from one end of a ranking."""
    if _are_scores(scores):
        op.notes.setdefault("leaders", []).append((rows, scores.tolist()))
        op.notes["measure"] = str(scores.name or "")
        op.notes["breaks_ties"] = len(_keys(op)) > 1


def _keys(op: Op) -> list[Any]:
    return listed(op.argument(0, "by") if op.name in _SORTS else op.argument(1, "columns"))


def _are_scores(scores: Any) -> bool:
    return isinstance(scores, pd.Series) and scores.dtype.kind in "iuf" and len(scores) > 1


def _ranked(op: Op) -> tuple[Any, Any]:
    """Give the rows that an operation ranks, and their scores."""
    rows = op.value if op.name in _SORTS else op.source
    if op.name == "mode":
        is_small = isinstance(rows, pd.Series) and len(rows) <= _MOST_ROWS
        rows = rows.value_counts() if is_small else None
    elif isinstance(rows, collections.Counter) and op.name == "most_common":
        rows = pd.Series(dict(rows.most_common(DEPTH)))
    elif "key" in op.kwargs:
        rows = scores_behind(op)
    elif isinstance(rows, pd.DataFrame):
        by = _keys(op) or list(rows.columns) * (rows.shape[1] == 1)
        return rows, rows.get(by[0]) if by else None
    elif op.name not in _SORTS and op.subject and op.subject.selects and not op.is_sql:
        # The winner of one column is named by another column of its frame.
        owner = op.subject.subject
        frame = owner.reference() if owner and owner.reference else None
        is_column = isinstance(frame, pd.DataFrame) and isinstance(rows, pd.Series)
        if frame is not None and is_column and frame.index.equals(rows.index):
            return frame, rows
    return rows, rows


def leaders(derivation: Derivation) -> list[dict[str, Any]]:
    """Give nothing unless the value is the winner of the last ranking, alone or with its score."""
    cells = _cells(derivation.value)
    rankings = [op for op in derivation.ops if "leaders" in op.notes and _picks(op, derivation)]
    if not (cells and rankings) or _loses_rows(ranking := rankings[-1], derivation):
        return []
    for rows, scores in ranking.notes["leaders"]:
        best = scores[0]
        named = [_text(cell) for cell in cells if not _is_score(cell, best)]
        for labels in _namings(rows) if named else ():
            pairs = [(", ".join(map(_text, listed(one))), s) for one, s in zip(labels, scores)]  # noqa: B905
            winner = (", ".join(named), best)
            second = next((pair for pair in pairs if pair[0] != winner[0]), None)
            if (
                winner[0]
                and winner in pairs
                and second
                and not (second[1] == best and ranking.notes["breaks_ties"])
                and all(abs(s) < 1e300 for s in (best, second[1]))
            ):
                measure = ranking.notes["measure"]
                return [{"label": n, "score": s, "measure": measure} for n, s in (winner, second)]
    return []


def _picks(op: Op, derivation: Derivation) -> bool:
    """A plain maximum is a number, and names a winner only where rows are compared with it."""
    is_plain = op.name in ("max", "min") and "key" not in op.kwargs
    return not is_plain or any(taker.name == "eq" for taker in derivation.takers.get(op, ()))


def _loses_rows(ranking: Op, derivation: Derivation) -> bool:
    """The runner-up may be among rows that were dropped once they were in order."""
    losses = sum(
        op.name in ("drop", "dropna", "sort_index", "&", "|")
        or bool(op.step and op.step.kind in ("filter", "join"))
        for op in derivation.after(ranking)
    )
    # It takes one filter to find the rows that have a plain maximum.
    return losses > (1 if ranking.name in ("max", "min") else 0)


def _cells(value: Any, depth: int = 2) -> list[Any]:
    """Give the cells of a value that is no more than one short row."""
    if pd.api.types.is_scalar(value):
        return [value]
    if not (depth and isinstance(value, (*FRAMES, dict, list, tuple)) and 0 < len(value) < 4):
        return []
    if isinstance(value, FRAMES):
        is_row = len(value) == 1 and value.size < 4
        label = listed(value.index[0]) * (is_row and is_named(value.index))
        return [*label, *value.to_numpy(object).flat] if is_row or value.ndim == 1 else []
    parts = [_cells(v, depth - 1) for v in (value.values() if isinstance(value, dict) else value)]
    return [cell for part in parts for cell in part] if all(parts) else []


def _is_score(cell: Any, score: float) -> bool:
    """A float is the score if it is a rounding of it."""
    slack = 0.005 * isinstance(cell, float)
    return bool(is_number(cell) and math.isclose(cell, score, abs_tol=slack))


def _text(label: Any) -> str:
    return "" if pd.isna(label) is True else str(label).removesuffix(" 00:00:00")


def _namings(rows: Any) -> Iterator[list[Any]]:
    """The rows may be named by a column, or by their index."""
    if rows.ndim == 2:
        yield from (rows.iloc[:, place].tolist() for place in range(min(rows.shape[1], 200)))
    yield rows.index.tolist()
