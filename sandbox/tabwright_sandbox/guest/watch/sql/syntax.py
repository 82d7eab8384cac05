"""This module answers questions about the parts of a parsed query."""

import functools
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sqlglot import exp

from ...sql import connection
from .rows import Source

_AROUND_AGGREGATE = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)


def own_parts(node: exp.Expr) -> Iterator[exp.Expr]:
    """Give the node and all below it, apart from what is inside subqueries."""
    return node.walk(bfs=False, prune=lambda part: isinstance(part, exp.Query))


def columns_in(node: exp.Expr) -> list[exp.Column]:
    return [p for p in own_parts(node) if isinstance(p, exp.Column) and not p.is_star]


def conjuncts(node: exp.Expr | None) -> list[exp.Expr]:
    if node is None:
        return []
    if isinstance(node, exp.Where | exp.Having | exp.Qualify | exp.Paren):
        return conjuncts(node.this)
    if isinstance(node, exp.And):
        return [*conjuncts(node.left), *conjuncts(node.right)]
    return [node]


def resolve(node: exp.Expr, sources: Sequence[Source]) -> tuple[Source, str] | None:
    """Give the source of a column, and its name as that source spells it."""
    if not isinstance(node, exp.Column):
        return None
    parts = [part.name.lower() for part in node.parts]
    aliased = [(s, name) for s in sources for a, name in pairwise(parts) if s.alias.lower() == a]
    # In `address.city`, the first part may also be a column that holds records.
    for source, wanted in aliased or [(source, parts[0]) for source in sources]:
        for name in source.columns:
            if name.lower() == wanted:
                return source, name
    return None


def is_within(node: exp.Expr, sources: Sequence[Source]) -> bool:
    found = columns_in(node)
    return bool(found) and all(resolve(column, sources) for column in found)


def is_constant(node: exp.Expr) -> bool:
    varying = (exp.Column, exp.Query, exp.Star, exp.Window, exp.Explode, exp.Rand)
    return not any(isinstance(part, varying) or is_aggregate(part) for part in node.walk())


def function_of(node: exp.Expr) -> exp.Expr:
    """Give the call in `sum(x) FILTER (...)` and the like."""
    while isinstance(node, _AROUND_AGGREGATE):
        node = node.this
    return node


def function_name(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


def is_aggregate(node: exp.Expr) -> bool:
    call = function_of(node)
    if isinstance(call, exp.Anonymous):
        return call.name.lower() in _aggregate_names()
    return isinstance(call, exp.AggFunc | exp.List) and not (
        isinstance(call, exp.List) and len(call.expressions) != 1
    )


def aggregates_in(node: exp.Expr) -> Iterator[exp.Expr]:
    """Give those that reduce the query's own rows, which a window function does not."""
    if isinstance(node, exp.Window):
        parts: list[exp.Expr] = [p for p in node.iter_expressions() if p is not node.this]
        parts += function_of(node.this).iter_expressions()
    elif is_aggregate(node):
        yield node
        return
    else:
        parts = [] if isinstance(node, exp.Query) else list(node.iter_expressions())
    for part in parts:
        yield from aggregates_in(part)


@functools.cache
def _aggregate_names() -> frozenset[str]:
    """sqlglot does not know them all. A few are macros over other aggregates."""
    query = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
    with connection().cursor() as cursor:
        names = {name for (name,) in cursor.sql(query).fetchall()}
    return frozenset(names | {"geomean", "geometric_mean", "wavg", "weighted_avg"})


def tested_for_gaps(node: exp.Expr) -> exp.Column | None:
    """Give the column of `column IS NOT NULL`."""
    test = node.this.unnest() if isinstance(node, exp.Not) else None
    is_gap_test = isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)
    return test.this if test and is_gap_test and isinstance(test.this, exp.Column) else None


def arguments(call: exp.Expr) -> list[exp.Expr]:
    """Give what an aggregate takes, without DISTINCT, ORDER BY, FILTER or a star."""
    wrappers = (exp.Distinct, exp.Order, exp.Ordered, exp.Where, exp.AggFunc, exp.IgnoreNulls)
    found = []
    for part in call.iter_expressions():
        is_own_call = part is call.this and isinstance(call, exp.Filter | exp.WithinGroup)
        is_inner = isinstance(part, exp.AggFunc) and not isinstance(call, exp.IgnoreNulls)
        if is_own_call or (isinstance(part, wrappers) and not is_inner):
            found += arguments(part)
        elif not part.is_star:
            found.append(part)
    return found


def branches(node: exp.Expr) -> list[tuple[exp.Expr | None, exp.Expr]]:
    """Give each test with its outcome. ELSE has no test."""
    found: list[tuple[exp.Expr | None, exp.Expr]] = []
    for branch in node.args.get("ifs") or [node]:
        test = branch.this
        if isinstance(node, exp.Case) and node.this:
            test = exp.EQ(this=node.this.copy(), expression=test.copy())
        found.append((test, branch.args["true"]))
    default = node.args.get("default") or node.args.get("false")
    return [*found, (None, default)] if default else found
