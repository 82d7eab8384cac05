"""This check finds a date bound at midnight that leaves out the rest of its day."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import is_text, named, sample
from ..evidence.comparisons import BOUNDS, Comparison, comparisons
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import Op

OPERATIONS = BOUNDS | {"eq", "loc", "[]"}
_DAY = datetime.timedelta(days=1)
_ASKS_FOR_BEFORE = r"\bbefore\b|prior to|earlier than|之前|以前|midnight"


def _midnight(value: Any) -> pd.Timestamp | None:
    written = isinstance(value, str) and re.fullmatch(
        r"\d{4}[-/]\d\d?[-/]\d\d?( 00:00(:00)?)?", value
    )
    if not (written or isinstance(value, datetime.date | np.datetime64)):
        return None
    moment = pd.Timestamp(value)
    return moment if moment == moment.normalize() else None


def _rows_cut(test: Comparison, day: pd.Timestamp) -> int:
    series, bound = test.series, test.values[0]
    if series.dtype.kind == "M":
        values = series.array
        if test.operator != "lt" and pd.DatetimeIndex(sample(values)).dropna().is_normalized:
            return 0
        day = day.tz_localize(values.tz) if day.tz is None else day
        start, end = (one.as_unit(values.unit).asm8.view("i8") for one in (day, day + _DAY))
        later = values.asi8 >= start + (test.operator != "lt")
        return int(np.count_nonzero(later & (values.asi8 < end)))
    if is_text(series) and isinstance(bound, str):
        same_day = series[series.str.startswith(bound, na=False)]
        return len(same_day) if test.operator == "lt" else int((same_day != bound).sum())
    return 0


def _slice_end(op: Op) -> list[Comparison]:
    """A slice that ends with text takes in the whole day; one that ends with a moment does not."""
    key, index = op.argument(0), getattr(op.source, "index", None)
    end = getattr(key[0] if isinstance(key, tuple) and key else key, "stop", None)
    if not (op.subject and isinstance(end, datetime.date) and isinstance(index, pd.DatetimeIndex)):
        return []
    return [Comparison(pd.Series(index), "le", [end], op.subject, None, named(op.subject))]


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    for test in _slice_end(op) if op.name in ("loc", "[]") else comparisons(op, context):
        day = _midnight(test.values[0]) if test.operator in ("le", "lt", "eq") else None
        if day is None or (test.operator == "lt" and not day.is_month_end):
            continue
        if count := _rows_cut(test, day):
            return _suspicion(op, test.operator, test.name, day, count)
    return None


def _suspicion(op: Op, operator: str, name: str, day: pd.Timestamp, count: int) -> Suspicion:
    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        if (
            operator != "eq"
            and derivation.asks(_ASKS_FOR_BEFORE)
            and not derivation.asks(r"on or before")
        ):
            return None
        # Up to the first of a month usually means the month before.
        if operator == "le" and day.day == 1 and not derivation.asks(r"(?<!\d)(0?1(st)?\b|1日)"):
            return None
        case, cells = "equal" if operator == "eq" else "", {"found": str(day.date())}
        return warn("last_day_cut", op.line, case=case, rows=count, column=name, cells=cells)

    return suspicion
