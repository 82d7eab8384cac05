"""This module reads what an axes shows as series of numbers, whichever library drew them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex
from matplotlib.container import BarContainer, ErrorbarContainer

from .calls import notes
from .coordinates import Numbers, meaning


@dataclass(frozen=True, slots=True)
class Series:
    kind: Literal["bars", "bins", "line", "points"]
    name: str
    place_axis: Any
    places: Numbers
    value_axis: Any
    values: Numbers
    bases: Numbers | None = None
    widths: Numbers | None = None

    def labels(self) -> "pd.Index[Any]":
        is_measured = self.kind == "bins"
        return meaning(self.place_axis, self.places, is_value=is_measured)


def series_of(ax: Any) -> list[Series]:
    """Pies, boxes and matplotlib's histograms are left to the calls that drew them."""
    if ax.name == "3d":
        return []
    taken = {artist for call in notes(ax).calls for artist in call.artists}
    for container in ax.containers:
        if isinstance(container, ErrorbarContainer):
            taken.update(container.lines[1])
    bars = list(_bars(ax, taken))
    return [*bars, *_lines(ax, taken, among_bars=bool(bars)), *_points(ax)]


def name_of(ax: Any, artist: Any, colour: Any) -> str:
    """seaborn labels no artist, so its series are found in the legend by their colour."""
    label = str(artist.get_label() or "_")
    if not label.startswith("_"):
        return label
    return _legend_names(ax).get(to_hex(colour), "")


def _legend_names(ax: Any) -> dict[str, str]:
    names: dict[str, str] = {}
    for legend in filter(None, [ax.get_legend(), *ax.get_figure(root=True).legends]):
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
            get_colour = getattr(handle, "get_facecolor", None) or getattr(
                handle, "get_color", None
            )
            if get_colour and np.size(colour := get_colour()):
                names.setdefault(
                    to_hex(colour[0] if np.ndim(colour) == 2 else colour), text.get_text()
                )
    return names


def _bars(ax: Any, taken: set[Any]) -> Iterator[Series]:
    for bars in ax.containers:
        if not isinstance(bars, BarContainer) or not len(bars) or bars[0] in taken:
            continue
        boxes = np.array(
            [(*bar.get_xy(), bar.get_width(), bar.get_height()) for bar in bars], float
        )
        if bars.orientation == "horizontal":
            place_axis, value_axis = ax.yaxis, ax.xaxis
            bases, starts, values, widths = boxes.T
        else:
            place_axis, value_axis = ax.xaxis, ax.yaxis
            starts, bases, widths, values = boxes.T
        if bases.any():  # matplotlib adds the base and takes it off again, which leaves noise.
            values = np.array([float(f"{value:.12g}") for value in values])
        places = np.round(starts + widths / 2, 9)
        touch = len(bars) > 1 and np.allclose(np.diff(starts), widths[:-1], rtol=1e-6, atol=0)
        # Bars one unit wide on whole numbers are of those numbers, not of ranges.
        is_discrete = np.allclose(widths, 1) and np.allclose(places, np.rint(places), rtol=0)
        kind: Any = "bins" if touch and not is_discrete else "bars"
        name = name_of(ax, bars, bars[0].get_facecolor())
        yield Series(kind, name, place_axis, places, value_axis, values, bases, widths)


def _lines(ax: Any, taken: set[Any], *, among_bars: bool) -> Iterator[Series]:
    for line in ax.lines:
        if line in taken or not line.get_visible() or line.get_transform() != ax.transData:
            continue
        points = np.asarray(line.get_xydata(), float)
        x, y = points[np.isfinite(points[:, 0])].T
        if not np.isfinite(y).any():
            continue
        is_joined = line.get_linestyle() not in ("None", "", " ")
        has_gaps = len(x) < len(points)
        is_whisker = has_gaps or (len(x) == 2 and (x[0] == x[1] or y[0] == y[1]))
        if is_whisker and line.get_label().startswith("_") and (among_bars or np.ptp(x) == 0):
            continue
        kind: Any = "line" if is_joined and not has_gaps else "points"
        yield Series(kind, name_of(ax, line, line.get_color()), ax.xaxis, x, ax.yaxis, y)


def _points(ax: Any) -> Iterator[Series]:
    for cloud in ax.collections:
        if not isinstance(cloud, PathCollection):
            continue
        points: Numbers = np.ma.filled(np.ma.asarray(cloud.get_offsets(), float), np.nan)
        shown = np.isfinite(points).all(axis=1)
        colours = np.asarray(cloud.get_facecolor())
        groups = {name_of(ax, cloud, colours[0] if len(colours) == 1 else "none"): shown}
        if len(colours) == len(points) > 1 and (names := _legend_names(ax)):
            distinct, which = np.unique(colours, axis=0, return_inverse=True)
            if len(distinct) <= len(names) and all(to_hex(one) in names for one in distinct):
                groups = {names[to_hex(c)]: shown & (which == n) for n, c in enumerate(distinct)}
        for name, members in groups.items():
            x, y = points[members].T
            if len(x) and hasattr(ax.yaxis.get_units(), "_mapping"):
                yield Series("points", name, ax.yaxis, y, ax.xaxis, x)
            elif len(x):
                yield Series("points", name, ax.xaxis, x, ax.yaxis, y)
