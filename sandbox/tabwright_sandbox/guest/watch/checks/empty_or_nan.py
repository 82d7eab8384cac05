"""This check finds a result that is empty or not a number, or that was computed over no rows."""

import math
import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import ASKS_WHETHER, GAP_TESTS, STATISTICS, sample
from ..evidence.labels import label
from ..record.derivation import Derivation
from ..record.graph import ARRAYS, CONTAINERS, FRAMES, Op, strings_in

_CAUSES = frozenset(
    {
        *("absent_value", "swallowed_error", "last_day_cut", "join_drops_rows", "not_in_null"),
        *("list_as_text", "unit_not_converted"),
    }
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


def _hidden_nan(derivation: Derivation) -> AnswerWarning | None:
    """Find a statistic that is NaN, and is then written into text or decides a test."""
    if any(op.name in GAP_TESTS and op.rows is None for op in derivation.ops):
        return None
    texts = strings_in(derivation.value)
    is_written = any(re.search(r"\bnan\b", text[:10_000]) for text in texts)
    # In a loop, one group or column of many may fairly have none.
    passes = Counter(op.site for op in derivation.ops)
    for op in derivation.ops:
        values = op.value if isinstance(op.value, tuple) else (op.value,)
        is_nan = any(isinstance(one, float | np.floating) and math.isnan(one) for one in values)
        is_computed = op.table and op.site and op.site.kind == "call" and passes[op.site] == 1
        if not (is_nan and is_computed) or op.name in ("get", "item", "float"):
            continue
        tests = (t for t in derivation.after(op) if t.name in ("lt", "le", "gt", "ge"))
        if is_written or any(isinstance(test.value, bool | np.bool_) for test in tests):
            return warn("empty_or_nan", op.line, case="text" if is_written else "test")
    return None


def review(derivation: Derivation) -> AnswerWarning | None:
    if not derivation.has_value or derivation.found & _CAUSES:
        return None
    value = derivation.value
    if any(op.is_sql for op in derivation.ops):
        value = _as_in_pandas(value)
    flaw = _flaw(value)
    if value is None and "not_from_data" not in derivation.found:
        flaw = "is_none"
    if not flaw and (hidden := _hidden_nan(derivation)):
        return hidden
    emptied = next(
        (o for o in derivation.ops if o.step and o.step.rows_in > o.step.rows_out == 0), None
    )
    may_be_none = derivation.asks(_MAY_BE_NONE)
    if flaw in ("is_empty", "is_missing", "is_none") and may_be_none:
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
