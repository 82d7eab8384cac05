"""These checks find charts that would mislead their reader. Each is silent unless it is sure."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.text import Text

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from .calls import notes
from .coordinates import Numbers, is_date_axis
from .periods import as_months, as_times, partial_period
from .series import Series
from .text import number_text

_BOX_PARTS = ("whislo", "q1", "med", "q3", "whishi")
_FLAT_SHARE = 0.1
_MOST_PERIODS = 2000
_SAYS_PARTIAL = re.compile(
    r"partial|incomplete|to.date|so far|\b(?:[ymq]td|as of|through|until|up to)\b"
    r"|不完整|不全|未完|未满|未结束|部分|截至|截止|途中",
    re.IGNORECASE,
)


def misleading(
    ax: Any, series: list[Series], variables: Mapping[str, Any]
) -> Iterator[AnswerWarning]:
    if ax.name != "rectilinear":
        return
    yield from _cut_axis([one for one in series if one.kind == "bars"])
    yield from _outlier(ax, series)
    for one in series:
        if one.kind == "line" and _is_unsorted(one):
            yield warn("unsorted_line")
        elif one.kind in ("line", "bars"):
            yield from _partial_period(one, variables)


def _cut_axis(bars: list[Series]) -> Iterator[AnswerWarning]:
    if sum(len(one.values) for one in bars) < 2 or bars[0].value_axis.get_scale() != "linear":
        return
    # Floating bars, as in a schedule or a range chart, do not start at zero to begin with.
    if not any(np.all(one.bases == 0) for one in bars):
        return
    low, high = sorted(bars[0].value_axis.get_view_interval())
    start = low if low > 0 else min(high, 0)
    if abs(start) > 0.05 * (high - low):
        yield warn("cut_axis", cells={"found": number_text(start)})


def _is_unsorted(line: Series) -> bool:
    drawn = np.isfinite(line.values)
    x, y = line.places[drawn], line.values[drawn]
    if len(x) < 3 or (x[0], y[0]) == (x[-1], y[-1]):
        return False
    if np.all(np.diff(x) > 0):
        return len(x) <= _MOST_PERIODS and _has_unsorted_labels(line)
    steps = np.diff(x)
    # A path or a loop turns back in small steps; unsorted rows leap.
    if min(steps.max(), -steps.min()) <= 0.15 * np.ptp(x):
        return False
    # A fitted straight line looks the same in any order.
    return bool(np.ptp(y) > 0 and abs(np.corrcoef(x, y)[0, 1]) < 1 - 1e-9)


def _has_unsorted_labels(line: Series) -> bool:
    """Dates and months as text are drawn in the order in which they come."""
    labels = line.labels()
    if labels.inferred_type not in ("string", "categorical"):
        return False
    if months := as_months(labels):
        # A financial year passes December once.
        return (
            int(np.sum(np.diff(months) < 0)) > 1
            and len(set(months)) == len(months)
            and (months != sorted(months, reverse=True))
        )
    times = as_times(labels)
    return times is not None and not (
        times.is_monotonic_increasing or times.is_monotonic_decreasing
    )


def _outlier(ax: Any, series: list[Series]) -> Iterator[AnswerWarning]:
    along: dict[Any, list[Any]] = {ax.xaxis: [], ax.yaxis: []}
    for one in series:
        if one.kind == "bins":
            along[one.place_axis].append(_binned(one.places, one.values))
            continue
        along[one.value_axis] += (
            [one.values] if one.bases is None else [one.bases + one.values, [0]]
        )
        if one.kind == "points":
            along[one.place_axis].append(one.places)
    for call in notes(ax).calls:
        if call.name == "hist" and call.arguments.get("orientation") != "horizontal":
            along[ax.xaxis] += [np.ravel(values) for values in _samples(call.arguments["x"])]
        elif call.name == "bxp":
            is_upright = np.ptp(call.result["medians"][0].get_xydata()[:, 0]) > 0
            along[ax.yaxis if is_upright else ax.xaxis] += [
                [*(box[key] for key in _BOX_PARTS), *box.get("fliers", ())]
                for box in call.arguments["bxpstats"]
            ]
    for axis, parts in along.items():
        if parts and axis.get_scale() == "linear" and not is_date_axis(axis):
            extreme = _lone_extreme(np.concatenate(parts), *sorted(axis.get_view_interval()))
            if extreme is not None:
                yield warn("outlier_scale", cells={"found": number_text(extreme)})


def _samples(given: Any) -> list[Numbers]:
    try:
        return [np.asarray(given, float)] if np.asarray(given).dtype.kind in "fiu" else []
    except ValueError:  # Several samples of different lengths.
        return [sample for part in given for sample in _samples(part)]


def _binned(centres: Numbers, counts: Numbers) -> Numbers:
    """Give a stand-in for the sample: the count matters only as none, one or several."""
    return np.repeat(centres, np.where(counts == 1, 1, 6 * (counts > 0)))


def _lone_extreme(values: Numbers, low: float, high: float) -> float | None:
    values = np.sort(values[(values >= low) & (values <= high)])
    if len(values) < 6:
        return None
    for extreme, rest in ((values[-1], values[:-1]), (values[0], values[1:])):
        if 0 < np.ptp(rest) < _FLAT_SHARE * np.ptp(values) and extreme != 0:
            return float(extreme)
    return None


def _partial_period(series: Series, variables: Mapping[str, Any]) -> Iterator[AnswerWarning]:
    values = np.abs(series.values)
    if not 2 <= len(values) <= _MOST_PERIODS:
        return
    usual = max(np.median(values[-4:-1]), values[-2])
    if not values[-1] < 0.95 * usual:
        return
    found = partial_period(series.labels(), variables)
    # A total falls with the days that are missing. An average does not, and misleads nobody.
    if not found or values[-1] >= usual * (1 + found.share) / 2:
        return
    texts = series.place_axis.get_figure(root=True).findobj(Text)
    if not any(_SAYS_PARTIAL.search(text.get_text()) for text in texts):
        yield warn("partial_period", unit=found.unit, cells={"found": f"{found.last_day:%Y-%m-%d}"})
