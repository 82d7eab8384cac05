"""A sample proves no absence, so this module looks in all the rows for what a sample lacks."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sqlglot import exp

from ..record.graph import Op
from .probe import quote
from .query import sql
from .values import Values

VALUE = "__value"
_MOST_SEARCHES = 3
"""A search ends at its first row, but one pass for all is quicker than many that find none."""


def add_witnesses(each: Values, subject: Op, node: exp.Expr, tests: Sequence[str]) -> bool:
    """Add to an op's values one that meets each test of `VALUE`, where the data has one."""
    rows, tracer = each.rows, each.tracer
    source = subject.notes.get("source") if subject.raw else None
    # The checks have only the first rows of a table on disk to tell what else it holds.
    on_disk = source and subject.table in tracer.context.on_disk
    if not tests or rows.sample is None or (rows.is_whole and not on_disk):
        return False
    if source:
        values = f"SELECT {quote(subject.column or node.name)} AS {VALUE} {source.full}"
    else:
        values = f"SELECT {each.scope.rendered(node)} AS {VALUE} {rows.full}"
    queries = [f"FROM ({values}) WHERE {test} LIMIT 1" for test in tests]
    if len(tests) > _MOST_SEARCHES:
        queries = [f"SELECT DISTINCT * FROM ({values}) WHERE {' OR '.join(tests)}"]
    if found := [one[VALUE] for one in map(tracer.probe.frame, queries) if len(one)]:
        subject.value = pd.concat([*found, subject.value], ignore_index=True)
    return bool(found)


def telling(name: str, constants: Sequence[tuple[exp.Expr, Any]], series: Any) -> list[str]:
    """Give tests for the rows that decide the checks of a comparison, and that `series` lacks."""
    if not isinstance(series, pd.Series):
        return []
    sought = constants if name in ("eq", "ne", "isin") else ()
    if series.dtype.kind != "M":
        return [f"{VALUE} = {sql(node)}" for node, one in sought if not series.isin([one]).any()]
    tests = [f"{VALUE} = {sql(node)}" for node, _ in sought]
    has_times = not pd.DatetimeIndex(series.dropna()).is_normalized
    if has_times and name in ("eq", "le", "lt", "between"):
        day = f"CAST({sql(constants[-1][0])} AS TIMESTAMP)"
        tests.append(f"{VALUE} > {day} AND {VALUE} < {day} + INTERVAL 1 DAY")
    return tests
