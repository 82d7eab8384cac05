"""This module keeps tick labels readable: plain numbers, and none on top of another."""

import itertools
import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.category import StrCategoryLocator
from matplotlib.ticker import AutoLocator, FixedLocator, MaxNLocator, ScalarFormatter

from .series import Series

_TALLEST_INCHES = 16
# Years, and months and days written as 202403 or 20240315.
_CALENDAR_RANGES = ((1800, 2200), (190000, 220000), (19000000, 22000000))


class _Thousands(ScalarFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return re.sub(r"(?<![.\d])\d{4,}", lambda run: f"{int(run[0]):,}", super().__call__(x, pos))


def format_numbers(ax: Any, series: list[Series]) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        if type(axis.get_major_formatter()) is ScalarFormatter:
            low, high = sorted(axis.get_view_interval())
            is_calendar = any(start <= low and high <= end for start, end in _CALENDAR_RANGES)
            is_measured = any(one.value_axis is axis for one in series)
            if high - low > 0 and max(-low, high) >= 1000 and (is_measured or not is_calendar):
                axis.set_major_formatter(_Thousands())
        places = [one.places for one in series if one.place_axis is axis]
        is_whole = places and all(np.all(part == np.rint(part)) for part in places)
        if is_whole and type(axis.get_major_locator()) is AutoLocator:
            axis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        if _is_categorical(axis):
            texts = [label.get_text() for label in axis.get_majorticklabels()]
            if texts and all(text.endswith(" 00:00:00") for text in texts):
                _set_labels(axis, [text.removesuffix(" 00:00:00") for text in texts])


def overlap(texts: Sequence[Any], gap: float = 0) -> bool:
    boxes = [text.get_window_extent().padded(gap / 2) for text in texts]
    return any(one.overlaps(other) for one, other in itertools.pairwise(boxes))


def separate_x(ax: Any) -> bool:
    """Wrap, then slant, then stand up, then thin out. True when anything changed."""
    axis, labels = ax.xaxis, _shown(ax.xaxis)
    if len(labels) < 2:
        return False
    room, needed = _spacing(labels, 0), _line_height(labels[0])
    angle = labels[0].get_rotation() % 180
    if not angle and not overlap(labels, gap=0.4 * needed):
        return False
    if angle and room * math.sin(math.radians(angle)) >= needed:
        if angle < 80 and labels[0].get_horizontalalignment() == "center":
            _rotate(axis, angle)  # Centred, a slanted label ends under its neighbour.
        return False
    if not angle and isinstance(locator := axis.get_major_locator(), MaxNLocator):
        widest = max(label.get_window_extent().width for label in labels)
        locator.set_params(nbins=max(2, int(ax.bbox.width / (widest + 1.5 * needed))))
    elif angle or not (_is_categorical(axis) and _wrap(axis, labels, room - 0.6 * needed)):
        is_crowded = room < needed and _is_categorical(axis)
        _rotate(axis, 45 if room * math.sin(math.pi / 4) >= needed else 90)
        if is_crowded and not _widen(ax, needed / room):
            _rotate(axis, 45)
            _thin(axis, 2.5 * needed / room)
    return True


def separate_y(ax: Any) -> bool:
    """Make the figure taller, and past a page's height thin the labels out."""
    labels = _shown(ax.yaxis)
    if len(labels) < 2 or not _is_categorical(ax.yaxis):
        return False
    shortage = _line_height(labels[0]) / _spacing(labels, 1)
    if shortage <= 1:
        return False
    figure = ax.get_figure(root=True)
    height = figure.get_figheight()
    growth = max(1, min(1.1 * shortage, _TALLEST_INCHES / height))
    if ax.get_aspect() != "auto":
        growth = 1
    figure.set_figheight(height * growth)
    _thin(ax.yaxis, shortage / growth)
    return True


def _widen(ax: Any, shortage: float) -> bool:
    """Names cannot be guessed from their neighbours as dates can, so try to keep them all."""
    figure = ax.get_figure(root=True)
    width = figure.get_figwidth() * shortage * 1.05
    is_sequence = all(label.get_text()[:1].isdigit() for label in _shown(ax.xaxis))
    if is_sequence or width > _TALLEST_INCHES or ax.get_aspect() != "auto":
        return False
    figure.set_figwidth(width)
    return True


def _is_categorical(axis: Any) -> bool:
    return isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator)


def _shown(axis: Any) -> list[Any]:
    if not (axis.get_visible() and axis.axes.axison):
        return []
    low, high = sorted(axis.get_view_interval())
    along = 0 if axis.axis_name == "x" else 1
    labels = [label for label in axis.get_majorticklabels() if label.get_text()]
    return [label for label in labels if low <= label.get_position()[along] <= high]


def _spacing(labels: list[Any], along: int) -> float:
    places = [label.get_transform().transform(label.get_position())[along] for label in labels]
    return max(float(np.median(np.abs(np.diff(places)))), 1e-3)


def _line_height(label: Any) -> float:
    return float(1.1 * label.get_fontsize() * label.get_figure(root=True).dpi / 72)


def _wrap(axis: Any, labels: list[Any], room: float) -> bool:
    wrapped = {}
    for label in labels:
        text = label.get_text()
        letters = int(len(text) * room / max(label.get_window_extent().width, 1))
        if letters < 1:
            return False
        # Chinese and Japanese may break anywhere, but not into slivers.
        anywhere = letters >= 4 and bool(re.search("[\u3040-\u9fff]", text))
        lines = textwrap.wrap(text, letters, break_long_words=anywhere, break_on_hyphens=False)
        if len(lines) > 3 or any(len(line) > letters for line in lines):
            return False
        wrapped[text] = "\n".join(lines)
    texts = [label.get_text() for label in axis.get_majorticklabels()]
    _set_labels(axis, [wrapped.get(text, text) for text in texts])
    if not overlap(_shown(axis), gap=0.2 * _line_height(labels[0])):
        return True
    # Counting letters only estimates their width.
    _set_labels(axis, texts)
    return _wrap(axis, _shown(axis), 0.85 * room)


def _rotate(axis: Any, angle: float) -> None:
    is_slanted = angle < 80
    side = "left" if axis.get_ticks_position() == "top" else "right"
    axis.set_tick_params(labelrotation=angle)
    for label in axis.get_majorticklabels():
        label.set(
            ha=side if is_slanted else "center", rotation_mode="anchor" if is_slanted else "default"
        )


def _thin(axis: Any, shortage: float) -> None:
    texts = [label.get_text() for label in axis.get_majorticklabels()]
    _set_labels(axis, texts, every=math.ceil(shortage))


def _set_labels(axis: Any, texts: list[str], every: int = 1) -> None:
    places = axis.get_majorticklocs()
    if len(places) == len(texts):
        view = axis.get_view_interval().copy()
        axis.set_ticks(places[::every], texts[::every])
        axis.set_view_interval(*view, ignore=True)
