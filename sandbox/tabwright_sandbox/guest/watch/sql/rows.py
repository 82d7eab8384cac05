"""This module defines the rows at one point of a query, and makes the ops that describe them."""

import collections
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sqlglot import exp

from ...sql import connection
from ..record.context import CheckContext
from ..record.graph import Op, RowChange
from ..record.lineage import inherit
from . import probe
from .probe import Probe, quote
from .query import Query

LISTED_ROWS = 100_000
_FEWEST_TO_ESTIMATE = 100


@dataclass(frozen=True, eq=False)
class Source:
    """This is one item of a FROM clause."""

    alias: str
    columns: list[str]
    op: Op
    full: str


@dataclass(frozen=True)
class Rows:
    """`full` and `sample` are each a query without its select list, such as `FROM t WHERE x`."""

    op: Op
    columns: list[str]
    full: str
    sample: str | None
    """It gives the rows that the checks see. It is None where seeing any would cost too much."""
    count: int | None = None
    seen: int = 0
    """The sample has this many rows."""
    is_whole: bool = True
    """The sample is all the rows."""
    is_estimate: bool = False
    is_large: bool = False
    """Running `full` reads a large table."""
    step: RowChange | None = None
    """This step gave the rows their number."""
    sources: Sequence[Source] = ()
    notes: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """It holds what is known of computed columns, by name."""

    def _mapped(self, change: Callable[[str], str]) -> "Rows":
        return replace(self, full=change(self.full), sample=self.sample and change(self.sample))

    def then(self, clause: str) -> "Rows":
        return self._mapped(lambda tail: f"{tail} {clause}")

    def nested(self, items: str = "*", then: str = "", alias: str = "__inner") -> "Rows":
        return self._mapped(lambda tail: f"FROM (SELECT {items} {tail} {then}) AS {quote(alias)}")

    def without(self, other: "Rows") -> str:
        return f"FROM (SELECT * {self.full} EXCEPT ALL SELECT * {other.full})"


class Names(Protocol):
    """These are the tables, views and CTEs that a query can name."""

    def source(self, node: exp.Expr, select: exp.Select) -> Rows:
        """Give the rows of an item of a FROM clause."""

    def inner(self, node: exp.Expr) -> tuple[Rows, list[exp.Column]]:
        """Give a subquery's rows, and the columns that it takes from the query around it."""

    def rendered(self, node: exp.Expr) -> str:
        """Give SQL that the probe can run."""

    def reads_large(self, node: exp.Expr) -> bool:
        """Tell whether a subquery in an expression reads a large table."""


def no_values() -> pd.Series:
    return pd.Series([], dtype=float)


