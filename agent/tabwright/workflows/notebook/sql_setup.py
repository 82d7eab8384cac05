"""These lines make DuckDB behave in a notebook as it does in the sandbox."""

import ast
import re
from collections.abc import Collection, Iterable

from tabwright.core.sql import uses_sql

SETUP = """

import duckdb

duckdb.execute("SET GLOBAL TimeZone = 'UTC'")"""
SHARED_CONNECTION = """
# Every connection is to see the same tables.
duckdb.connect = lambda *args, **kwargs: duckdb.cursor()"""
COPIES = """
# A query never changes and a connection is shared, so neither needs a copy.
for _kind in (duckdb.DuckDBPyRelation, duckdb.DuckDBPyConnection):
    _kind.__deepcopy__ = lambda self, memo: self"""
FIRST_ROW = """
_fetching = [None, None]


def _fetchone(relation):
    if relation is not _fetching[0]:
        _fetching[:] = relation, None
        return next(iter(relation.limit(1).fetchall()), None)
    _fetching[1] = _fetching[1] or iter(relation.fetchall()[1:])
    return next(_fetching[1], None)


duckdb.DuckDBPyRelation.fetchone = _fetchone"""
FETCH = "fetch_rows"
FETCH_ROWS = f'''


def {FETCH}(value):
    """Give a query's rows as a DataFrame, or as their one cell."""
    if isinstance(value, (duckdb.DuckDBPyRelation, duckdb.DuckDBPyConnection)):
        rows = value.df()
        return rows.iat[0, 0] if rows.shape == (1, 1) else rows
    if type(value) is dict:
        return {{key: {FETCH}(item) for key, item in value.items()}}
    return type(value)(map({FETCH}, value)) if type(value) in (list, tuple) else value'''

_QUERIES = re.compile(r"sql|query|execute|table|view|from_df|from_query|query_df")
_FETCHES = re.compile(r"df|to_df|fetch\w*|show|arrow|to_arrow\w+")


def sql_setup(mentioned: Collection[str], reads_with_sql: bool) -> str:
    if not reads_with_sql and "duckdb" not in mentioned:
        return ""
    parts = {
        "connect": SHARED_CONNECTION,
        "deepcopy": COPIES,
        "fetchone": FIRST_ROW,
        FETCH: FETCH_ROWS,
    }
    return SETUP + "".join(part for word, part in parts.items() if word in mentioned)


def leaves_queries(codes: Iterable[str]) -> bool:
    """Tell whether any query is not fetched at once, so that an answer may be left as one."""
    for code in filter(uses_sql, codes):
        nodes = list(ast.walk(ast.parse(code)))
        fetched = {
            n.value for n in nodes if isinstance(n, ast.Attribute) and _FETCHES.fullmatch(n.attr)
        }
        for call in (n for n in nodes if isinstance(n, ast.Call) and n not in fetched):
            if _QUERIES.fullmatch(getattr(call.func, "attr", None) or getattr(call.func, "id", "")):
                return True
    return False
