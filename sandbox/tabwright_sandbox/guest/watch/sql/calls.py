"""This module recognises the code's calls to DuckDB, and keeps track of the names they define."""

import re
import sys
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import duckdb
import pandas as pd
from sqlglot import exp

from ...sql import TableOnDisk
from ..record.context import CheckContext
from ..record.graph import Op, Site
from ..record.lineage import inherit
from ..record.recorder import Recorder
from .follow import follow
from .query import Place, Query, Stored, parse

_TAKE_TEXT = frozenset({"sql", "query", "execute", "executemany", "from_query"})
_TAKE_NAME = frozenset({"table", "view"})
_GIVE_NAME = frozenset({"create_view", "to_view", "create", "to_table"})
_CHANGE_TABLE = frozenset({"append", "insert_into", "unregister"})
_FRAME_FETCHES = frozenset({"df", "to_df", "fetchdf", "fetch_df"})
_ROW_FETCHES = frozenset({"fetchall", "fetchone"})
_FETCHES = ("fetch", "to_arrow", "arrow")
_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Alter, exp.Merge, exp.TruncateTable)
_WRITES = re.compile(r"\b(insert|update|delete|alter|create|merge|truncate)\b", re.IGNORECASE)
_HANDLE = "__duckdb_source_"
"""In a relation's text, DuckDB calls a DataFrame by such a name."""


