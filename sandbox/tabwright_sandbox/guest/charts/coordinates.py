"""This module turns positions on an axis back into categories, dates or numbers."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.ticker import FixedLocator

from .calls import notes

Numbers = np.ndarray[Any, np.dtype[np.float64]]


def meaning(axis: Any, positions: Numbers, *, is_value: bool = False) -> "pd.Index[Any]":
    """`is_value` marks the axis that is measured along, where only dates are not numbers."""
    if not is_value:
        for places, labels in (_pandas_index(axis), _categories(axis)):
            if (nearest := _nearest(places, positions)) is not None:
                return labels.take(nearest)
    if (freq := getattr(axis, "freq", None)) is not None and not is_value:
        ordinals = np.rint(positions).astype(np.int64)
        if getattr(freq, "name", freq) == "B":
            return pd.DatetimeIndex(np.busday_offset(np.datetime64("1970-01-01"), ordinals))
        return pd.PeriodIndex.from_ordinals(ordinals.tolist(), freq=freq)
    if is_date_axis(axis):
        days_since_1970 = positions - dates.date2num(np.datetime64("1970-01-01"))  # type: ignore[no-untyped-call]
        times = pd.DatetimeIndex(np.rint(days_since_1970 * 86_400_000).astype("datetime64[ms]"))
        zone = axis.get_units()
        return times.tz_localize("UTC").tz_convert(zone) if zone else times
    is_whole = np.all(np.abs(positions) < 2**53) and np.all(positions == np.rint(positions))
    return pd.Index(positions.astype(np.int64) if is_whole else positions)


def is_date_axis(axis: Any) -> bool:
    kinds = (dates.DateConverter, dates.ConciseDateConverter, dates._SwitchableDateConverter)
    return isinstance(axis.get_converter(), kinds)


def _pandas_index(axis: Any) -> "tuple[Numbers, pd.Index[Any]]":
    for index, bars in reversed(notes(axis.axes).indexes):
        if isinstance(index, pd.MultiIndex):
            index = pd.Index([", ".join(map(str, parts)) for parts in index])
        if bars is not None:
            return np.asarray(bars, float), index
        if index.inferred_type in ("string", "categorical", "mixed", "boolean", "interval"):
            return np.arange(len(index), dtype=float), index
        if isinstance(index, pd.DatetimeIndex) and getattr(axis, "freq", None) is not None:
            return np.asarray(axis.convert_units(index), float), index
    return np.empty(0), pd.Index([])


def _categories(axis: Any) -> "tuple[Numbers, pd.Index[Any]]":
    known = getattr(axis.get_units(), "_mapping", {})
    labels = {float(place): label for label, place in known.items()}
    if isinstance(axis.get_major_locator(), FixedLocator) and not is_date_axis(axis):
        places = axis.get_majorticklocs()
        texts = list(map(str, axis.get_major_formatter().format_ticks(places)))
        if not all(map(_is_just_the_number, texts, places)):
            labels = dict(zip(map(float, places), texts, strict=True)) | labels
    return np.array(list(labels), float), pd.Index(list(labels.values()))


def _is_just_the_number(text: str, place: float) -> bool:
    try:
        return not text or float(text.replace("−", "-").replace(",", "")) == place
    except ValueError:
        return False


def _nearest(places: Numbers, positions: Numbers) -> Any:
    """Grouped bars and jittered points stand beside their category, but less than half way."""
    if not len(places) or not len(positions):
        return None
    order = np.argsort(places, kind="stable")
    midpoints = (places[order][1:] + places[order][:-1]) / 2
    nearest = order[np.searchsorted(midpoints, positions)]
    return nearest if np.all(np.abs(places[nearest] - positions) <= 0.5) else None
