"""This module writes the numbers that an axes shows, as tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import QuadMesh

from tabwright_common.text import unused_name

from .calls import Call, notes
from .coordinates import meaning
from .series import Series, name_of

_BOX = {"whislo": "low whisker", "q1": "q1", "med": "median", "q3": "q3", "whishi": "high whisker"}


def tables_of(ax: Any, series: list[Series]) -> list[pd.DataFrame]:
    tables = []
    for name, read in _READERS.items():
        calls = [call for call in notes(ax).calls if call.name == name and call.artists]
        if parts := [read(ax, call) for call in calls if call.artists[0].axes is ax]:
            tables.append(pd.concat(parts, ignore_index=True))
    if bins := [one for one in series if one.kind == "bins"]:
        tables.append(pd.concat([_bin_table(one) for one in bins], ignore_index=True))
    if rest := [one for one in series if one.kind != "bins"]:
        tables.append(_series_table(rest))
    return [*tables, *_grids(ax)]


def _frame(*columns: tuple[str, Any]) -> pd.DataFrame:
    named: dict[str, Any] = {}
    for name, values in columns:
        if isinstance(getattr(values, "dtype", None), pd.PeriodDtype | pd.IntervalDtype):
            values = values.astype(str)
        named[unused_name(name, named, " ")] = values
    return pd.DataFrame(named)


def axis_name(axis: Any, default: str) -> str:
    if axis.axis_name not in ("x", "y"):
        return str(axis.get_label_text() or axis.axis_name)
    shared = getattr(axis.axes, f"get_shared_{axis.axis_name}_axes")().get_siblings(axis.axes)
    labels = [getattr(ax, f"{axis.axis_name}axis").get_label_text() for ax in (axis.axes, *shared)]
    return next(filter(None, labels), default)


def _series_table(series: list[Series]) -> pd.DataFrame:
    """Put the series side by side where they share their labels, else one under the other."""
    first = series[0]
    is_bars = first.kind == "bars"
    place = axis_name(first.place_axis, "category" if is_bars else "x")
    value = axis_name(first.value_axis, "value" if is_bars else "y")
    labels = [one.labels() for one in series]
    values = [meaning(one.value_axis, one.values, is_value=True) for one in series]
    names = [one.name for one in series]
    if all(labels[0].equals(other) for other in labels) and (
        len(series) == 1 or labels[0].is_unique
    ):
        columns = [(name or value, column) for name, column in zip(names, values, strict=True)]
        return _frame((place, labels[0]), *columns)
    columns = [(place, labels[0].append(labels[1:])), (value, values[0].append(values[1:]))]
    # seaborn draws each category by itself when it has its own colour.
    are_apart = sum(label.nunique() for label in labels) == columns[0][1].nunique()
    if are_apart and not any(names):
        return _frame(*columns)
    names = [name or f"series {number}" for number, name in enumerate(names, 1)]
    return _frame(("series", np.repeat(names, list(map(len, labels)))), *columns)


def _bin_table(bins: Series) -> pd.DataFrame:
    half = np.asarray(bins.widths) / 2
    edges = np.round(np.append(bins.places - half, bins.places[-1] + half[-1]), 8)
    return _histogram(bins.name, bins.place_axis, edges, bins.value_axis, bins.values)


def _histogram(name: str, axis: Any, edges: Any, value_axis: Any, heights: Any) -> pd.DataFrame:
    bounds = meaning(axis, np.asarray(edges, float), is_value=True)
    counts = meaning(value_axis, np.asarray(heights, float), is_value=True)
    columns = [("from", bounds[:-1]), ("to", bounds[1:]), (axis_name(value_axis, "count"), counts)]
    return _frame(("series", name), *columns) if name else _frame(*columns)


def _hist(ax: Any, call: Call) -> pd.DataFrame:
    heights, edges, patches = call.result
    rows = np.atleast_2d(heights)
    if call.arguments.get("stacked"):
        rows = np.diff(rows, axis=0, prepend=0)
    axis, value_axis = ax.xaxis, ax.yaxis
    if call.arguments.get("orientation") == "horizontal":
        axis, value_axis = value_axis, axis
    parts = []
    for number, (row, group) in enumerate(
        zip(rows, patches if len(rows) > 1 else [patches], strict=False), 1
    ):
        name = name_of(ax, group[0], "none") or (f"series {number}" if len(rows) > 1 else "")
        parts.append(_histogram(name, axis, edges, value_axis, row))
    return pd.concat(parts, ignore_index=True)


def _pie(ax: Any, call: Call) -> pd.DataFrame:
    pie, given = call.result, call.arguments["x"]
    labels = [wedge.get_label() for wedge in pie.wedges]
    if not any(labels):
        legend = ax.get_legend()
        labels = [text.get_text() for text in legend.get_texts()] if legend else []
        if len(labels) != len(pie.wedges):
            labels = list(given.index if isinstance(given, pd.Series) else range(len(pie.wedges)))
    values = pie.values if isinstance(given, str) else np.asarray(given)
    return _frame(("category", labels), ("value", values), ("share", values / values.sum()))


def _boxes(ax: Any, call: Call) -> pd.DataFrame:
    boxes, medians = call.arguments["bxpstats"], call.result["medians"]
    centres = np.array([median.get_xydata().mean(axis=0) for median in medians])
    is_upright = np.ptp(medians[0].get_xydata()[:, 0]) > 0
    axis, places = (ax.xaxis, centres[:, 0]) if is_upright else (ax.yaxis, centres[:, 1])
    columns: list[tuple[str, Any]] = [(axis_name(axis, "category"), meaning(axis, places))]
    shapes = call.result["boxes"]
    is_filled = shapes and hasattr(shapes[0], "get_facecolor")
    if is_filled and (name := name_of(ax, shapes[0], shapes[0].get_facecolor())):
        columns.insert(0, ("series", name))
    columns += [(title, [box[key] for box in boxes]) for key, title in _BOX.items()]
    return _frame(*columns, ("outliers", [len(box.get("fliers", ())) for box in boxes]))


def _stack(ax: Any, call: Call) -> pd.DataFrame:
    places = np.asarray(ax.xaxis.convert_units(call.arguments["x"]), float)
    layers = zip(call.result, np.vstack(call.arguments["args"]), strict=False)
    columns = [(name_of(ax, area, "none") or "y", values) for area, values in layers]
    return _frame((axis_name(ax.xaxis, "x"), meaning(ax.xaxis, places)), *columns)


def _grids(ax: Any) -> Iterator[pd.DataFrame]:
    for grid in [*ax.images, *(mesh for mesh in ax.collections if isinstance(mesh, QuadMesh))]:
        cells = grid.get_array()
        if cells is None or cells.ndim != 2:
            continue
        if isinstance(grid, QuadMesh):
            corners = np.asarray(grid.get_coordinates())
            x_edges, y_edges = corners[0, :, 0], corners[:, 0, 1]
        else:
            left, right, bottom, top = grid.get_extent()
            first, last = (top, bottom) if grid.origin == "upper" else (bottom, top)
            x_edges = np.linspace(left, right, cells.shape[1] + 1)
            y_edges = np.linspace(first, last, cells.shape[0] + 1)
        columns = meaning(ax.xaxis, (x_edges[1:] + x_edges[:-1]) / 2)
        rows = meaning(ax.yaxis, (y_edges[1:] + y_edges[:-1]) / 2)
        if source := notes(ax).grid:
            rows, columns = source
        values = np.ma.filled(cells.astype(float), np.nan).T
        yield _frame(
            (axis_name(ax.yaxis, "row"), rows), *zip(map(str, columns), values, strict=False)
        )


_READERS = {"pie": _pie, "hist": _hist, "bxp": _boxes, "stackplot": _stack}
