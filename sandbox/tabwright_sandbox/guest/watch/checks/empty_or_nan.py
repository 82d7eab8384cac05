"""This check finds a result that is empty or not a number, or that was computed over no rows."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import ASKS_WHETHER, STATISTICS, sample
from ..evidence.labels import label
from ..record.derivation import Derivation
from ..record.graph import ARRAYS, CONTAINERS, FRAMES, Op

_CAUSES = frozenset(
    {"absent_value", "swallowed_error", "last_day_cut", "join_drops_rows", "not_in_null"}
)
_MAY_BE_NONE = ASKS_WHETHER + r"|outlier|duplicat|missing|invalid|negative|异常|重复|缺失"


def _flaw(value: Any, depth: int = 2) -> str:
    """Name what is wrong with a value, or with one of its parts."""
    is_sized = isinstance(value, (*ARRAYS, *CONTAINERS)) and getattr(value, "shape", None) != ()
    if is_sized and not len(value):
        return "is_empty" if depth == 2 else ""
    if isinstance(value, FRAMES):
        part = sample(value)
        numbers = part.select_dtypes("number") if part.ndim == 2 else part
        return "is_all_missing" if numbers.size and numbers.isna().all(axis=None) else ""
    if isinstance(value, float | np.floating) and not math.isfinite(value):
        return "is_nan" if math.isnan(value) else "is_infinite"
    if value is pd.NaT or value is pd.NA or (isinstance(value, str) and value in ("", "nan")):
        return "is_missing" if depth == 2 else ""
    if depth and isinstance(value, CONTAINERS) and len(value) <= 20:
        items = value.values() if isinstance(value, dict) else value
        return next(filter(None, (_flaw(item, depth - 1) for item in items)), "")
    return ""


def _is_the_question(op: Op, derivation: Derivation) -> bool:
    """Tell whether "none" is a fair answer, because the filter says just what was asked."""
    text = label(op)
    if re.search(r"(\w+) == .*&.*\b\1 == ", text) or re.search(r"\d{4}-\d\d", text):
        return False
    asked = derivation.question.replace(",", "")
    numbers = [number for number in re.findall(r"\b\d+\b", text) if len(number) > 2]
    return not derivation.question or all(number in asked for number in numbers)


def _as_in_pandas(value: Any) -> Any:
    """SQL gives one number as a table of one cell, and None for a statistic of no rows."""
    if isinstance(value, pd.DataFrame) and value.shape == (1, 1):
        value = value.iat[0, 0]
    while isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    return pd.NA if value is None else value


def review(derivation: Derivation) -> AnswerWarning | None:
    if not derivation.has_value or derivation.found & _CAUSES:
        return None
    value = derivation.value
    if any(op.is_sql for op in derivation.ops):
        value = _as_in_pandas(value)
    flaw = _flaw(value)
    emptied = next(
        (o for o in derivation.ops if o.step and o.step.rows_in > o.step.rows_out == 0), None
    )
    may_be_none = derivation.asks(_MAY_BE_NONE)
    if flaw in ("is_empty", "is_missing") and may_be_none:
        return None
    if not flaw:
        zero = isinstance(value, int | float | np.number) and value == 0
        if emptied is None or may_be_none or not zero or value is False:
            return None
        if not derivation.followed_by(emptied, STATISTICS) and _is_the_question(
            emptied, derivation
        ):
            return None
        flaw = "is_zero"
    facts = {"flaw": flaw, "part": flaw != "is_empty" and isinstance(value, CONTAINERS)}
    if emptied and emptied.step:
        return warn("empty_or_nan", emptied.line, case="filter", rows=emptied.step.rows_in, **facts)
    return warn("empty_or_nan", derivation.roots[0].line if derivation.roots else None, **facts)
