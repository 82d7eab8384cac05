"""This check finds a result that was typed in, or computed from rows that were typed in."""

import ast
import re

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..record.derivation import Derivation
from ..record.graph import Op

_STATISTIC = r"mean|average|avg|total|sum|median|std|count|revenue|平均|总|合计|数量"


def _typed_statistic(op: Op, derivation: Derivation) -> bool:
    """Find a number that is typed in, as in `{"orders": len(df), "mean": 201.5}`."""
    node = op.site.node if op.site else None
    if not isinstance(node, ast.Dict):
        return False
    return any(
        isinstance(key, ast.Constant)
        and isinstance(value, ast.Constant)
        and isinstance(value.value, int | float)
        and abs(value.value) > 1
        and re.search(_STATISTIC, str(key.value), re.IGNORECASE)
        and str(value.value) not in derivation.question
        for key, value in zip(node.keys, node.values, strict=True)
    )


def review(derivation: Derivation) -> AnswerWarning | None:
    roots = derivation.roots
    if not derivation.tables or not roots or "not_checked" in derivation.found:
        return None
    built = next(
        (op for op in derivation.ops if op.name in ("DataFrame", "Series", "read_csv")), None
    )
    typed_rows = bool(built and built.subject and built.subject.table is None)

    def lends_only_headers(op: Op) -> bool:
        if op.name in ("in", "not in") and op.args:
            # As in `df["price"].sum() if "price" in df else 0`, when there is no such column.
            headers = op.args[0].has_columns or op.args[0].name == "columns"
            return headers and type(derivation.value) in (int, float)
        return typed_rows and op.name in ("columns", "dtypes")

    sources = [op for op in derivation.ops if op.name in ("<table>", "eval", "globals", "locals")]
    if any(derivation.reaches_result(op, lends_only_headers) for op in sources):
        if _typed_statistic(roots[0], derivation):
            return warn("not_from_data", roots[0].line, case="number")
        return None
    size = derivation.tables.rows()
    if built and built.rows:
        return warn("not_from_data", built.line, case="table", n=built.rows, rows=size)
    return warn("not_from_data", roots[0].line, rows=size)
