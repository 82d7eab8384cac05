"""This module tells whether code that ran again gave the same value."""

import re
from typing import Any

from tabwright.core.sql import uses_sql
from tabwright.records.run import value_json
from tabwright.records.solution import Solution
from tabwright.values.compare import is_table, same_value

_SORTS = re.compile(r"order\s+by|\.(order|sort\w*|nlargest|nsmallest)\(|sorted\(", re.IGNORECASE)
# Where large amounts cancel out, the order of a sum shows in more than its last digits.
_SUM_NOISE = 1e-6


def same_answer(old: Solution, new: Solution, *, same_data: bool) -> bool:
    """Threads share a query's rows out anew each time, which moves rows and last digits."""
    before, after = value_json(old.value), value_json(new.value)
    if same_value(before, after):
        return True
    code = "\n".join(
        cell for part in (old, *(s.solution for s in old.steps)) for cell in part.cells
    )
    if not uses_sql(code):
        return False
    if same_data:
        return same_value(before, after, abs_tol=_SUM_NOISE, ordered=False)
    return (
        not _SORTS.search(code)
        and _outline(before) == _outline(after)
        and same_value(before, after, ordered=False)
    )


def _outline(form: Any) -> object:
    """Without regard to order, `same_value` also disregards the container and columns' names."""
    return form["columns"] if is_table(form) else type(form)
