"""This check finds a plain mean of the means of groups that differ in size."""

import re

import pandas as pd

from tabwright_common.roles import name_suggests
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import named
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import GROUPED, ROW_CHOICES, Op

_MEANS = frozenset({"mean", "average", "nanmean", "fmean"})
OPERATIONS = _MEANS | {"agg", "aggregate", "apply", "pivot_table", "div", "count", "size"}
_HANDING_ON = ROW_CHOICES | {"round", "float", "append", "unstack", "stack", "to_dict", "array"}
_HANDING_ON |= {"<value>", "<loop>", "<store>", "rename", "to_frame", "add", "sum", "mul", "Series"}
_MEAN_WORD = r"average|\bmeans?\b|\bavg|平均|均值"
_ASKS_FOR_IT = (
    rf"({_MEAN_WORD})[^.?,，。]*({_MEAN_WORD})|unweighted|equal(ly)? weight"
    r"|equally|macro|typical|简单平均"
    r"|(daily|weekly|monthly) (average|mean)"
)


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    # Counting the groups costs time, so only code that could average twice pays for it.
    twice = len(re.findall(r"mean|average|len\(|pivot_table", context.source)) > 1
    if (twice or op.is_sql) and (sizes := _group_sizes(op)) and sizes[0] != sizes[1]:
        op.notes["group sizes"] = sizes
    if op.name in ("count", "size") and isinstance(op.source, GROUPED) and op.value.ndim == 1:
        op.notes["counts"] = op.value.min(), op.value.max()
    counts = op.args[0].notes.get("counts", ()) if op.name == "div" and op.args else ()
    if len(set(counts)) == 2 and op.subject and op.subject.name == "sum":
        op.notes["group sizes"] = counts
    if op.name in _MEANS and op.subject:
        op.notes["mean of"] = op.subject.rows
    divides_by_count = (
        op.name == "div"
        and op.args
        and (
            op.args[0].name == "len"
            or (op.args[0].table is None and op.argument(0) in (2, 3, 4, 5))
        )
    )
    if not (op.name in _MEANS or divides_by_count) or op.subject is None:
        return None
    sizes, name = _sizes_behind(op.subject), named(op.subject)
    if sizes:
        found = warn("average_of_averages", op.line, least=sizes[0], most=sizes[1])
    elif op.name in _MEANS and (weights := _weights_beside(op.subject, context)):
        found = warn("average_of_averages", op.line, case="column", column=name, weights=weights)
    else:
        return None

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        threshold = not derivation.reaches_result(
            op, lambda later: later.name in ("gt", "lt", "ge", "le")
        )
        return (
            None if "weights" in op.kwargs or threshold or derivation.asks(_ASKS_FOR_IT) else found
        )

    return suspicion


def _group_sizes(op: Op) -> tuple[int, int] | None:
    source = op.source
    if op.name == "pivot_table" and op.argument(3, "aggfunc", "mean") == "mean":
        keys = [
            k for k in (op.argument(1, "index"), op.argument(2, "columns")) if isinstance(k, str)
        ]
        source = source.groupby(keys) if keys else None
    elif op.name not in _MEANS and "mean" not in op.mentions():
        return None
    if not isinstance(source, GROUPED):
        return None
    sizes = source.size()
    sizes = sizes["size"] if isinstance(sizes, pd.DataFrame) else sizes
    sizes = sizes[sizes > 0]
    return (int(sizes.min()), int(sizes.max())) if len(sizes) else None


def _is_a_mean(grouped: Op, column: str | None) -> bool:
    """Tell whether, of several aggregates, the one that is being averaged is the mean."""
    first = grouped.argument(0)
    spec = first if isinstance(first, dict) else {k: v.value for k, v in grouped.kwargs.items()}
    if grouped.name.startswith("agg") and column in spec:
        return "mean" in str(spec[column])
    return not isinstance(first, list) or column == "mean"


def _sizes_behind(start: Op) -> tuple[int, int] | None:
    pending, sizes, columns = [start], set(), set()
    seen: set[Op] = set()
    while pending and len(seen) < 200:
        op = pending.pop()
        if op in seen:
            continue
        seen.add(op)
        if "group sizes" in op.notes:
            return op.notes["group sizes"] if _is_a_mean(op, start.column) else None
        if op.notes.get("mean of") and op.rows is None:
            sizes.add(op.notes["mean of"])
            columns.add(op.column)
        elif op.name == "mul" and all(one.table for one in op.operands()):
            return None  # Weighted.
        elif op.name in _HANDING_ON or (op.name in _MEANS and op.rows) or not op.operands():
            frame = op.reference is not None and op.name != "array"
            pending += [op.subject] if frame and op.subject else [*op.operands(), *op.influences]
    return (min(sizes), max(sizes)) if len(sizes) > 1 and len(columns) == 1 else None


def _weights_beside(op: Op, context: CheckContext) -> str | None:
    is_average = re.search(r"(^|[_ ])(avg|average|mean)($|[_ ])|平均", (op.column or "").lower())
    if not (is_average and op.raw and op.table and op.table in context.tables):
        return None
    table = context.tables[op.table]
    for name in table.columns:
        is_count = name != op.column and (name_suggests("count", name) or "size" in str(name))
        if is_count and table[name].dtype.kind in "iu" and table[name].min() < table[name].max():
            return str(name)
    return None
