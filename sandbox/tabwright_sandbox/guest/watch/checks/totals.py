"""This check finds a sum, mean, count or ranking over both totals and the parts that they add up.

The reader marks a table's totals in its `attrs`, as `total_rows` and `total_columns`.
"""

from typing import Any

import numpy as np
import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import STATISTICS, column_of
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import FRAMES, GROUPED, Op

_COUNTS = frozenset({"len", "shape", "size", "count", "nunique"})
_RANKINGS = frozenset({"idxmax", "argmax", "nlargest", "sort_values", "rank", "corr"})
_MEASURES = (STATISTICS | _RANKINGS) - {"min", "nanmin"}
_FLATTENINGS = frozenset({"melt", "stack", "to_numpy", "values"})
OPERATIONS = _COUNTS | _MEASURES | _FLATTENINGS
# After these, a row's label is no longer its position in the table.
_RELABELLINGS = frozenset({"reset_index", "merge", "melt", "concat", "set_index", "pivot_table"})
_ASKS_FOR_ALL = r"including (the )?(sub)?total|含(合计|小计|总计)"


def _mixed_columns(op: Op, table: pd.DataFrame) -> str | None:
    """Give a total column that is taken together with one of its parts."""
    source = op.source
    if not isinstance(source, FRAMES) or op.name in _COUNTS:
        return None
    labels = source.index
    if isinstance(source, pd.DataFrame):
        position = 0 if op.name in STATISTICS - {"agg", "quantile"} else None
        if op.name == "melt":
            labels = pd.Index(op.value.iloc[:, -2].unique())
        elif op.name in _FLATTENINGS or op.argument(position, "axis", 0) in (1, "columns", None):
            labels = source.columns
    for total, parts in table.attrs.get("total_columns", {}).items():
        if total in labels and any(part in labels for part in parts):
            return str(total)
    return None


def _which_are_totals(op: Op, rows: Any, table: pd.DataFrame) -> Any:
    """Rows are known by their position in the table while they keep it, and else by a value."""
    is_relabelled = any(
        one.name in _RELABELLINGS
        or one.is_sql
        or "ignore_index" in one.kwargs
        or (one.name == "groupby" and not isinstance(op.source, GROUPED))
        for one in list(op.chain())[1:]
    )
    if (
        rows.index.dtype.kind == "i"
        and isinstance(op.source, (*FRAMES, *GROUPED))
        and not is_relabelled
    ):
        return rows.index.isin(table.attrs["total_rows"])
    numbers = table.select_dtypes("number").to_numpy(dtype=float, na_value=np.nan)
    is_total = np.isin(np.arange(len(table)), table.attrs["total_rows"])
    only_totals = np.setdiff1d(numbers[is_total], numbers[~is_total])
    own = pd.DataFrame(rows).select_dtypes("number").to_numpy(dtype=float, na_value=np.nan)
    return np.isin(own, only_totals).any(axis=1)


def _mixed_rows(op: Op, table: pd.DataFrame) -> int:
    """Give the number of total rows that are taken together with other rows."""
    source = op.source
    rows = source.obj if isinstance(source, GROUPED) else source
    rows = rows if isinstance(rows, pd.DataFrame) else column_of(rows)
    is_across = isinstance(source, pd.DataFrame) and op.argument(None, "axis") in (1, "columns")
    if rows is None or is_across or op.name in _FLATTENINGS or not table.attrs.get("total_rows"):
        return 0
    if op.name == "sort_values" and isinstance(rows, pd.DataFrame):
        rows = rows[op.argument(0, "by")]
    marks = pd.Series(_which_are_totals(op, rows, table))
    counted = pd.Series(True, index=marks.index)
    if op.name not in _COUNTS:
        numbers = pd.DataFrame(rows).select_dtypes(["number", "bool"])
        # In a sum of a condition, only the rows that meet it count.
        counted[:] = numbers.fillna(0).astype(bool).any(axis=1).to_numpy()
    if isinstance(source, GROUPED):
        groups = op.source.ngroup().to_numpy()
    elif op.name == "pivot_table" and (keys := op.argument(1, "index")) is not None:
        groups = source.groupby(keys).ngroup().to_numpy()
    else:
        groups = np.zeros(len(marks))
    counts = marks[counted].groupby(groups[counted]).agg(["sum", "size"])
    mixed = int(counts["sum"][counts["sum"] < counts["size"]].sum())
    return mixed or (len(rows) if marks.all() and _holds_own_total(rows) else 0)


def _holds_own_total(rows: Any) -> bool:
    """Subtotals are the parts of a grand total."""
    is_numbers = isinstance(rows, pd.Series) and rows.dtype.kind in "iuf" and rows.count() > 2
    return is_numbers and bool(np.isclose(2 * rows.max(), rows.sum(), rtol=1e-3))


def has_totals(table: object) -> bool:
    return bool(getattr(table, "attrs", {}).keys() & {"total_rows", "total_columns"})


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    tables = (context.tables.in_memory.get(name) for name in str(op.table).split(" + "))
    table = next((table for table in tables if has_totals(table)), None)
    if table is None or not context.first_time(op):
        return None
    column, count = _mixed_columns(op, table), _mixed_rows(op, table)
    if not (column or count):
        return None

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        if derivation.asks(_ASKS_FOR_ALL) or not derivation.reaches_result(op, _only_steers):
            return None
        if op.name in _FLATTENINGS and not any(
            later.name in _MEASURES for later in derivation.after(op, _filters)
        ):
            return None
        if op.name == "shape" and all(t.argument(0) == 1 for t in derivation.takers.get(op, [op])):
            return None
        if column:
            return warn("totals", op.line, case="column", column=column)
        return warn("totals", op.line, n=count, table=op.table)

    return suspicion


def _filters(op: Op) -> bool:
    return op.step is not None and op.step.kind == "filter"


def _only_steers(op: Op) -> bool:
    return op.name in ("range", "print")
