"""Turns the figures of one run into pictures, data and concerns."""

import io
import sys
from typing import Any, TypedDict

from . import tracking


class Charts(TypedDict):
    figures: list[dict[str, Any]]
    data: Any
    concerns: list[dict[str, Any]]


def collect(svg: bool) -> Charts:
    figures = []
    for figure, _ in tracking.take():
        pictures = {}
        for kind in ("png", "svg") if svg else ("png",):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, bbox_inches="tight")
            pictures[kind] = buffer.getvalue()
        figures.append({"svg": None, "title": "", **pictures})
        tracking.settle(figure)
    discard()
    return {"figures": figures, "data": None, "concerns": []}


def discard() -> None:
    for figure, _ in tracking.take():
        tracking.settle(figure)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
