"""This check finds one winner, or a top few, taken where others are level with it."""

import collections
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence import ties
from ..evidence.columns import EXAMINED_WHOLE, column_of, quoted
from ..record.context import CheckContext
from ..record.derivation import EVERY, Derivation, Suspicion
from ..record.difference import briefly
from ..record.graph import FRAMES, Op, listed

_EXTREMES = frozenset({"idxmax", "idxmin", "argmax", "argmin", "max", "min"})
_ORDERINGS = frozenset(
    {"sort_values", "value_counts", "mode", "sorted", "most_common", "multimode"}
)
_CUTS = frozenset({"head", "tail", "iloc", "iat", "[]", "loc", "next", "first_valid_index"})
_KEEP_ORDER = frozenset(
    {"index", "values", "reset_index", "tolist", "to_list", "list", "keys", "to_frame", "iter"}
    | {"round", "rename", "items", "copy", "to_numpy", "astype", "to_dict"}
)
OPERATIONS = (
    _EXTREMES | _ORDERINGS | _CUTS | _KEEP_ORDER | {"nlargest", "nsmallest", "describe", "count"}
)
_DEPTH = 60
_SPEAKS_OF_TIES = r"\b(ties?|tied|tiebreak\w*)\b|并列"


class Ranking(NamedTuple):
    """These are the sort keys at the two ends of ordered rows."""

    first: list[Any]
    last: list[Any]
    keys: frozenset[Any] = frozenset()
    """These are the columns that were sorted by; taking only these is the same whoever wins."""
    labelled: bool = True
    origin: Op | None = None
    """This operation put the rows in order."""
    from_end: bool = False
    """`first` counts from the end of the origin's value."""

    def turned(self) -> "Ranking":
        return self._replace(first=self.last, last=self.first, from_end=not self.from_end)


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    if op.name in ("items", "keys", "count") and op.reference is None:
        _note_scores(op)
    if op.name in _EXTREMES:
        return _extreme(op)
    if op.name in ("nlargest", "nsmallest"):
        return _largest(op)
    if op.name == "describe":
        return _top_of_summary(op)
    if op.name in _ORDERINGS:
        suspicion = _ordering(op)
        _note_origin(op)
        return suspicion
    ranking = op.subject.notes.get("ranking") if op.subject else None
    if op.step and op.step.kind == "filter":
        _level_with_extreme(op)
        _note_origin(op)
        return None
    if ranking is None or op.name == "count":
        return None
    if isinstance(key := op.argument(0), slice) and key == slice(None, None, -1):
        op.notes["ranking"] = ranking.turned()
        return None
    if op.name in _KEEP_ORDER or (op.selects is not None and op.name == "[]"):
        labelled = ranking.labelled or op.name in ("index", "keys", "reset_index", "items")
        if not (op.selects and set(op.selects) <= ranking.keys):
            op.notes["ranking"] = ranking._replace(labelled=labelled)
        return None
    return _cut(op, ranking)


def _note_origin(op: Op) -> None:
    if ranking := op.notes.get("ranking"):
        op.notes["ranking"] = ranking._replace(origin=op)
        if not op.is_sql and (_has_tie(ranking.first) or _has_tie(ranking.last)):
            op.notes["labels"] = ties.labels_at_ends(op.value, _DEPTH, op.name.endswith("mode"))


def _has_tie(keys: list[Any]) -> bool:
    return any(str(one) == str(other) for one, other in itertools.pairwise(keys))


def _tie(
    derivation: Derivation,
    op: Op,
    origin: Op | None,
    choices: Iterable[ties.Choice],
    cells: dict[str, Any],
    is_complete: bool = True,
    **facts: Any,
) -> AnswerWarning | None:
    """Warn unless the answer is the same whichever of the tied items is taken."""
    others = ties.other_answers(derivation.rerun, origin, choices) if origin else None
    if others == [] and is_complete:
        return None
    shown = [other for other in others or () if other]
    is_single = pd.api.types.is_scalar(derivation.value)
    # Several lists in a row could not be told apart.
    shown = shown if is_single else shown[:1]
    cells = cells | {"other": {"first": shown, "more": 0} if shown else None}
    if shown and not cells["found"] and is_single:
        # Rows that have only numbers are known by the answers that they give.
        names = [briefly(derivation.value), *shown]
        cells["found"] = {"first": names, "more": max(facts["n"] - len(names), 0)}
    # Only a rule in the question gives code a way to mend a tie.
    return warn("tie", op.line, cells=cells, mendable=derivation.asks(_SPEAKS_OF_TIES), **facts)


