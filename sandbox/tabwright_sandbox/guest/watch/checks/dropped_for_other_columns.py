"""This check finds rows dropped for gaps in columns that the result does not use."""

import numpy as np
import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import ASKS_ABOUT_GAPS, spoken_of
from ..record.context import CheckContext
from ..record.derivation import EVERY, Derivation, Suspicion
from ..record.graph import Op, listed

OPERATIONS = frozenset({"dropna", "[]", "loc"})


def _drops_incomplete_rows(op: Op) -> bool:
    if op.name == "dropna":
        return op.argument(None, "how", "any") == "any" and "thresh" not in op.kwargs
    key = op.operand(0)
    names = {one.name for one in key.chain()} if key and op.step and not key.column else set()
    return bool(names & {"all", "any"} and names & {"notna", "notnull", "isna", "isnull"}) and (
        ("all" in names) != ("~" in names)
    )


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    before, after = op.source, op.value
    if not (isinstance(before, pd.DataFrame) and isinstance(after, pd.DataFrame)):
        return None
    if len(after) == len(before) or not _drops_incomplete_rows(op):
        return None
    subset = listed(op.argument(None, "subset"))
    if len(subset) == 1:
        return None
    total, dropped = len(before), len(before) - len(after)
    gaps = {
        name: np.packbits(missing)
        for name, column in before.items()
        if (not subset or name in subset) and (missing := pd.isna(column.array)).any()
    }

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        needs = derivation.needs[op]
        unused = [name for name in gaps if name not in needs]
        if EVERY in needs or not unused or derivation.asks(ASKS_ABOUT_GAPS):
            return None
        if not derivation.question and not needs:
            return None
        if subset and (
            needs.isdisjoint(subset) or any(spoken_of(name, derivation.question) for name in unused)
        ):
            return None
        rightly = [bits for name, bits in gaps.items() if name in needs]
        count = dropped - (
            int(np.unpackbits(np.bitwise_or.reduce(rightly)).sum()) if rightly else 0
        )
        if count <= 0:
            return None
        loaded = {name for table in derivation.tables.values() for name in table.columns}
        names = [f"`{name}`" for name in unused if name in loaded][:3]
        return warn("dropped_for_other_columns", op.line, n=count, rows=total, columns=names)

    return suspicion
