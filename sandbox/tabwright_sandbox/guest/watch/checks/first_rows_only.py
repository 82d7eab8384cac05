"""This check finds a statistic over the first few rows, like those that the model was shown."""

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import STATISTICS
from ..record.derivation import Derivation

_ASKS_FOR_A_PART = r"first|top|sample|earliest|initial|\brows?\b|前|抽样|样本|最早"


def review(derivation: Derivation) -> AnswerWarning | None:
    if not derivation.question or derivation.asks(_ASKS_FOR_A_PART):
        return None
    for op in derivation.ops:
        if op.name != "head" or op.step is None or op.step.rows_out == op.step.rows_in:
            continue
        as_loaded = all(one.name in ("head", "<table>") or one.selects for one in op.chain())
        if as_loaded and derivation.followed_by(op, STATISTICS | {"value_counts", "nunique"}):
            return warn("first_rows_only", op.line, n=op.step.rows_out, rows=op.step.rows_in)
    return None
