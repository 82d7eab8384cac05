"""These functions write a value in JSON form as text. Everything that shows one calls them."""

import json
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from tabwright.values.compare import is_table

MISSING = "(missing)"
MOST_ALIGNED_PLACES = 6
_MOMENT = re.compile(r"^(\d{4}-\d\d-\d\d)T(00:00:00$|(?=\d\d:\d\d))")


def format_value(
    form: Any, *, rounded: bool = False, digits: int = 12, missing: str = MISSING
) -> str:
    """A number keeps `digits` digits, which hides the noise of floats. Prose has it `rounded`."""

    def inner(item: Any) -> str:
        return format_value(item, rounded=rounded, digits=digits, missing=missing)

    if form is None:
        return missing
    if is_table(form):
        return "; ".join(" ".join(map(inner, row)) for row in form["rows"])
    if isinstance(form, dict):
        return "; ".join(f"{key}: {inner(item)}" for key, item in form.items())
    if isinstance(form, list):
        return ", ".join(map(inner, form))
    if isinstance(form, float) and rounded and abs(form) < 1e15:
        return f"{form:,.2f}".removesuffix(".00") if abs(form) >= 1 else f"{form:.3g}"
    if isinstance(form, float):
        digits = max(digits, min(len(f"{abs(form):.0f}") + 2, 17))
        return repr(float(f"{form:.{digits}g}")).removesuffix(".0")
    if isinstance(form, str):
        return _MOMENT.sub(lambda match: match[1] if match[2] else f"{match[1]} ", form)
    return json.dumps(form) if isinstance(form, bool) else str(form)


def format_column(
    cells: Sequence[Any], *, rounded: bool = False, missing: str = MISSING
) -> list[str]:
    """A column's fractions get the same number of decimals, so that they line up."""
    texts = [format_value(cell, rounded=rounded, digits=6, missing=missing) for cell in cells]
    fractions = [text for cell, text in zip(cells, texts, strict=True) if type(cell) is float]
    places = max((len(text.partition(".")[2]) for text in fractions), default=0)
    if places > MOST_ALIGNED_PLACES or any("e" in text for text in fractions):
        return texts
    # A year that has a gap in its column is a float too.
    large = any(type(cell) is float and abs(cell) > 2_200 for cell in cells)
    layout = f"{',' * (rounded and (large or places > 0))}.{places}f"
    return [
        format(cell, layout) if type(cell) is float else text
        for cell, text in zip(cells, texts, strict=True)
    ]


def format_moment(moment: str) -> str:
    """Write an ISO time in this computer's zone, which it names."""
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M %Z}"


def text_width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)
