"""This module describes a chart of plain bars or lines, so that Office can draw its own."""

import math
from typing import Any

import numpy as np

from .series import Series
from .tables import axis_name

MOST_CATEGORIES, MOST_SERIES = 60, 8


def plain_chart(figure: Any, series: dict[Any, list[Series]]) -> dict[str, Any] | None:
    """Give None for a chart with more to it, which must stay a picture so that nothing is lost."""
    if len(figure.axes) != 1 or not (found := series.get(ax := figure.axes[0])):
        return None
    first, labels = found[0], found[0].labels()
    marks = len(ax.lines) if first.kind == "line" else len(ax.containers) + len(ax.lines)
    is_plain = (
        first.kind in ("bars", "line")
        and marks == len(found) <= MOST_SERIES
        and len(labels) <= MOST_CATEGORIES
        and len(ax.patches) == (first.kind == "bars") * len(labels) * len(found)
        and not (ax.collections or ax.images or any(map(_is_remark, ax.texts)))
        and ax.get_xscale() == ax.get_yscale() == "linear"
        and all(one.kind == first.kind and labels.equals(one.labels()) for one in found)
        and not any(one.bases is not None and one.bases.any() for one in found)
    )
    steps = np.diff(first.places)
    if not is_plain or not np.allclose(steps, steps[:1], rtol=0.15):
        return None
    is_across = first.place_axis is ax.yaxis
    order = np.argsort(first.places)
    # Lying bars are listed from the top, and matplotlib counts from the bottom.
    order = order[:: -1 if is_across != bool(first.place_axis.get_inverted()) else 1]
    value_title = axis_name(first.value_axis, "")
    return {
        "kind": "lines" if first.kind == "line" else "bars" if is_across else "columns",
        "categories": [str(labels[n]).removesuffix(" 00:00:00") for n in order],
        "names": [one.name or value_title for one in found],
        "series": [
            [v if math.isfinite(v) else None for v in one.values[order].tolist()] for one in found
        ],
        "value_title": value_title,
    }


def _is_remark(text: Any) -> bool:
    """A bar's own number is no loss, since Office shows those too."""
    return sum(map(str.isalpha, text.get_text())) > 1
