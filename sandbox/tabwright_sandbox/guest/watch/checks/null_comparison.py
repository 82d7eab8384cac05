"""This check finds SQL that excludes some values, and loses other rows to a null.

A comparison with a null is neither true nor false, so `NOT IN` and `<>` drop more than they say.
"""

import pandas as pd

from tabwright_common.missing import is_placeholder
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import ASKS_ABOUT_GAPS, GAP_TESTS, named
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import Op, listed

OPERATIONS = frozenset({"~", "ne"})


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    test = op.subject if op.name == "~" else op
    is_excluding = test is op or (test is not None and test.name == "isin")
    if not (test and test.is_sql and is_excluding) or "IS DISTINCT FROM" in test.code:
        return None
    name, column, tested = named(test.subject), test.column, test.source
    if nulls := test.notes.get("nulls listed"):
        warning = warn("not_in_null", op.line, column=name, n=nulls)
        return lambda derivation: warning
    excluded = listed(test.argument(0))
    # Code that excludes '' or -1 is after the known values, and so means to lose the gaps too.
    names_categories = any(isinstance(v, str) and not is_placeholder(v) for v in excluded)
    if not (names_categories and isinstance(tested, pd.Series) and tested.hasnans):
        return None
    count, total = int(tested.isna().sum()), len(tested)

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        handled = any(
            (one.name in GAP_TESTS and one.column == column)
            or (one.name == "dropna" and column in one.mentions())
            for one in derivation.ops
        )
        filters = any(later.step for later in derivation.takers.get(op, ()))
        if handled or not filters or derivation.asks(ASKS_ABOUT_GAPS):
            return None
        return warn("not_in_null", op.line, case="rows", column=name, n=count, rows=total)

    return suspicion
