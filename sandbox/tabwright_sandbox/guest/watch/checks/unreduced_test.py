"""This check finds a yes or no for each row, where the question asks for one answer."""

import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..record.derivation import Derivation

_ASKS_FOR_ONE = (
    r"^\W*(?:is|are|was|were|do|does|did|has|have|how many|what (?:number|share|percent\w*))\b"
    r"|是否|有没有|吗|多少"
)
_ASKS_FOR_EACH = r"\b(?:for each|per|flag|mark|label)\b|标记|标出|分别|逐"


def review(derivation: Derivation) -> AnswerWarning | None:
    value = derivation.value
    if not (isinstance(value, pd.Series) and value.dtype.kind == "b" and derivation.roots):
        return None
    # An index with a name or with labels comes from a grouping, or lists the columns.
    is_by_row = len(value) > 1 and value.index.name is None and value.index.dtype.kind == "i"
    if not is_by_row or not derivation.asks(_ASKS_FOR_ONE) or derivation.asks(_ASKS_FOR_EACH):
        return None
    return warn("unreduced_test", derivation.roots[0].line, rows=len(value))
