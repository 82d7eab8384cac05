"""Word, PowerPoint and Excel files share this look, and these ways with text and charts."""

import re

from tabwright.values.format import CURRENCY_SIGN, FRACTION, places_for
from tabwright_common.text import printable
from tabwright_sandbox.protocol.execution import PlainChart

FONT, CHINESE_FONT, CODE_FONT = "Calibri", "Microsoft YaHei", "Consolas"
INK, MUTED, ACCENT, TINT, CAUTION = "1F2328", "59636E", "0072B2", "EAF2F8", "8A5A00"
SERIES_COLOURS = (ACCENT, "E69F00", "009E73", "D55E00", "CC79A7", "56B4E9", "8C8C8C", "B8A900")
MOST_LABELLED = 16


def office_text(text: str) -> str:
    """Remove what XML cannot hold."""
    return re.sub("[\ufffe\uffff]", "", printable(text))


def number_format(numbers: list[float], unit: str = "") -> str:
    """Give the cell format that shows these numbers as the text of a report does."""
    places = places_for(numbers, unit)
    digits = "#,##0" + f".{'0' * places}" * bool(places)
    if unit in (FRACTION, "%"):
        return digits + ("%" if unit == FRACTION else '"%"')
    return f'"{unit}"{digits}' if CURRENCY_SIGN.fullmatch(unit) else digits


def chart_format(chart: PlainChart) -> str:
    numbers = [value for series in chart.series for value in series if value is not None]
    return number_format([round(n) if abs(n) >= 1_000 else n for n in numbers], chart.unit)


def has_labels(chart: PlainChart) -> bool:
    return chart.kind != "lines" and len(chart.categories) * len(chart.series) <= MOST_LABELLED


def axis_start(chart: PlainChart) -> int | None:
    """Office would cut the axis of bars that are alike, and so exaggerate their differences."""
    is_positive = all((value or 0) >= 0 for series in chart.series for value in series)
    return 0 if is_positive and chart.kind != "lines" else None
