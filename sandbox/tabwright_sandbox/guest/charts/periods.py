"""This module finds a last month, quarter, week or year that the data covers only in part."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_UNITS = {"week": (7, 7), "month": (28, 31), "quarter": (89, 92), "year": (365, 366)}
_FREQUENCIES = {"month": "M", "quarter": "Q", "year": "Y"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True, slots=True)
class PartialPeriod:
    unit: str
    last_day: pd.Timestamp
    share: float


def partial_period(labels: "pd.Index[Any]", variables: Mapping[str, Any]) -> PartialPeriod | None:
    """Judged by the date columns of the code's frames, since a fall alone proves nothing."""
    found = None
    for days in _date_columns(variables):
        for unit, start, end in _last_periods(labels, days):
            if not days[0] < start <= days[-1] <= end:
                continue
            if (share := share_covered(days, start, end)) < 0.9:
                found = PartialPeriod(unit, days[-1], share)
            elif _usual_gap(days) < (end - start) / 2:
                return None  # Another column fills the period, and may be the one that is drawn.
    return found


def share_covered(days: pd.DatetimeIndex, start: pd.Timestamp, end: pd.Timestamp) -> float:
    """Give how much of a period the sorted days reach. A gap of the usual length takes nothing."""
    if end - days[-1] <= _usual_gap(days):
        return 1.0
    return float((days[-1] - start + _DAY) / (end - start + _DAY))


def _usual_gap(days: pd.DatetimeIndex) -> pd.Timedelta:
    """Weekends, or dates that name whole months, leave such gaps all along."""
    return pd.Timedelta((days[1:] - days[:-1])[-60:].max())


def as_times(labels: "pd.Index[Any]") -> pd.DatetimeIndex | None:
    if isinstance(labels, pd.PeriodIndex):
        return labels.to_timestamp()
    if isinstance(labels, pd.DatetimeIndex):
        return labels.tz_localize(None)
    times = []
    for label in map(str, labels):
        pattern = (
            r"((?:19|20)\d\d)(?:[-/年 ]?(?:Q([1-4])|(\d\d?)(?:[-/月](\d\d?)?日?)?)?)?(?:[ /].*)?"
        )
        if not (parts := re.fullmatch(pattern, label)):
            return None
        year, quarter, month, day = (int(part or 0) for part in parts.groups())
        try:
            times.append(pd.Timestamp(year, 3 * quarter - 2 if quarter else month or 1, day or 1))
        except ValueError:
            return None
    return pd.DatetimeIndex(times)


def as_months(labels: "pd.Index[Any]") -> list[int] | None:
    months = []
    for label in map(str, labels):
        if label[:3].lower() in _MONTHS:
            months.append(_MONTHS.index(label[:3].lower()) + 1)
        elif re.fullmatch(r"(0?[1-9]|1[0-2])月", label):
            months.append(int(label[:-1]))
        else:
            return None
    return months


def _last_periods(
    labels: "pd.Index[Any]", days: pd.DatetimeIndex
) -> Iterator[tuple[str, pd.Timestamp, pd.Timestamp]]:
    times = as_times(labels[-6:])
    if times is None:
        # Bare months are periods only when they are the very months of the data.
        months = days.to_period("M").unique()
        if (as_months(labels) or list(labels)) != list(months.month):
            return
        times = months.to_timestamp()
    step = np.diff(times.to_numpy()).min() / _DAY
    last = times[-1].normalize()
    for unit, (shortest, longest) in _UNITS.items():
        if not shortest <= step <= longest:
            continue
        if unit != "week":
            period = last.to_period(_FREQUENCIES[unit])
            yield unit, period.start_time, period.end_time.normalize()
        elif last.day_name() == "Sunday" and last >= days[-1]:  # How pandas labels its weeks.
            yield unit, last - 6 * _DAY, last
        else:
            yield unit, last, last + 6 * _DAY


def _date_columns(variables: Mapping[str, Any]) -> Iterator[pd.DatetimeIndex]:
    frames = {id(one): one for one in variables.values() if isinstance(one, pd.DataFrame)}
    for frame in frames.values():
        dated: list[Any] = [
            frame.iloc[:, n] for n, kind in enumerate(frame.dtypes) if kind.kind == "M"
        ]
        if frame.index.dtype.kind == "M":
            dated.append(frame.index)
        for column in dated:
            times = pd.DatetimeIndex(column).dropna().tz_localize(None)
            if len(days := times.normalize().unique().sort_values()) > 2:
                yield days
