"""This check finds a conversion that turned real values into missing ones."""

import re

import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import GAP_FILLS, GAP_TESTS, named, quoted
from ..evidence.gaps import newly_missing
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import Op

_CONVERSIONS = frozenset({"to_numeric", "to_datetime", "to_timedelta", "str.extract"})
OPERATIONS = _CONVERSIONS | {"apply", "map"}
# To be told to convert a column is not to be told that some of it may be lost.
_ASKS_FOR_VALID = (
    r"\bvalid|invalid|non-?numeric|\b(?:are|is|not|only|with) (?:an? )?numeric|parse?able"
    r"|(?<!to )numeric (?:values|entries|ones|rows)|convertible|coerc"
    r"|\b(?:can|cannot|can't|could|fail\w*|that|which) (?:not |be |to ){0,2}(?:convert|pars)"
    r"|有效|无效|无法|非数"
)


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    if op.name not in _CONVERSIONS and "coerce" not in op.mentions():
        return None
    pairs = [(op.source, op.value, named(op.subject))]
    if isinstance(op.source, pd.DataFrame) and isinstance(op.value, pd.DataFrame):
        names = [name for name in op.source.columns[:50] if str(name) in context.source]
        pairs = [(op.source[name], op.value[name], f"`{name}`") for name in names]
    for before, after, name in pairs:
        lost = newly_missing(before, after)
        if lost is None:
            continue
        examples = lost.unique()[:1000].tolist()
        if op.name == "str.extract":
            # Extraction is also a way to search. Only a number that got away is a loss.
            seeks_number = re.search(r"\\d|0-9", str(op.argument(0, "pat")))
            examples = [text for text in examples if seeks_number and re.search(r"\d", text)]
            if not examples or len(lost) > len(before) / 2:
                continue
        return _suspicion(op, name, int(lost.isin(examples).sum()), len(before), examples)
    return None


def _mends(op: Op) -> bool:
    return op.name in GAP_FILLS and any(o.table and o.rows for o in op.operands()[1:])


def _suspicion(op: Op, name: str, count: int, total: int, examples: list[object]) -> Suspicion:
    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        # Looking at what failed is how code counts it or converts it another way.
        handled = any(one.name in ("isna", "isnull") or _mends(one) for one in derivation.after(op))
        only_tested = not derivation.reaches_result(op, lambda one: one.name in GAP_TESTS)
        if handled or only_tested or derivation.asks(_ASKS_FOR_VALID):
            return None
        cells = {"found": quoted(examples)}
        return warn("coerced_to_missing", op.line, column=name, n=count, rows=total, cells=cells)

    return suspicion
