"""This module finds a last week, month, quarter or year that the dates cover only in part."""

from typing import Any

import numpy as np
import pandas as pd

from ...charts.periods import share_covered
from . import Fault

_FREQUENCIES = {"week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_WHOLE = 0.8


def incomplete_period(column: "pd.Series[Any]", unit: str) -> Fault | None:
    times = _as_times(column)
    if times is None or len(days := times.dropna().normalize().unique().sort_values()) < 6:
        return None
    period = days[-1].to_period(_FREQUENCIES[unit])
    start, end = period.start_time, period.end_time.normalize()
    if days[0] >= start or (share := share_covered(days, start, end)) > _WHOLE:
        return None
    is_last = np.asarray(times >= start)
    before = ((times >= (period - 1).start_time) & ~is_last).sum()
    if is_last.sum() >= before and share > 0.5:
        return None
    cells = {"found": str(days[-1].date())}
    return Fault("incomplete_period", ~is_last, {"unit": unit}, cells, 0.05)


def _as_times(column: "pd.Series[Any]") -> pd.DatetimeIndex | None:
    if isinstance(column.dtype, pd.StringDtype):
        if not column.iloc[:20].str.match(r"\d{4}-\d\d-\d\d").any():
            return None
        column = pd.to_datetime(column.str[:10], format="%Y-%m-%d", errors="coerce")
    return pd.DatetimeIndex(column).tz_localize(None) if column.dtype.kind == "M" else None