class SqlCalls:
    """A relation's op holds its query under `notes["query"]`, until its rows are fetched."""

    def __init__(
        self, recorder: Recorder, context: CheckContext, inspect: Callable[[Op], None]
    ) -> None:
        self._recorder, self._context, self._inspect = recorder, context, inspect
        self._catalog: dict[str, Stored | Query] = {}
        self._views: set[str] = set()
        self._seconds = 0.0
        self._executed: dict[int, Query] = {}
        """It holds the query whose rows each connection has ready."""

    def see(self, op: Op, value: Any, seconds: float) -> None:
        """Take in an operation before it is inspected. It ran for `seconds`."""
        assert op.site
        known, site, self._seconds = self._recorder.known(value), op.site, seconds
        if known and "query" in known.notes and op.name not in _GIVE_NAME:
            op.notes["query"] = known.notes["query"]
            return
        if isinstance(value, duckdb.DuckDBPyConnection) and id(value) not in self._executed:
            self._executed[id(value)] = self._new(site, None, "")
            weakref.finalize(value, self._executed.pop, id(value), None)
        owner = site.subject.op if site.subject else None
        earlier = self._query_of(owner)
        if earlier and op.name in _FRAME_FETCHES | _ROW_FETCHES and site.kind == "call":
            self._fetched(op, value, earlier, seconds)
        elif earlier and op.name == "description":
            _detach(op)  # It only names the columns of rows that are fetched apart.
        elif earlier and op.name.startswith(_FETCHES) and owner and "query" not in owner.notes:
            op.subject = self._holding(Op("<same>", site), earlier)
        elif site.kind == "call" and (earlier or _is_duckdb(value) or self._is_entry(owner)):
            operands = [one for one in op.operands() if one is not owner]
            if query := self._called(op, site, operands, earlier, value):
                if isinstance(value, duckdb.DuckDBPyConnection):
                    self._executed[id(value)] = self._executed[id(duckdb)] = query
                else:
                    self._recorder.track(op, value, any_kind=True)
                self._holding(op, query)
            elif op.name in _TAKE_TEXT or op.name == "register":
                _detach(op)

    def settle(self, op: Op, frame: Any, seconds: float) -> None:
        """Follow a query that reached the result by some other way than a fetch."""
        query = op.notes.pop("query")
        op.name, op.influences = "<same>", []
        rows = None if frame is None else len(frame)
        op.subject = follow(query, self._context, self._inspect, seconds, rows)
        op.notes["settled"], op.last_step = query, op.subject.last_step

    def _query_of(self, op: Op | None) -> Query | None:
        if op is None:
            return None
        query: Query | None = op.notes.get("query") or op.notes.get("settled")
        return query or (self._executed.get(op.identity) if op.reference is None else None)

    def _is_entry(self, op: Op | None) -> bool:
        return op is not None and op.identity == id(duckdb)

    def _holding(self, op: Op, query: Query) -> Op:
        _detach(op)
        op.influences = query.stored()
        op.subject = op.influences[0] if op.influences else None
        op.notes["query"] = query
        op.notes["changes rows"] = op.name not in _GIVE_NAME and _changes_rows(query.tree)
        inherit(op, None)
        return op

    def _fetched(self, op: Op, value: Any, query: Query, seconds: float) -> None:
        is_frame, first_only = op.name in _FRAME_FETCHES, op.name == "fetchone"
        rows = None if first_only else len(value)
        _detach(op)
        op.subject = follow(
            query,
            self._context,
            self._inspect,
            seconds,
            rows,
            frame=value if is_frame else None,
            first_only=first_only,
        )
        op.name = "copy" if is_frame else "tolist"

    def _called(
        self, op: Op, site: Site, operands: list[Op], earlier: Query | None, value: Any
    ) -> Query | None:
        first = operands[0] if operands else None
        text = first.value if first and isinstance(first.value, str) else None
        of_relation = bool(op.subject and {"query", "settled"} & set(op.subject.notes))
        name = (text or "").lower()
        if op.name == "register" and len(operands) == 2:
            self._define(name, self._source(operands[1].value, operands[1]))
        elif op.name in _GIVE_NAME and earlier:
            self._define(name, earlier)
            return earlier if value is not None else None
        elif op.name in _CHANGE_TABLE:
            self._spoil(name, self._new(site, None, ""))
        elif op.name == "query" and of_relation and earlier and len(operands) == 2:
            return self._script(site, operands[1], operands, {name: earlier})
        elif first and op.name == "query_df" and (rows := self._source(first.value, first)):
            return self._script(site, operands[2], operands, {operands[1].value.lower(): rows})
        elif first and text and op.name in _TAKE_TEXT:
            return self._script(site, first, operands, {})
        elif text and op.name in _TAKE_NAME:
            return self._bound(self._new(site, exp.select("*").from_(exp.to_table(text)), text))
        elif isinstance(value, duckdb.DuckDBPyRelation):
            return self._built(site, value, operands, earlier if of_relation else None)
        elif _is_duckdb(value) and earlier and of_relation:
            return earlier  # As in `group_by`, which the next call completes.
        return None

    def _script(
        self, site: Site, made_by: Op, operands: list[Op], names: dict[str, Stored | Query]
    ) -> Query | None:
        """Take in each statement of a text, and give the last if it has rows."""
        text, containers = made_by.value, (list, tuple, dict)
        parameters = next((o.value for o in operands if isinstance(o.value, containers)), ())
        last = None
        for tree in parse(text, parameters):
            query, last = self._new(site, tree, text), None
            query.place, query.given = self._place(site, text, made_by), operands
            query.scope |= names
            if isinstance(tree, exp.Create):
                self._create(tree, query)
            elif isinstance(tree, exp.Drop):
                for table in tree.find_all(exp.Table):
                    self._define(table.name.lower(), None)
            elif isinstance(tree, _CHANGES) and tree.this:
                for table in tree.this.find_all(exp.Table):
                    self._spoil(table.name.lower(), query)
            else:
                if (tree is None or isinstance(tree, exp.Command)) and _WRITES.search(text):
                    for name in query.words & set(self._catalog):
                        self._spoil(name, query)
                last = self._bound(query)
        return last

    def _create(self, tree: exp.Create, query: Query) -> None:
        target = tree.this.find(exp.Table) if tree.kind in ("VIEW", "TABLE") else None
        if target is None or (tree.args.get("exists") and target.name.lower() in self._catalog):
            return
        query.tree = tree.expression
        if query.tree and (names := [column.name for column in tree.this.expressions]):
            alias = exp.TableAlias(this=target.this, columns=list(map(exp.to_identifier, names)))
            query.tree = exp.select("*").from_(exp.Subquery(this=query.tree, alias=alias))
        # A view looks its names up each time that it is read.
        self._define(target.name.lower(), query if tree.kind == "VIEW" else self._bound(query))
        if tree.kind == "VIEW":
            self._views.add(target.name.lower())

    def _define(self, name: str, source: Stored | Query | None) -> None:
        self._views.discard(name)
        self._catalog.pop(name, None)
        self._catalog.update({name: source} if source else {})

    def _spoil(self, name: str, cause: Query) -> None:
        """The rows of a table that was written to are no longer those of its definition."""
        self._define(name, self._bound(replace(cause, tree=None, words=cause.words | {name})))

    def _built(self, site: Site, value: Any, operands: list[Op], parent: Query | None) -> Query:
        """A relation that methods built is read from the text that DuckDB writes for it."""
        text = value.sql_query()
        query = self._new(site, parse(text, ())[-1], text)
        parents = [one for one in (parent, *map(self._query_of, operands)) if one]
        for name, source in (pair for one in parents for pair in one.scope.items()):
            if not _same(query.scope.setdefault(name, source), source):
                query.tree = None
        query.given = [*operands, *(op for one in parents for op in one.given)]
        _drop_handles(query.tree)
        frames = [one for one in operands if isinstance(one.value, pd.DataFrame)]
        new = [
            name for name in _names(query) if name.startswith(_HANDLE) and name not in query.scope
        ]
        if len(frames) == len(new) == 1:
            query.scope[new[0]] = Stored(frames[0], frames[0].value.copy(deep=False))
        elif frames:
            query.scope |= {f"{id(one)}": Stored(one, one.value.iloc[:0]) for one in frames}
        return self._bound(query)

    def _new(self, site: Site, tree: exp.Expr | None, text: str) -> Query:
        found = {*re.findall(r"\w+", text), *re.findall(r'"([^"]+)"', text)}
        found.update(name.name for name in (tree.find_all(exp.Identifier) if tree else ()))
        found |= set(map(str.lower, found))
        return Query(tree, frozenset(found), self._place(site), [], seconds=self._seconds)

    def _place(self, site: Site, text: str = "", made_by: Op | None = None) -> Place:
        return Place(site, text, made_by, self._context.cells)

    def _bound(self, query: Query, depth: int = 0) -> Query:
        """Look the query's names up as DuckDB does: in its catalog, then among the variables."""
        for name in _names(query):
            key = name.lower()
            source = query.scope.get(key) or self._catalog.get(key) or self._variable(name)
            if key in self._views and key not in query.scope and isinstance(source, Query):
                source = self._bound(replace(source, scope={}), depth + 1) if depth < 20 else None
            if source:
                query.scope[key] = source
        return query

    def _variable(self, name: str) -> Stored | Query | None:
        namespace, frame = self._recorder.namespace, sys._getframe()
        while frame.f_back and frame.f_globals is not namespace:
            frame = frame.f_back
        local = frame.f_locals if frame.f_globals is namespace else {}
        value = local[name] if name in local else namespace.get(name)
        if value is None:
            # The name of a view, unlike that of a variable, may be written in any case.
            views = (v for k, v in namespace.items() if k.lower() == name.lower())
            value = next((view for view in views if isinstance(view, TableOnDisk)), None)
        return self._source(value, self._recorder.variables.get(name))

    def _source(self, value: Any, fallback: Op | None) -> Stored | Query | None:
        if isinstance(value, TableOnDisk):
            return Stored(self._context.table_ops[value.name], self._context.on_disk[value.name])
        op = self._recorder.known(value) or fallback
        if isinstance(value, pd.DataFrame):
            return Stored(op or Op("<value>"), value.copy(deep=False))
        return self._query_of(op)