def blank(
    rows: int, columns: Sequence[str], known: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Give a frame of the right shape that takes no memory, apart from its `known` columns."""
    rest = [name for name in dict.fromkeys(columns) if name not in (known or ())]
    frame = pd.DataFrame(np.broadcast_to(np.nan, (rows, len(rest))), columns=rest, copy=False)
    return pd.concat([frame, pd.DataFrame(known)], axis=1) if known else frame


class Tracer:
    """It makes the ops of one query, and of those that the query builds on."""

    def __init__(
        self, query: Query, probe: Probe, context: CheckContext, inspect: Callable[[Op], None]
    ) -> None:
        self.query, self.probe, self.context, self.inspect = query, probe, context, inspect
        self.ops: list[Op] = []
        self.skipped: Op | None = None
        """This is the first op that went unchecked, because its rows were out of reach."""
        self._numbers = collections.Counter[object]()

    def shown(self, node: exp.Expr) -> str:
        return self.query.place.shown(node)

    def literal(self, value: Any, node: exp.Expr | None = None, text: str | None = None) -> Op:
        op = Op("<literal>") if text is None else self._op("<literal>", node, text)
        op.value = value
        return op

    def _op(self, name: str, node: exp.Expr | None, text: str) -> Op:
        self._numbers[key := (self.query, name, text)] += 1
        op = Op(name, self.query.place.site(name, node, text, self._numbers[key]))
        op.notes["pass"] = self.query.tree
        self.ops.append(op)
        return op

    def make(
        self,
        name: str,
        node: exp.Expr | None,
        value: Any,
        subject: Op | None,
        *args: Op,
        text: str | None = None,
        kwargs: dict[str, Op] | None = None,
        influences: Sequence[Op] = (),
    ) -> Op:
        op = self._op(name, node, self.shown(node) if text is None and node else text or name)
        op.subject, op.args, op.kwargs = subject, args, kwargs or {}
        op.influences += influences
        inherit(op, value)
        return op

    def selection(self, subject: Op, names: list[str], rows: int) -> Op:
        """Give the op that takes some columns of a frame."""
        op = self.make("[]", None, blank(rows, names), subject)
        op.selects, op.raw = tuple(names), subject.raw
        ranking = subject.notes.get("ranking")
        if ranking and not set(names) <= ranking.keys:
            op.notes["ranking"] = ranking
        return op

    def renamed(self, rows: Rows, names: list[str]) -> Op:
        """Give the op that has the same columns under other names."""
        new = dict(zip(rows.columns, names, strict=True))
        taken = {
            name: self.make("[]", None, no_values(), rows.op, self.literal(old))
            for old, name in new.items()
            if old != name
        }
        op = self.make("assign", None, blank(rows.seen, names), rows.op, kwargs=taken)
        if ranking := rows.op.notes.get("ranking"):
            op.notes["ranking"] = ranking._replace(keys={new.get(key, key) for key in ranking.keys})
        return self.selection(op, names, rows.seen)

    def check(self, op: Op, rows: Rows) -> Op:
        """Show an op to the checks. It was computed from `rows`."""
        if rows.sample is None:
            self.skipped = self.skipped or op
        else:
            op.notes["sampled"] = not rows.is_whole
            self.inspect(op)
        return op

    def values(self, rows: Rows, items: Sequence[str]) -> list[pd.Series]:
        """Give expressions over the sample, row for row."""
        if rows.sample is None or not items:
            return [no_values() for _ in items]
        listed = ", ".join(f"{item} AS __value_{n}" for n, item in enumerate(items))
        frame = self.probe.frame(f"SELECT {listed} {rows.sample} LIMIT {probe.WHOLE}")
        return [_comparable(column) for _, column in frame.items()]

    def exactly(self, rows: Rows) -> Rows:
        """A grouping or a ranking of a sample says little, so it takes all the rows or none."""
        if rows.is_whole:
            return rows
        if self.probe.is_quick and rows.sample is not None:
            seen = min(rows.count or 0, probe.WHOLE)
            return replace(rows, sample=rows.full, seen=seen, is_whole=True)
        return replace(rows, sample=None, seen=0)

    def counted(self, rows: Rows, before: Rows) -> Rows:
        """Count the rows that a clause leaves, or estimate them from those `before` it."""
        if rows.sample is None:
            return replace(rows, count=None, seen=0)
        seen = self.probe.count(rows.sample)
        rows = replace(rows, count=seen, seen=min(seen, probe.WHOLE), is_estimate=False)
        if rows.is_whole:
            return replace(rows, is_whole=seen <= probe.WHOLE)
        worth_it = self.probe.is_quick or seen < _FEWEST_TO_ESTIMATE
        if worth_it and (count := self.probe.count_if_cheap(rows.full)) is not None:
            if count <= probe.WHOLE and self.probe.is_quick:
                return replace(rows, sample=rows.full, count=count, seen=count, is_whole=True)
            return replace(rows, count=count)
        estimate = round((before.count or 0) * seen / max(before.seen, 1))
        return replace(rows, count=estimate, is_estimate=True)

    def step(self, op: Op, kind: str, before: Rows, after: Rows, **fates: str) -> Rows:
        """Make an op a step of the receipt. `fates` has a query for each sort of its rows."""
        if op.table is None:
            return replace(after, op=op, step=None)
        step = RowChange(op, kind, before.count or 0, after.count or 0)
        step.rows = _lister(self.probe.frames, {"kept": after.full} | fates)
        if before.count is None or after.count is None:
            self.skipped, op.notes["uncounted"] = self.skipped or op, step
            return replace(after, op=op, step=None)
        op.step = op.last_step = step
        step.is_estimate = after.is_estimate
        return replace(after, op=op, step=step)


def _comparable(values: pd.Series) -> pd.Series:
    """SQL compares and groups lists and records, which pandas cannot hash."""
    is_nested = values.dtype == object and not all(
        map(pd.api.types.is_hashable, values.dropna()[:1])
    )
    return values.map(lambda value: (str(value),), na_action="ignore") if is_nested else values


def _lister(
    frames: Mapping[str, pd.DataFrame], fates: Mapping[str, str]
) -> Callable[[], dict[str, Any]]:
    def rows() -> dict[str, Any]:
        found = {}
        with connection().cursor() as cursor:
            for name, frame in frames.items():
                cursor.register(name, frame)
            for fate, query in fates.items():
                frame = cursor.sql(f"FROM ({query}) LIMIT {LISTED_ROWS + 1}").df()
                cut = f" (first {LISTED_ROWS:,})" if len(frame) > LISTED_ROWS else ""
                found[fate + cut] = frame.iloc[:LISTED_ROWS]
        return found

    return rows
