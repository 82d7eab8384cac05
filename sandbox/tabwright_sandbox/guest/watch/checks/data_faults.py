"""This check finds a fault in the loaded data without which the answer would be another."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tabwright_common.roles import name_suggests
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import COUNTS, GAP_TESTS, MOST_ROWS, RANKINGS, SAMPLE, STATISTICS
from ..evidence.comparisons import compared_with
from ..evidence.keys import GROUPINGS
from ..faults import Fault
from ..faults.outliers import outlier
from ..faults.periods import incomplete_period
from ..faults.repeats import repeated_rows
from ..faults.stand_ins import stuck_value, zero_for_missing
from ..faults.units import mixed_units
from ..record.derivation import Derivation
from ..record.difference import Alternative

_MOST_CELLS = 1_000_000

_ADDS_UP = frozenset({"sum", "mean", "average", "nansum", "nanmean", "cumsum"})
_SCREENS = frozenset({"lt", "le", "gt", "ge", "ne", "between", "clip", "replace", "where", "mask"})
_BREAKDOWNS = GROUPINGS | {"resample"}
_MEASURES = STATISTICS | RANKINGS | {"corr", "pearsonr", "corrcoef", "<block>", "<loop>"}
# The question is about the fault itself, or says what to do with it.
_KNOWN_TO_THE_USER = {
    "repeated_rows": r"duplicat|repeat(s|ed|ing)\b|重复",
    "outlier": r"outlier|anomal|异常|离群",
    "mixed_units": r"\b(units? of measure|(same|different|mixed|which|what) units?)"
    r"|(计量|不同|什么)的?单位",
    "zero_for_missing": r"\bzeros?\b|为零|为 ?0",
    "stuck_value": r"\bstuck\b|\bmode\b|most (common|frequent)|众数",
    "incomplete_period": r"so far|to date|\b[ym]td\b|partial|incomplete|至今|截至|目前",
}
_PERIODS = {
    "week": r"""['"]1?W(-[A-Z]{3})?['"]|(?i:\bweek(ofyear)?\b)|%[UWV]""",
    "month": r"""['"]1?M[ES]?['"]|(?i:\bmonth(_?name)?\b)|%[mbB](?!.?%d)|\[:7\]""",
    "quarter": r"""['"]1?Q[ES]?['"]|(?i:\bquarter\b)""",
    "year": r"""['"]1?[YA][ES]?['"]|(?i:\byear\b)|%Y['"]|\[:4\]""",
}


def review(derivation: Derivation) -> list[AnswerWarning]:
    # These have said already why some rows do not belong.
    if derivation.found & {"totals", "sentinel"}:
        return []
    found: dict[str, AnswerWarning] = {}
    for name, columns in derivation.columns().items():
        table = derivation.tables.in_memory.get(name)
        if table is None or len(table) > MOST_ROWS or not table.columns.is_unique:
            continue
        used = [column for column in columns if column in table.columns]
        for column, fault in _faults(derivation, table, used):
            if fault.kind in found or derivation.asks(_KNOWN_TO_THE_USER[fault.kind]):
                continue
            other = _without(derivation, name, column, fault)
            if other.differs if other else _moves_a_total(derivation, table, column, fault):
                # A period that the code picks out is not better for being empty.
                is_picked = fault.kind == "incomplete_period" and _compares_parts(derivation)
                cells = fault.cells | {"other": other.shown if other and not is_picked else None}
                facts = fault.facts | {"table": name, "column": column}
                found[fault.kind] = warn(fault.kind, None, cells=cells, **facts)
            elif other is None and derivation.rerun.ran_out:
                found["not_checked"] = warn("not_checked", case="time")
    return list(found.values())


