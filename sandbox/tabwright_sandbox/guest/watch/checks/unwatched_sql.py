"""This check finds SQL that ran where the watcher does not look, as in a `while` loop."""

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..record.derivation import Derivation
from ..record.graph import Op
from ..record.recorder import WATCHED_PASSES

_RUNS_SQL = frozenset({"sql", "query", "execute"})


def _is_unwatched(op: Op) -> bool:
    if op.site is None or op.site.kind not in ("unwatched", "function", "loop"):
        return False
    if op.name == "<parameter>":
        return False
    if op.site.kind == "unwatched" or op.site.passes > WATCHED_PASSES:
        return True
    # A body that was watched made ops of its own.
    return op.name != "<block>" and all(one.name == "<block>" for one in op.influences)


def review(derivation: Derivation) -> AnswerWarning | None:
    for op in derivation.ops if derivation.uses_duckdb else ():
        if op.site and _RUNS_SQL & {*op.site.words, *op.site.reads} and _is_unwatched(op):
            return warn("not_checked", op.line, case="sql")
    return None
