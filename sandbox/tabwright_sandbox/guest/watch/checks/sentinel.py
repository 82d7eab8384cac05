"""This check finds a code for "missing", such as -999, inside a statistic."""

import ast
from typing import Any

import numpy as np
import pandas as pd

from tabwright_common.missing import SENTINELS, is_sentinel, sentinel_days
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import STATISTICS, column_of, named, sample
from ..evidence.comparisons import column_behind
from ..evidence.keys import aggregates
from ..record.context import CheckContext
from ..record.derivation import EVERY, Derivation, Suspicion
from ..record.difference import Alternative
from ..record.graph import GROUPED, Op

_ARITHMETIC = frozenset({"add", "sub", "mul", "div"})
_LOWEST = frozenset({"min", "nanmin", "idxmin", "nsmallest"})
_HIGHEST = frozenset({"max", "nanmax", "idxmax", "nlargest"})
OPERATIONS = (
    STATISTICS | _ARITHMETIC | _LOWEST | _HIGHEST | {"corr", "pearsonr", "corrcoef", "<store>"}
)
_ASKS_ABOUT_CODES = r"outlier|sentinel|placeholder|\braw\b|anomal|异常|-?99\b|-1\b"


def _code_in(series: Any) -> tuple[Any, int] | None:
    """Give a sentinel that lies apart from every other value, and the rows that hold it."""
    if series.dtype.kind == "M":
        days = sample(series).dropna().dt.tz_localize(None)
        day = next(iter(sentinel_days(days.to_numpy()) if len(days) else ()), None)
        return (day, int((series.dt.tz_localize(None).dt.floor("D") == day).sum())) if day else None
    if series.dtype.kind not in "iuf" or len(series) < 4:
        return None
    values = np.asarray(sample(series.array), dtype=float)
    for code in {np.fmin.reduce(values), np.fmax.reduce(values)} & SENTINELS:
        if is_sentinel(code, count := int((series == code).sum()), values):
            return f"{code:g}" if abs(code) < 1e5 else int(code), count
    return None


def _measured(op: Op) -> list[tuple[Any, str, Any]]:
    """Give each column that enters: its values, its name, and any label in its frame."""
    source = op.source.obj if isinstance(op.source, GROUPED) else op.source
    spelt_out = aggregates(op) or {}
    measured = [column for column, functions in spelt_out.items() if functions & STATISTICS]
    if spelt_out and not measured:
        return []
    if isinstance(source, pd.DataFrame) and op.subject:
        names = [name for name in source.columns if name in (measured or op.mentions())]
        names = names or list(op.subject.selects or source.columns[:40])
        return [(source[name], f"`{name}`", name) for name in names]
    found = []
    for operand in op.operands()[:2]:
        series = column_of(source if operand is op.subject else operand.value)
        if series is not None and not _is_computed(operand):
            found.append((series, named(operand), None))
    return found


def _is_computed(op: Op) -> bool:
    """A computed value that happens to equal a sentinel is none."""
    computing = (
        STATISTICS | _ARITHMETIC | {"diff", "size", "count", "value_counts", "map", "cat.codes"}
    )
    return any(one.name in computing or one.notes.get("aggregated") for one in op.chain())


def _accumulated(op: Op, context: CheckContext) -> list[tuple[Any, str, Any]]:
    """Give the column behind `total += value` in a loop over every row."""
    cell = op.kwargs["value"]
    if not (op.site and isinstance(op.site.node, ast.AugAssign)) or cell.last_step:
        return []
    return [(column_behind(op, cell, context), named(cell), None)]


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    found = []
    for series, name, label in _accumulated(op, context) if op.name == "<store>" else _measured(op):
        if isinstance(series, pd.Series) and (code := _code_in(series)):
            low = str(code[0]).startswith(("-", "00", "17", "18", "19"))
            if op.name not in (_HIGHEST if low else _LOWEST):
                known = label is None or any(label in t.columns for t in context.tables.values())
                found.append((*code, len(series), name if known else None, label, series.name))
    if not found:
        return None

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        needs = derivation.needs[op] | op.mentions()
        picks = [taker.argument(0) for taker in derivation.takers.get(op, ()) if taker.name == "[]"]
        needs = frozenset(picks) if picks and all(isinstance(p, str) for p in picks) else needs
        if derivation.asks(_ASKS_ABOUT_CODES) or not derivation.reaches_result(op, _screens):
            return None
        if op.name in _ARITHMETIC and not any(
            later.name in STATISTICS for later in derivation.after(op, _screens)
        ):
            return None
        if op.name == "<store>" and any(
            o.column == op.column and _screens(o) for o in derivation.ops
        ):
            return None
        for code, count, total, name, label, column in found:
            if label is None or EVERY in needs or label in needs:
                other = _without(derivation, context.loaded(op, column), code)
                if other and not other.differs:
                    continue
                cells = {"found": str(code), "other": other and other.shown}
                return warn("sentinel", op.line, column=name, n=count, rows=total, cells=cells)
        return None

    return suspicion


def _without(derivation: Derivation, loaded: Any, code: Any) -> Alternative | None:
    if loaded is None or loaded.dtype.kind not in "iuf" or not isinstance(code, str | int):
        return None
    is_code = (loaded == float(code)).to_numpy(bool, na_value=False)
    return derivation.rerun.without_cells(loaded, is_code) if is_code.any() else None


def _screens(op: Op) -> bool:
    """A statistic that only sets a threshold is how code finds the sentinels."""
    return op.name in ("gt", "ge", "lt", "le", "ne", "between", "replace", "where", "mask") or (
        op.step is not None and op.step.kind == "filter"
    )