def _faults(
    derivation: Derivation, table: pd.DataFrame, used: list[str]
) -> Iterator[tuple[str | None, Fault]]:
    names = {op.name for op in derivation.ops}
    if not names & (_MEASURES | COUNTS):
        return  # The rows are listed as they are, for the user to see.
    if fault := repeated_rows(table):
        yield None, fault
    unit = _period(derivation) if names & _BREAKDOWNS or _compares_parts(derivation) else None
    for column in used[: _MOST_CELLS // max(len(table), 1)]:
        if table[column].dtype.kind not in "iuf":
            if unit and (fault := incomplete_period(table[column], unit)):
                yield column, fault
        elif names & _MEASURES and _is_measured(derivation, column):
            knows_zeros = 0 in compared_with(derivation, column)
            if fault := _in_numbers(table, column, knows_zeros):
                yield column, fault


def _in_numbers(table: pd.DataFrame, column: str, knows_zeros: bool) -> Fault | None:
    values = table[column].to_numpy(float, na_value=np.nan)
    # A fault in many rows shows in evenly spaced ones, which spares a sound column the full look.
    step = len(values) // SAMPLE | 1
    if (step == 1 or mixed_units(values[::step], table.iloc[::step])) and (
        fault := mixed_units(values, table)
    ):
        return fault
    if (fault := outlier(values)) or knows_zeros:
        return fault
    if fault := zero_for_missing(values, column, table):
        return fault
    return stuck_value(values) if step == 1 or stuck_value(values[::step]) else None


def _is_measured(derivation: Derivation, column: str) -> bool:
    """A label is not, and neither is a column whose gaps are counted, since mending adds some."""
    if any(name_suggests(role, column) for role in ("identifier", "year", "calendar")):
        return False
    tests = (op for op in derivation.ops if op.name in GAP_TESTS and op.column in (None, column))
    return not any(t.name in _ADDS_UP for op in tests for t in derivation.takers.get(op, ()))


def _compares_parts(derivation: Derivation) -> bool:
    filters = [op for op in derivation.ops if op.step and op.step.kind == "filter"]
    return len(filters) > 1 and derivation.followed_by(filters[0], ("div", "sub"))


def _period(derivation: Derivation) -> str | None:
    """Give the shortest period that the code names, if it adds or counts, as a mean does not."""
    code = " ".join(derivation.rerun.sources())
    if not re.search(r"sum\b|count|\bsize\b|\blen\b|nunique|crosstab", code, re.IGNORECASE):
        return None
    named = (unit for unit, pattern in _PERIODS.items() if re.search(pattern, code))
    return next(named, None)


def _without(derivation: Derivation, name: str, column: Any, fault: Fault) -> Alternative | None:
    if fault.mended.dtype.kind == "b":
        return derivation.rerun.with_rows(name, fault.mended, fault.tolerance)
    loaded = derivation.tables.in_memory[name][column]
    if (gaps := np.isnan(fault.mended) & loaded.notna().to_numpy()).any():
        return derivation.rerun.without_cells(loaded, gaps, fault.tolerance)
    return derivation.rerun.with_column(loaded, fault.mended, fault.tolerance)


def _moves_a_total(derivation: Derivation, table: pd.DataFrame, column: Any, fault: Fault) -> bool:
    """Judge by the whole column, where the code is slow or draws, and so is not run again."""
    names = {op.name for op in derivation.ops}
    if fault.kind == "repeated_rows":
        is_mended = names & {"drop_duplicates", "duplicated", "nunique", "unique"}
        # The repeats may all be among the rows that were left out.
        is_filtered = any(op.step and op.step.kind == "filter" for op in derivation.ops)
        adds = names & (COUNTS | {"sum"}) and not (is_mended or is_filtered)
        return bool(adds and 1 - fault.mended.mean() > fault.tolerance)
    if fault.mended.dtype.kind == "b":
        return False
    own = {op.name for op in derivation.ops if op.column == column}
    is_screened = own & _SCREENS
    if is_screened or "query" in names or not own & _ADDS_UP:
        return False
    total = np.nansum if own & _ADDS_UP == {"sum"} else np.nanmean
    before, after = total(table[column].to_numpy(float, na_value=np.nan)), total(fault.mended)
    return bool(abs(before - after) > fault.tolerance * max(abs(before), abs(after)))
