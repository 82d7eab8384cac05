"""A code for "missing", such as -999, inside a statistic."""

import ast
from typing import Any

import numpy as np
import pandas as pd

from ..context import Context
from ..graph import GROUPED, Op
from ..story import EVERY, Finding, Story, Verdict
from .comparisons import column_behind
from .keys import aggregates
from .values import STATISTICS, column_of, named, rows, sample

_NINES = [float(10**digits - 1) for digits in range(2, 11)]
_HIGH = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 888, 8888, 998, 9998, 32767, 65535]
SENTINELS = frozenset({-1, -9, -32768, 2**31 - 1, *_HIGH, *(-code for code in _HIGH)})
_ARITHMETIC = frozenset({"add", "sub", "mul", "div"})
_LOWEST = frozenset({"min", "nanmin", "idxmin", "nsmallest"})
_HIGHEST = frozenset({"max", "nanmax", "idxmax", "nlargest"})
OPERATIONS = (
    STATISTICS | _ARITHMETIC | _LOWEST | _HIGHEST | {"corr", "pearsonr", "corrcoef", "<store>"}
)
_ASKS_ABOUT_CODES = r"outlier|sentinel|placeholder|\braw\b|anomal|异常|-?99\b|-1\b"


def _code_in(series: Any) -> tuple[Any, int] | None:
    """A sentinel that lies apart from every other value, and the rows that hold it."""
    if series.dtype.kind == "M":
        return _date_code_in(series)
    if series.dtype.kind not in "iuf" or len(series) < 4:
        return None
    values = np.asarray(sample(series.array), dtype=float)
    for code in {np.fmin.reduce(values), np.fmax.reduce(values)} & SENTINELS:
        rest = values[(values != code) & ~np.isnan(values)]
        rest = rest[~np.isin(rest, [c for c in SENTINELS if abs(c) >= abs(code) / 11 > 9])]
        if len(rest) < 2:
            continue
        count, low, high = int((series == code).sum()), rest.min(), rest.max()
        if code > 0:
            apart = code > 3 * max(high, -low) and (count > 1 or code > 10 * high)
        elif code >= -9:
            # Small negative numbers are real in a column of changes or on a scale around zero.
            apart = low >= 0 and count > 1 and high > 2 and (low > 0 or _is_spike(rest, count))
        else:
            apart = code < 3 * min(low, 0) and (low >= 0 or count > 1 or code < -100)
        if apart:
            return f"{code:g}" if abs(code) < 1e5 else int(code), count
    return None


def _is_spike(rest: Any, count: int) -> bool:
    return bool(rest.max() >= 10 and count > (rest == 0).sum())


def _date_code_in(series: Any) -> tuple[Any, int] | None:
    part = sample(series)
    for code in (part.min(), part.max()):
        if str(code)[:10] in ("1900-01-01", "1899-12-30", "1970-01-01", "9999-12-31", "2099-12-31"):
            rest = part[part != code]
            if min(abs(rest.min().year - code.year), abs(rest.max().year - code.year)) > 20:
                return str(code)[:10], int((series == code).sum())
    return None


def _measured(op: Op) -> list[tuple[Any, str, Any]]:
    """Each column that enters: its values, its name, and its label if it is one of a frame's."""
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
    return any(one.name in computing for one in op.chain())


def _accumulated(op: Op, context: Context) -> list[tuple[Any, str, Any]]:
    """The column behind `total += value` in a loop over every row."""
    cell = op.kwargs["value"]
    if not (op.site and isinstance(op.site.node, ast.AugAssign)) or cell.last_step:
        return []
    return [(column_behind(op, cell, context), named(cell), None)]


def inspect(op: Op, context: Context) -> Verdict | None:
    found = []
    for series, name, label in _accumulated(op, context) if op.name == "<store>" else _measured(op):
        if isinstance(series, pd.Series) and (code := _code_in(series)):
            low = str(code[0]).startswith(("-", "18", "19"))
            if op.name not in (_HIGHEST if low else _LOWEST):
                known = label is None or any(label in t.columns for t in context.tables.values())
                found.append((*code, len(series), name if known else "a column", label))
    if not found:
        return None

    def verdict(story: Story) -> Finding | None:
        needs = story.needs[op] | op.mentions()
        picks = [taker.argument(0) for taker in story.takers.get(op, ()) if taker.name == "[]"]
        needs = frozenset(picks) if picks and all(isinstance(p, str) for p in picks) else needs
        if story.asks(_ASKS_ABOUT_CODES) or not story.reaches_result(op, _screens):
            return None
        if op.name in _ARITHMETIC and not any(
            later.name in STATISTICS for later in story.after(op, _screens)
        ):
            return None
        if op.name == "<store>" and any(o.column == op.column and _screens(o) for o in story.ops):
            return None
        for code, count, total, name, label in found:
            if label is None or EVERY in needs or label in needs:
                text = (
                    f"computes with {name}, where {count:,} of {rows(total)} hold what looks like "
                    "a code for a missing value"
                )
                return Finding("sentinel", op.line, text, str(code))
        return None

    return verdict


def _screens(op: Op) -> bool:
    """A statistic that only sets a threshold is how code finds the sentinels."""
    return op.name in ("gt", "ge", "lt", "le", "ne", "between", "replace", "where", "mask") or (
        op.step is not None and op.step.kind == "filter"
    )
