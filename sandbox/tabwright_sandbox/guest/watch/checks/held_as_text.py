"""This check finds numbers or dates that are held as text, and then ranked or added as text."""

import re

from tabwright_sandbox.protocol.warning import warn

from ..evidence.columns import ordered_column, quoted, texts
from ..record.context import CheckContext
from ..record.derivation import Suspicion
from ..record.graph import Op

OPERATIONS = frozenset(
    {"max", "min", "sum", "idxmax", "idxmin", "sort_values", "gt", "lt", "ge", "le"}
)
# With a unit, a range in brackets or a footnote's mark after it.
_NUMBER = re.compile(
    r"[$€£¥]?(-?\d[\d,]*(?:\.\d+)?)"
    r"(?: ?[%元万岁]| ?(?:kg|km|cm|lbs?|mi|m|ft)| ?[\[(].*[\])]|[*†]+)?"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_YEAR_LAST = re.compile(
    rf"(?:{_MONTH}(?: \d\d?,?)?|\d\d?[ -]{_MONTH},?|\d\d?[./-]\d\d?)[ ./-]\d{{4}}", re.IGNORECASE
)


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    series, name = ordered_column(op, context)
    if series is None:
        return None
    found = texts(series.iloc[:500])
    dates = [text for text in found if _YEAR_LAST.fullmatch(text)]
    if op.name != "sum" and len(dates) >= max(2, 0.8 * len(found)):
        cells = {"found": quoted(dates)}
        warning = warn("text_as_date", op.line, n=len(series), column=name, cells=cells)
        return lambda derivation: warning
    matches = [_NUMBER.fullmatch(text) for text in found]
    numbers = {match[0]: float(match[1].replace(",", "")) for match in matches if match}
    if len(numbers) < max(2, 0.8 * len(found)):
        return None
    if op.name != "sum" and sorted(numbers) == sorted(numbers, key=numbers.__getitem__):
        return None
    case, cells = "sum" if op.name == "sum" else "", {"found": quoted(numbers)}
    warning = warn("text_as_number", op.line, case=case, n=len(series), column=name, cells=cells)
    return lambda derivation: warning
