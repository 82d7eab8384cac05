"""This module adds the touches that a style sheet cannot, as they depend on what was drawn."""

import itertools
import math
import re
import textwrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.layout_engine import PlaceHolderLayoutEngine, TightLayoutEngine
from matplotlib.text import Text

from . import ticks
from .calls import notes
from .series import Series
from .style import CJK_FONT, STYLE
from .text import is_formula, number_text


def polish(figure: Any, series: dict[Any, list[Series]]) -> None:
    for text in figure.findobj(Text):
        # A formula is set in one font, with no fallback.
        if re.search("[\u3000-\ud7af]", text.get_text()) and is_formula(text.get_text()):
            text.set_fontfamily(CJK_FONT)
    flat = [ax for ax in figure.axes if ax.name == "rectilinear" and ax.get_visible()]
    for ax in flat:
        ticks.format_numbers(ax, series.get(ax, []))
        _spell_out_cells(ax)
        if ax.yaxis.get_visible() and ax.yaxis.get_ticks_position() == "right" and ax in series:
            ax.spines["right"].set_visible(True)
    may_arrange = _may_arrange(figure)
    if may_arrange:
        figure.tight_layout()
    elif figure.get_constrained_layout():
        figure.draw_without_rendering()
    changed = False
    for ax in flat:
        ax.apply_aspect()
        changed |= _move_legend(ax, series.get(ax, [])) if len(series) == 1 else _wrap_title(ax)
        changed |= ticks.separate_y(ax) | ticks.separate_x(ax) | _unclutter_pie(ax)
    if may_arrange and changed:
        figure.tight_layout()
    for ax in flat:
        _contrast_on_slices(ax)
        _fit_value_labels(ax, series.get(ax, []))


def _may_arrange(figure: Any) -> bool:
    """It may not when the code, or seaborn, has placed things that a new layout would cover."""
    if not isinstance(figure.get_layout_engine(), TightLayoutEngine | PlaceHolderLayoutEngine):
        return False
    figure.set_layout_engine("none")
    free_texts = set(figure.texts) - {figure._suptitle, figure._supxlabel, figure._supylabel}
    panels_touch = 0 in (figure.subplotpars.wspace, figure.subplotpars.hspace)
    is_on_grid = all(ax.get_subplotspec() for ax in figure.axes)
    return is_on_grid and not (figure.legends or free_texts or panels_touch)


def _contrast_on_slices(ax: Any) -> None:
    for pie in (call.result for call in notes(ax).calls if call.name == "pie"):
        for texts in pie.texts:
            for text, wedge in zip(texts, pie.wedges, strict=False):
                hole = wedge.r - (wedge.width or wedge.r)
                is_on_slice = hole < math.dist(text.get_position(), wedge.center) < wedge.r
                is_dark = np.dot(wedge.get_facecolor()[:3], (0.299, 0.587, 0.114)) < 0.5
                if is_on_slice and is_dark and text.get_color() == STYLE["text.color"]:
                    text.set_color("white")


def _spell_out_cells(ax: Any) -> None:
    """seaborn writes a heat map's 1234 as 1.2e+03."""
    for mesh in (one for one in ax.collections if isinstance(one, QuadMesh)):
        cells: Any = mesh.get_array()
        for text in ax.texts if cells is not None and cells.ndim == 2 else ():
            column, row = map(int, text.get_position())
            is_inside = 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]
            if is_inside and "e+" in text.get_text() == format(cells[row, column], ".2g"):
                text.set_text(number_text(cells[row, column]))


def _wrap_title(ax: Any) -> bool:
    title, width = ax.title.get_text(), ax.title.get_window_extent().width
    if width <= 1.1 * ax.bbox.width or "$" in title or "\n" in title:
        return False
    ax.title.set_text(textwrap.fill(title, max(8, int(len(title) * ax.bbox.width / width))))
    return True


def _move_legend(ax: Any, series: list[Series]) -> bool:
    """Move it out to the side, when even its best place inside covers data."""
    legend = ax.get_legend()
    if legend is None or legend._loc != 0 or legend._bbox_to_anchor is not None:
        return False
    box = legend.get_window_extent()
    bars = [bar.get_window_extent() for bar in ax.patches if bar.get_window_extent().height]
    points = [np.column_stack([one.places, one.values]) for one in series if one.bases is None]
    is_covering = box.count_overlaps(bars) or any(
        box.count_contains(ax.transData.transform(part)) for part in points
    )
    if not is_covering and box.height < ax.bbox.height:
        return False
    legend.set_loc("upper left")
    legend.set_bbox_to_anchor((1.01, 1))
    return True


def _unclutter_pie(ax: Any) -> bool:
    """Thin slices' labels run together, so the names and shares move to a legend."""
    pies = [call.result for call in notes(ax).calls if call.name == "pie"]
    if len(pies) != 1:
        return False
    pie = pies[0]
    boxes = [text.get_window_extent() for texts in pie.texts for text in texts if text.get_text()]
    if not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2)):
        return False
    names = [wedge.get_label() for wedge in pie.wedges]
    # Colours that repeat would make a legend ambiguous.
    if len({wedge.get_facecolor() for wedge in pie.wedges}) < len(names):
        colours = matplotlib.colormaps["viridis"](np.linspace(0.25, 1, len(names)))
        for wedge, colour in zip(pie.wedges, colours, strict=True):
            wedge.set(facecolor=colour, edgecolor="white")
    for texts in pie.texts:
        for text, share in zip(texts, pie.fracs, strict=False):
            text.set_visible(share >= 0.05)
    if any(names):
        entries = [f"{name}  {share:.1%}" for name, share in zip(names, pie.fracs, strict=True)]
        columns = 1 + (len(names) - 1) // 20
        ax.legend(pie.wedges, entries, loc="center left", bbox_to_anchor=(1.1, 0.5), ncols=columns)
    return True


def _fit_value_labels(ax: Any, series: list[Series]) -> None:
    """Labels over upright bars shrink, and then stand up, until they are apart."""
    labels = [text for text in ax.texts if text.get_text() and not text.get_rotation()]
    if not any(one.kind == "bars" and one.place_axis is ax.xaxis for one in series):
        return
    labels.sort(key=lambda text: text.get_window_extent().x0)
    if len(labels) > 200 or not ticks.overlap(labels):
        return
    for text in labels:
        text.set_fontsize(min(text.get_fontsize(), 8))
    if ticks.overlap(labels):
        for text in labels:
            text.set_rotation(90)
        if ax.get_autoscaley_on():
            ax.margins(y=0.18)
