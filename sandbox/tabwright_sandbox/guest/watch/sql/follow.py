"""This module follows a query that has run, or else says that it could not."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from tabwright_sandbox.protocol.warning import warn

from ..record.context import CheckContext
from ..record.graph import Op
from ..record.lineage import inherit
from .ordering import sorting
from .probe import Probe, TooCostly
from .query import NotFollowed, Query, Stored
from .rows import Rows, Tracer, blank
from .scope import Scope


def follow(
    query: Query,
    context: CheckContext,
    inspect: Callable[[Op], None],
    seconds: float,
    count: int | None,
    frame: pd.DataFrame | None = None,
    first_only: bool = False,
) -> Op:
    """Give the last op of a query. It ran for `seconds` and gave `count` rows, if that is known."""
    queries = list(query.closure())
    words = frozenset(word for one in queries for word in one.words)
    named = words if all(one.names_its_columns() for one in queries) else None
    probe = Probe(seconds + sum(one.seconds for one in queries), named)
    tracer = Tracer(query, probe, context, inspect)
    try:
        rows = Scope(tracer, query).whole()
        last = _as_fetched(tracer, rows, count, frame, first_only)
        if skipped := tracer.skipped:
            _unchecked(last, "cost", skipped.line)
    except Exception as error:
        # DuckDB and sqlglot raise many kinds of error for what one reads and the other does not.
        last = _opaque(query, words)
        _unchecked(last, "cost" if isinstance(error, TooCostly) else "sql", last.line)
        last.notes["cause"] = error.with_traceback(None)
    finally:
        probe.close()
    given = [op for one in queries for op in one.given if not op.has_columns and not op.reference]
    last.influences += given
    _keep_rows(tracer, query)
    for op in tracer.ops:
        op.release()
        for key in ("ranked", "rows", "source", "gaps", "wanted"):
            op.notes.pop(key, None)
    return last


def _as_fetched(tracer: Tracer, rows: Rows, count: int | None, frame: Any, first_only: bool) -> Op:
    if None not in (count, rows.count) and count != rows.count and not rows.is_estimate:
        raise NotFollowed  # The watcher's reading of the query is not DuckDB's.
    if count is not None and rows.step and rows.step.is_estimate:
        step = rows.step
        step.rows_out, step.is_estimate = count, False
    op = rows.op
    if frame is not None and list(frame.columns) != rows.columns:
        op = tracer.renamed(rows, list(frame.columns))
    if frame is not None and rows.sample is None:
        op = _ranked(tracer, op, frame)
    if first_only and "ranking" in op.notes:
        op = tracer.make("head", None, blank(1, rows.columns), op, tracer.literal(1))
        tracer.check(op, rows).notes.pop("ranking", None)
    return op


def _ranked(tracer: Tracer, op: Op, frame: pd.DataFrame) -> Op:
    """The order of a slow query's rows shows in its result, from which pandas may take the top."""
    last = (one for one in op.chain() if not (one.selects or one.name in ("assign", "head")))
    sort = next(last)
    if sort.name != "sort_values" or not set(keys := sort.argument(0)) <= set(frame.columns):
        return op
    op = sorting(tracer, op, frame[keys], None)
    tracer.inspect(op)
    return op


def _keep_rows(tracer: Tracer, query: Query) -> None:
    """Listing a step's rows later takes the frames that the query read, if there is room."""
    sources = (source for one in query.closure() for source in one.scope.values())
    made = {s.op: s.data for s in sources if isinstance(s, Stored) and s.op.name != "<table>"}
    cost = sum(data.size for data in made.values() if isinstance(data, pd.DataFrame))
    if cost <= tracer.context.room:
        tracer.context.room -= cost
        return
    for op in tracer.ops:
        if step := op.step or op.notes.get("uncounted"):
            step.rows = None


def _opaque(query: Query, words: frozenset[str]) -> Op:
    """All that is known is which tables the query reads, and the words in it."""
    reads = Op("<block>", query.place.call)
    reads.words, reads.influences = words, query.stored()
    inherit(reads, None)
    op = Op("<sql>", query.place.call, reads)
    inherit(op, None)
    return op


def _unchecked(op: Op, case: str, line: int | None) -> None:
    warning = warn("not_checked", line, case=case)
    op.suspicions = [*op.suspicions, lambda derivation: warning]
