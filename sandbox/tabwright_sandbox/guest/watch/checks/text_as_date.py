"""This check finds dates held as text, whose alphabetical order is not their order in time."""

import re

from tabwright_sandbox.protocol.warning import warn

from ..evidence.columns import ordered_column, quoted, texts
from ..record.context import CheckContext
from ..record.derivation import Suspicion
from ..record.graph import Op

OPERATIONS = frozenset({"max", "min", "idxmax", "idxmin", "sort_values", "gt", "lt", "ge", "le"})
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
    if len(dates) < max(2, 0.8 * len(found)):
        return None
    cells = {"found": quoted(dates)}
    warning = warn("text_as_date", op.line, n=len(series), column=name, cells=cells)
    return lambda derivation: warning