def _names(query: Query) -> list[str]:
    if query.tree is None:
        return sorted(query.words)
    return [table.name for table in query.tree.find_all(exp.Table) if table.name]


def _drop_handles(tree: exp.Expr | None) -> None:
    """DuckDB defines each variable as a CTE over a handle, but the query's scope has it already."""
    for named in list(tree.find_all(exp.CTE)) if tree else ():
        source, clause = named.this.args.get("from_"), named.parent
        is_handle = source and source.name.startswith(_HANDLE) and not named.alias.startswith("__")
        if clause and is_handle:
            (named if len(clause.expressions) > 1 else clause).pop()


def _same(one: Stored | Query, other: Stored | Query) -> bool:
    return (
        one.op is other.op
        if isinstance(one, Stored) and isinstance(other, Stored)
        else one is other
    )


def _is_duckdb(value: Any) -> bool:
    return type(value).__module__.lstrip("_").startswith("duckdb")


def _changes_rows(tree: exp.Expr | None) -> bool:
    """Tell whether a query reads like a table made ready for later use, and not like a look."""
    if not isinstance(tree, exp.Select) or not tree.is_star or tree.args.get("limit"):
        return False
    star = tree.find(exp.Star)
    altered = len(tree.expressions) > 1 or bool(star and star.args.get("replace"))
    return altered or any(map(tree.args.get, ("where", "distinct", "qualify")))


def _detach(op: Op) -> None:
    """The call's own operands give way to the query's steps."""
    op.subject, op.args, op.kwargs, op.influences = None, (), {}, []
