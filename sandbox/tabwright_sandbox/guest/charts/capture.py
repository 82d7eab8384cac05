"""This module turns the figures of one run into pictures, data and warnings."""

import contextlib
import io
import re
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from . import tracking
from .calls import notes
from .misleading import misleading
from .plain import plain_chart
from .polish import polish
from .series import Series, series_of
from .tables import tables_of

MOST_DATA_CELLS = 1_000_000
_DPI = 144
_LONGEST_SIDE_PIXELS = 6000


class Charts(TypedDict):
    figures: list[dict[str, Any]]
    data: pd.DataFrame | list[pd.DataFrame] | None
    warnings: list[AnswerWarning]


@dataclass(slots=True)
class Captured:
    line: int | None
    picture: dict[str, Any] | None = None
    tables: list[pd.DataFrame] = field(default_factory=list)
    problems: list[AnswerWarning] = field(default_factory=list)


def collect(svg: bool) -> Charts:
    taken = tracking.take()
    has_drawing = any(isinstance(one, Captured) or is_drawn_on(one) for one, _ in taken)
    captured = []
    for figure, line in taken:
        if isinstance(figure, Captured):
            captured.append(figure)
            continue
        if is_drawn_on(figure) or not has_drawing:
            captured.append(capture(figure, line, svg))
        # plt.figure() before df.plot() leaves a blank that nobody meant as a chart.
        elif any(_was_attempted(ax) or ax.get_title() for ax in figure.axes):
            captured.append(Captured(line, problems=[warn("empty_figure")]))
        tracking.settle(figure)
    discard()

    tables = [table for one in captured for table in one.tables]
    if sum(table.size for table in tables) > MOST_DATA_CELLS:
        tables = []
    pictures = [one.picture for one in captured if one.picture]
    found = {(w.kind, str(w.values)): replace(w, line=c.line) for c in captured for w in c.problems}
    return {
        "figures": [picture if svg else {**picture, "svg": None} for picture in pictures],
        "data": tables[0] if len(tables) == 1 else tables or None,
        "warnings": list(found.values()),
    }


def discard() -> None:
    for figure, _ in tracking.take():
        if not isinstance(figure, Captured):
            tracking.settle(figure)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def capture(figure: Any, line: int | None, svg: bool) -> Captured:
    captured = Captured(line)
    panels = [ax for ax in figure.axes if ax.get_visible() and not hasattr(ax, "_colorbar")]
    if not is_drawn_on(figure):
        captured.problems.append(warn("empty_figure"))
    elif any(_was_attempted(ax) and not _has_marks(ax) and not _is_facet(ax) for ax in panels):
        captured.problems.append(warn("empty_figure", case="panel"))
    else:
        for ax in filter(_is_spare, panels):
            ax.set_axis_off()

    series: dict[Any, list[Series]] = {ax: [] for ax in panels}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for ax in panels:
            with _optional(captured.problems):
                series[ax] = series_of(ax)
                captured.tables += tables_of(ax, series[ax])
            with _optional(captured.problems):
                captured.problems += misleading(ax, series[ax], tracking.variables())
        title, plain = _title(figure), None
        with _optional([]):
            plain = plain_chart(figure, series)
        with _optional([]):
            polish(figure, series)
        try:
            png, drawing = _save(figure, "png"), _save(figure, "svg") if svg else None
            captured.picture = {"png": png, "svg": drawing, "title": title, "plain": plain}
        except MemoryError:
            raise
        except Exception as error:
            facts = {"error": type(error).__name__, "cells": {"found": str(error)[:200]}}
            captured.problems.append(warn("chart_failed", None, **facts))
    captured.problems += _missing_glyphs(caught)
    return captured


def is_drawn_on(figure: Any) -> bool:
    if not figure.axes:
        return bool(figure.images or set(figure.texts) - {figure._suptitle})
    return any(_has_marks(ax) for ax in figure.axes)


@contextlib.contextmanager
def _optional(problems: list[AnswerWarning]) -> Iterator[None]:
    """Code can draw anything, and an artist that we misread must not cost the picture."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        problems.append(warn("not_checked", case="chart", error=type(error).__name__))


def _was_attempted(ax: Any) -> bool:
    return bool(ax.has_data() or ax.containers or notes(ax).calls)


def _is_spare(ax: Any) -> bool:
    """A panel is spare when it is the fourth of a grid made for three charts."""
    shared = ax.get_shared_x_axes().get_siblings(ax) + ax.get_shared_y_axes().get_siblings(ax)
    return not (_was_attempted(ax) or _has_marks(ax) or ax.get_title() or len(shared) > 2)


def _is_facet(ax: Any) -> bool:
    """In a grid of facets some combinations rightly have no rows."""
    return len(ax.get_shared_x_axes().get_siblings(ax)) > 2


def _has_marks(ax: Any) -> bool:
    if ax.images or ax.tables or ax.artists or (ax.texts and not _was_attempted(ax)):
        return True
    lines = [line for line in ax.lines if line.get_transform() == ax.transData]
    return (
        any(np.isfinite(line.get_xydata()).all(axis=1).any() for line in lines)
        or any(np.ma.count(cloud.get_offsets()) for cloud in ax.collections if _has_shapes(cloud))
        or any(_is_mark(ax, patch) for patch in ax.patches)
    )


def _has_shapes(collection: Any) -> bool:
    return hasattr(collection, "get_coordinates") or bool(len(collection.get_paths()))


def _is_mark(ax: Any, patch: Any) -> bool:
    if not isinstance(patch, Rectangle):
        return True
    area = float(patch.get_width() * patch.get_height())
    # A bar of zero is a finding. A bin with nothing in it is not.
    is_bar = not notes(ax).calls and bool(patch.get_width() or patch.get_height())
    return bool(np.isfinite(area)) and (area != 0 or is_bar)


def _title(figure: Any) -> str:
    sides = ("center", "left", "right")
    titles = [figure.get_suptitle(), *(ax.get_title(side) for ax in figure.axes for side in sides)]
    return str(next(filter(None, titles), ""))


def _save(figure: Any, kind: str) -> bytes:
    buffer = io.BytesIO()
    dpi = min(_DPI, _LONGEST_SIDE_PIXELS / max(figure.get_size_inches()))
    # The same chart gives the same bytes, and an SVG needs none of its reader's fonts.
    options = {"metadata": {"Date": None}} if kind == "svg" else {}
    with matplotlib.rc_context({"svg.hashsalt": "tabwright", "svg.fonttype": "path"}):
        figure.savefig(
            buffer, format=kind, dpi=dpi, bbox_inches="tight", pad_inches=0.15, **options
        )
    return buffer.getvalue()


def _missing_glyphs(caught: list[warnings.WarningMessage]) -> list[AnswerWarning]:
    found = (re.match(r"Glyph (\d+) ", str(warning.message)) for warning in caught)
    letters = list(dict.fromkeys(chr(int(glyph[1])) for glyph in found if glyph))
    if not letters:
        return []
    shown = " ".join(one if one.isprintable() else f"U+{ord(one):04X}" for one in letters[:8])
    return [warn("missing_glyph", cells={"found": shown})]
