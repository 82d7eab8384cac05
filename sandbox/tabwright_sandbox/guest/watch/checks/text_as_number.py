"""Numbers held as text and then ranked or added as text."""

import re

from ..context import Context
from ..graph import Op
from ..story import Finding, Verdict
from .values import ordered_column, quoted, texts

OPERATIONS = frozenset(
    {"max", "min", "sum", "idxmax", "idxmin", "sort_values", "gt", "lt", "ge", "le"}
)
# With a unit, a range in brackets or a footnote's mark after it.
_NUMBER = re.compile(
    r"[$€£¥]?(-?\d[\d,]*(?:\.\d+)?)"
    r"(?: ?[%元万岁]| ?(?:kg|km|cm|lbs?|mi|m|ft)| ?[\[(].*[\])]|[*†]+)?"
)


def inspect(op: Op, context: Context) -> Verdict | None:
    series, name = ordered_column(op, context)
    if series is None:
        return None
    found = texts(series.iloc[:500])
    matches = [_NUMBER.fullmatch(text) for text in found]
    numbers = {match[0]: float(match[1].replace(",", "")) for match in matches if match}
    if len(numbers) < max(2, 0.8 * len(found)):
        return None
    if op.name != "sum" and sorted(numbers) == sorted(numbers, key=numbers.__getitem__):
        return None
    verb = "joins end to end" if op.name == "sum" else "orders alphabetically"
    text = f"{verb} the {len(series):,} values of {name}, which are numbers held as text"
    finding = Finding("text_as_number", op.line, text, quoted(numbers))
    return lambda story: finding
