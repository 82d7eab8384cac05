"""A query is a parsed statement, with what its names stood for when the code made it."""

import ast
import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import sqlglot
from sqlglot import exp

from ..record.disk import DiskTable
from ..record.graph import Op, Site, one_line

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
# sqlglot writes these otherwise than people do.
_USUAL_FORMS = {
    r'\bNOT ([\w."]+) IS NULL': r"\1 IS NOT NULL",
    r'\bNOT ([\w."]+) (IN|BETWEEN)\b': r"\1 NOT \2",
    r"\bCAST\(('[^']*'|\?) AS (DATE|TIMESTAMP)\)": r"\2 \1",
}


class NotFollowed(Exception):
    """The watcher cannot tell a query's steps."""


@dataclass(frozen=True, eq=False)
class Stored:
    """These are rows that SQL reads by name: a DataFrame, or a table on disk."""

    op: Op
    data: pd.DataFrame | DiskTable


@dataclass(eq=False)
class Query:
    tree: exp.Expr | None
    """It is None if the text could not be read, or if the rows were changed afterwards."""
    words: frozenset[str]
    place: "Place"
    given: list[Op]
    """These operations made the text and the parameters."""
    scope: dict[str, "Stored | Query"] = field(default_factory=dict)
    seconds: float = 0.0
    """The code spent this long on it before fetching its rows."""

    def closure(self) -> Iterator["Query"]:
        """Give this query and all those that it builds on."""
        found = [self]
        for query in found:
            yield query
            found += [q for q in query.scope.values() if isinstance(q, Query) and q not in found]

    def names_its_columns(self) -> bool:
        """Tell whether a column matters only if the text has its name."""
        parts = list(self.tree.walk()) if self.tree else []
        is_natural = any(isinstance(part, exp.Join) and part.method == "NATURAL" for part in parts)
        has_star = any(isinstance(part, exp.Select) and part.is_star for part in parts)
        renames = any(isinstance(part, exp.TableAlias) and part.columns for part in parts)
        by_position = has_star and any(isinstance(part, exp.SetOperation) for part in parts)
        return not (is_natural or renames or by_position)

    def stored(self) -> list[Op]:
        sources = (source for query in self.closure() for source in query.scope.values())
        return [source.op for source in sources if isinstance(source, Stored)]


class Place:
    """This tells where the parts of a query stand in the code, and what may be shown of them."""

    def __init__(self, call: Site, text: str, made_by: Op | None, cells: Mapping[int, str]) -> None:
        self.call, self._cells = call, cells
        self._cell, self._first, self._last = call.cell, call.line, call.line
        site = made_by.site if made_by else None
        self._is_typed = bool(site and getattr(site.node, "value", None) == text)
        if site and isinstance(site.node, ast.Constant | ast.JoinedStr):
            self._cell, self._first = site.cell, site.line
            self._last = site.node.end_lineno or site.line
        elif text and (start := cells[call.cell].find(text)) >= 0:
            self._first = cells[call.cell].count("\n", 0, start) + 1
            self._last = self._first + text.count("\n")

    def site(self, name: str, node: exp.Expr | None, text: str, number: int) -> Site:
        """Each pass of a loop gets the same site for the same part."""
        lines = (part.meta["line"] for part in (node.walk() if node else ()) if "line" in part.meta)
        line = min(self._first + min(lines, default=1) - 1, self._last)
        key = name, text, line, number
        if key not in self.call.parts:
            site = Site("sql", name, ast.Constant(text, lineno=line), self._cell)
            self.call.parts = {**self.call.parts, key: site}
        return self.call.parts[key]

    def is_written(self, word: str) -> bool:
        """What the code does not spell out was put into the text, and may be a cell's value."""
        pattern = rf"(?<![\w.]){re.escape(word)}(?!\w)|\.{re.escape(word)}\b"
        return any(word in code and re.search(pattern, code) for code in self._cells.values())

    def is_computed(self, node: exp.Expr) -> bool:
        if not isinstance(node.this, str) or isinstance(node, exp.Var | exp.Anonymous):
            return False
        # A star brings in names that are not in the text, and a pivot makes names of values.
        is_in_text = (
            "line" in node.meta if node.key == "identifier" else "parameter" not in node.meta
        )
        return not (self._is_typed and is_in_text) and not self.is_written(node.name)

    def shown(self, node: exp.Expr) -> str:
        """Give a part as a label, with `?` for whatever did not come from the code."""
        masked = node.transform(lambda part: exp.Var(this="?") if self.is_computed(part) else part)
        text = sql(masked)
        for pattern, usual in _USUAL_FORMS.items():
            text = re.sub(pattern, usual, text)
        return one_line(text)


def sql(node: exp.Expr) -> str:
    return node.sql("duckdb", comments=False)


def parse(text: str, parameters: Any) -> list[exp.Expr | None]:
    """Give the statements with their parameters written in, or [None] if they cannot be read."""
    try:
        if parameters:
            marks = [
                t for t in sqlglot.tokenize(text, "duckdb") if t.token_type.name == "PLACEHOLDER"
            ]
            for number, mark in reversed(list(enumerate(marks, 1))):
                text = f"{text[: mark.start]}${number} {text[mark.end + 1 :]}"
        return [
            tree.transform(_filled, parameters, copy=False)
            for tree in sqlglot.parse(text, "duckdb")
            if tree and not isinstance(tree, exp.Semicolon)
        ]
    except (sqlglot.errors.SqlglotError, LookupError, TypeError, ValueError, RecursionError):
        return [None]


def _filled(node: exp.Expr, parameters: Any) -> exp.Expr:
    if not isinstance(node, exp.Placeholder):
        return node
    value = parameters[node.name if isinstance(parameters, dict) else int(node.name) - 1]
    literal = exp.convert(value.item() if hasattr(value, "item") else value)
    for part in literal.find_all(exp.Literal):
        part.meta["parameter"] = True
    return literal
