"""Dates held as text, in a form whose alphabetical order is not their order in time."""

import re

from ..context import Context
from ..graph import Op
from ..story import Finding, Verdict
from .values import ordered_column, quoted, texts

OPERATIONS = frozenset({"max", "min", "idxmax", "idxmin", "sort_values", "gt", "lt", "ge", "le"})
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_YEAR_LAST = re.compile(
    rf"(?:{_MONTH}(?: \d\d?,?)?|\d\d?[ -]{_MONTH},?|\d\d?[./-]\d\d?)[ ./-]\d{{4}}", re.IGNORECASE
)


def inspect(op: Op, context: Context) -> Verdict | None:
    series, name = ordered_column(op, context)
    if series is None:
        return None
    found = texts(series.iloc[:500])
    dates = [text for text in found if _YEAR_LAST.fullmatch(text)]
    if len(dates) < max(2, 0.8 * len(found)):
        return None
    text = f"orders alphabetically the {len(series):,} values of {name}, dates held as text"
    finding = Finding("text_as_date", op.line, text, quoted(dates))
    return lambda story: finding