def _ends(keys: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(keys, list):
        return keys[:_DEPTH], keys[: -_DEPTH - 1 : -1]
    return keys.array[:_DEPTH].tolist(), keys.array[-_DEPTH:].tolist()[::-1]


def _ordering(op: Op) -> Suspicion | None:
    value = op.value
    if op.name in ("mode", "multimode"):
        if isinstance(value, pd.Series | list):
            op.notes["ranking"] = Ranking(*_ends([0] * len(value)))
        elif (series := column_of(op.source)) is not None:
            return _level(op, series.value_counts(), "max")
    elif op.name == "most_common" and isinstance(op.source, collections.Counter):
        counts = sorted(op.source.values(), reverse=True)
        op.notes["ranking"] = ranking = Ranking(*_ends(counts), origin=op)
        if op.args:
            op.notes["beyond"] = op.source.most_common(len(value) + _DEPTH)[len(value) :]
            return _at_cut(op, ranking, len(value))
    elif op.name == "sorted":
        if (scores := ties.scores_behind(op)) is not None:
            ordered = sorted(
                scores.tolist(), reverse=bool(scores[_label(value[0])] == scores.max())
            )
            op.notes["ranking"] = Ranking(*_ends(ordered))
    elif (
        isinstance(value, pd.Series) and op.argument(None, "sort", True) and "key" not in op.kwargs
    ):
        op.notes["ranking"] = Ranking(*_ends(value), labelled=False)
    elif isinstance(value, pd.DataFrame):
        by = listed(op.argument(0, "by"))
        if len(by) == 1 and by[0] in value.columns:
            op.notes["ranking"] = Ranking(*_ends(value[by[0]]), frozenset(by))
    return None


def _label(item: Any) -> Any:
    return item[0] if isinstance(item, tuple) else item


def _note_scores(op: Op) -> None:
    """`max` and `sorted` get only a view or a method of the numbers, so keep them now."""
    source = op.source
    if isinstance(source, list | dict | pd.Series) and len(source) <= 5_000:
        if op.name != "count":
            op.notes["scores"] = source.copy()
        elif op.site and op.site.kind == "attribute":
            op.notes["scores"] = pd.Series(source).value_counts()


def _extreme(op: Op) -> Suspicion | None:
    if op.name in ("max", "min"):
        scores = ties.scores_behind(op)
    elif isinstance(op.source, pd.api.typing.SeriesGroupBy):
        return _within_groups(op)
    elif isinstance(op.source, pd.DataFrame) and op.source.shape[1] == 1:
        scores = op.source.iloc[:, 0]
    else:
        scores = column_of(op.source)
    if scores is None or scores.dtype.kind not in "iufMm" or len(scores) < 2:
        return None
    return _level(op, scores, op.name[-3:])


def _level(op: Op, scores: Any, end: str) -> Suspicion | None:
    if op.name.startswith("idx") and op.rows is None and isinstance(scores.index, pd.RangeIndex):
        best = scores.at[op.value]
    else:
        best = getattr(scores, end)()
    level = scores.array == best
    count = int(
        np.count_nonzero(np.asarray(level.fillna(False) if hasattr(level, "fillna") else level))
    )
    if count < 2:
        return None
    places = np.flatnonzero((scores == best).to_numpy(bool, na_value=False))
    labels = scores.index[places[:_DEPTH]].tolist()
    picks = places[:_DEPTH].tolist() if op.name.startswith("arg") else labels
    choices = [ties.taking(pick, as_pair=op.name in ("max", "min")) for pick in picks]
    cells = {"found": quoted(labels if ties.is_named(scores.index) else []), "score": str(best)}
    column = op.column

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        if _lists_the_winners(derivation, op):
            return None
        # The winning number is the same whichever row supplies it.
        if not derivation.reaches_result(op, lambda o: o.selects == (column,) or _looks_up(o, op)):
            return None
        return _tie(derivation, op, op, choices, cells, count <= _DEPTH, n=count)

    return suspicion


def _within_groups(op: Op) -> Suspicion | None:
    groups = op.source
    if len(groups.obj) > EXAMINED_WHOLE:
        return None
    level = (groups.obj == groups.transform(op.name[-3:])).to_numpy(bool, na_value=False)
    extra = int(level.sum()) - len(op.value)
    if extra <= 0:
        return None
    numbers = groups.ngroup()[level]
    tied = op.value.index[numbers[numbers.duplicated()].unique().astype(int)].tolist()
    most = int(numbers.value_counts().max())
    choices = [ties.taking_in_groups(numbers, nth) for nth in range(1, min(most, _DEPTH))]
    cells = {"found": quoted(tied)}
    return lambda derivation: _tie(
        derivation, op, op, choices, cells, most <= _DEPTH, case="groups", n=extra
    )


def _top_of_summary(op: Op) -> Suspicion | None:
    if not (isinstance(op.value, pd.Series) and "top" in op.value.index):
        return None
    suspicion = _level(op, op.source.value_counts(), "max")

    def if_taken(derivation: Derivation) -> AnswerWarning | None:
        taken = any(taker.argument(0) == "top" for taker in derivation.takers.get(op, ()))
        return suspicion(derivation) if suspicion and taken else None

    return if_taken


def _lists_the_winners(derivation: Derivation, op: Op) -> bool:
    """Tell whether the code also compares the same numbers with their best, which shows any tie."""
    return any(one.name == "eq" and one.subject is op.subject for one in derivation.ops)


def _looks_up(later: Op, winner: Op) -> bool:
    return later.name in ("[]", "loc", "iloc") and later.subject is winner.subject


def _level_with_extreme(op: Op) -> None:
    """`x[x == x.max()]` keeps a tie, until something takes its first row."""
    mask = next((one for key in op.args for one in (key, *key.args) if one.name == "eq"), None)
    if mask and op.rows and mask.args and mask.args[0].name in ("max", "min"):
        ends = _ends([mask.args[0].value] * min(op.rows, _DEPTH))
        op.notes["ranking"] = Ranking(*ends, frozenset({mask.column}), op.column != mask.column)


def _largest(op: Op) -> Suspicion | None:
    source, value = op.source, op.value
    if not isinstance(source, FRAMES) or not len(value):
        return None
    by = listed(op.argument(1, "columns")) if isinstance(source, pd.DataFrame) else []
    if len(by) > 1:
        return None
    scores, kept = (source[by[0]], value[by[0]]) if by else (source, value)
    edge = kept.iloc[-1]
    beyond = int((scores == edge).sum()) - int((kept == edge).sum())
    keys = kept.tolist()[:_DEPTH] + [edge] * min(beyond, _DEPTH)
    ranking = op.notes["ranking"] = Ranking(keys, [], frozenset(by), bool(by), op)
    if beyond > 0:
        level = source[(scores == edge).to_numpy(bool, na_value=False)]
        left = level.iloc[:beyond] if op.argument(None, "keep") == "last" else level.iloc[-beyond:]
        op.notes["beyond"] = left.iloc[:_DEPTH].copy()
        value = pd.concat([value, op.notes["beyond"]])
    if _has_tie(keys):
        op.notes["labels"] = ties.labels_at_ends(value, 2 * _DEPTH)
    return _at_cut(op, ranking, len(kept))


def _cut(op: Op, ranking: Ranking) -> Suspicion | None:
    key = op.argument(0, "n", 5) if op.name in ("head", "tail") else op.argument(0, "", 0)
    key = key[0] if isinstance(key, tuple) else key
    if op.name == "loc" and not (op.subject and op.subject.name == "reset_index"):
        return None
    if isinstance(key, slice) and key.step is None:
        taken = (
            key.stop if not key.start else key.start if key.stop is None and key.start < 0 else 0
        )
    elif op.name in ("head", "tail"):
        taken = key if op.name == "head" else -key
    else:
        taken = {0: 1, -1: -1}.get(key, 0) if isinstance(key, int) else 0
    if not taken or (op.selects and set(op.selects) <= ranking.keys):
        return None
    if taken < 0:
        return _at_cut(op, ranking.turned(), -taken)
    if isinstance(key, slice) or op.name == "head":
        op.notes["ranking"] = ranking
    return _at_cut(op, ranking, taken)


def _at_cut(op: Op, ranking: Ranking, taken: int) -> Suspicion | None:
    keys = ranking.first
    if not 0 < taken < len(keys) or pd.isna(keys[taken]) or keys[taken - 1] != keys[taken]:
        return None
    edge, is_mode = keys[taken], any("mode" in one.name for one in op.chain())
    level = sum(not pd.isna(key) and key == edge for key in keys)
    goes_on = not pd.isna(keys[-1]) and bool(keys[-1] == edge)
    facts: dict[str, Any] = {"n": level, "at_least": len(keys) >= _DEPTH and goes_on}
    has_labels = op.reference is not None or op.rows is not None

    def only_numbers(later: Op) -> bool:
        chosen = later.selects is not None and set(later.selects) <= ranking.keys
        # A later cut is judged for itself, but taking a column is no cut.
        is_cut = "ranking" in op.notes and later.name in _CUTS and later.selects is None
        numbers = ("sum", "mean", "values", "tolist", "to_list", "iloc", "min", "max", "item")
        bare = not ranking.labelled and later.subject is op and later.name in numbers
        return chosen or bare or (is_cut and taken > 1)

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        if not (ranking.labelled or has_labels) or not derivation.reaches_result(op, only_numbers):
            return None
        if (
            ranking.keys
            and EVERY not in derivation.needs[op]
            and derivation.needs[op] <= ranking.keys
        ):
            return None
        origin = ranking.origin
        places = [n for n, key in enumerate(keys) if not pd.isna(key) and key == edge]
        rows = origin.notes.get("outputs", ()) if origin else ()
        if rows and not facts["at_least"] and len({rows[n] for n in places}) == 1:
            return None
        labels = origin.notes.get("labels", ([], []))[ranking.from_end] if origin else []
        cells: dict[str, Any] = {"found": quoted(labels[n] for n in places if n < len(labels))}
        cells |= {} if is_mode else {"score": str(edge)}
        choices = ties.swaps(origin, places, taken, ranking.from_end) if origin else []
        case, is_complete = "top" if taken > 1 else "", not facts["at_least"]
        return _tie(
            derivation, op, origin, choices, cells, is_complete, case=case, taken=taken, **facts
        )

    return suspicion
