"""A result that is empty or not a number, or that was computed over no rows."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from ..graph import ARRAYS, CONTAINERS, FRAMES, Op
from ..labels import label
from ..story import Finding, Story
from .values import ASKS_WHETHER, STATISTICS, rows, sample

_CAUSES = frozenset({"absent_value", "swallowed_error", "last_day_cut", "join_drops_rows"})
_MAY_BE_NONE = ASKS_WHETHER + r"|outlier|duplicat|missing|invalid|negative|异常|重复|缺失"


def _flaw(value: Any, depth: int = 2) -> str:
    if (
        isinstance(value, (*ARRAYS, *CONTAINERS))
        and getattr(value, "shape", None) != ()
        and not len(value)
    ):
        return "is empty" if depth == 2 else ""
    if isinstance(value, FRAMES):
        part = sample(value)
        numbers = part.select_dtypes("number") if part.ndim == 2 else part
        return "holds only missing values" if numbers.size and numbers.isna().all(axis=None) else ""
    if isinstance(value, float | np.floating) and not math.isfinite(value):
        return "is not a number (NaN)" if math.isnan(value) else "is infinite"
    if value is pd.NaT or value is pd.NA or (isinstance(value, str) and value in ("", "nan")):
        return "is missing" if depth == 2 else ""
    if depth and isinstance(value, CONTAINERS) and len(value) <= 20:
        items = value.values() if isinstance(value, dict) else value
        flaw = next(filter(None, (_flaw(item, depth - 1) for item in items)), "")
        return flaw and f"has a part that {flaw.removeprefix('has a part that ')}"
    return ""


def _is_the_question(op: Op, story: Story) -> bool:
    """Whether "none" is a fair answer, because the filter says just what was asked."""
    text = label(op)
    if re.search(r"(\w+) == .*&.*\b\1 == ", text) or re.search(r"\d{4}-\d\d", text):
        return False
    asked = story.question.replace(",", "")
    numbers = [number for number in re.findall(r"\b\d+\b", text) if len(number) > 2]
    return not story.question or all(number in asked for number in numbers)


def review(story: Story) -> Finding | None:
    if not story.has_value or story.found & _CAUSES:
        return None
    flaw = _flaw(story.value)
    emptied = next((o for o in story.ops if o.step and o.step.rows_in > o.step.rows_out == 0), None)
    may_be_none = story.asks(_MAY_BE_NONE)
    if flaw in ("is empty", "is missing") and may_be_none:
        return None
    if not flaw:
        zero = isinstance(story.value, int | float | np.number) and story.value == 0
        if emptied is None or may_be_none or not zero or story.value is False:
            return None
        if not story.followed_by(emptied, STATISTICS) and _is_the_question(emptied, story):
            return None
        flaw = "is zero"
    if emptied and emptied.step:
        text = f"keeps none of {rows(emptied.step.rows_in)}, so the result {flaw}"
        return Finding("empty_or_nan", emptied.line, text)
    line = story.roots[0].line if story.roots else None
    return Finding("empty_or_nan", line, f"gives a result that {flaw}")
