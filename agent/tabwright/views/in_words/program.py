"""This module follows statements, and forgets whatever one that it cannot follow might change."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tabwright.records.run import TableRecord
from tabwright.views.in_words.data import Data
from tabwright.views.in_words.description import UNKNOWN, Term, UnsayableError, require
from tabwright.views.in_words.expressions import Library, Reader, chosen, holds_data
from tabwright.views.in_words.methods import renamed
from tabwright.views.in_words.terms import choice, literal

_CHANGES = re.compile(
    r"append|extend|insert|pop(item|left)?|remove|discard|clear|update|add|sort|reverse|setdefault|fill"
    r"|\w+_update|put(mask|_along_axis)?|place|copyto|shuffle|resize|fill_diagonal|heap\w+|insort\w*|isetitem"
    r"|(set|del)(attr|item)|exec|eval|globals|locals|vars|__\w+__"
)
_CHANGING_OPTIONS = (None, "inplace", "out", "copy", "overwrite_input")
_CHANGES_SQL = re.compile(r"sql|query|execute\w*|register|create\w*|to_view|to_table")
_ONLY_READS = re.compile(r"(?i)\s*(select|with|from|describe|summarize)\s[^;]*;?\s*")
_ONLY_SHOWS = re.compile(r"print|display|head|tail|info|describe|filterwarnings|set_option")
_STOPS = ("cannot_answer", "ask_user")


class Program:
    """It holds the description of each variable, as a kernel holds the variables."""

    def __init__(self, tables: Sequence[TableRecord]) -> None:
        self._tables = {t.name: Data.of_table(t.name, t.columns) for t in tables if t.columns}
        self._on_disk = {t.name for t in tables if not t.arrow_path.endswith(".arrow")}
        self._sql_is_known = True
        self.variables: dict[str, Any] = {"pd": Library("pandas"), "np": Library("numpy")}
        self.variables |= {"duckdb": Library("duckdb"), **self._tables}
        if tables:
            self.variables.setdefault("df", self._tables.get(tables[0].name, UNKNOWN))

    def run(self, code: str) -> Any:
        """Follow one cell. As in the kernel, it gives `result` or else its last expression."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(code)
        body, sets_result = tree.body, "result" in set(_bound(tree))
        if not sets_result and body and isinstance(last := body[-1], ast.Expr):
            # A change in place gives no value, and one to an earlier `result` may make that it.
            sets_result = not (_shows(last) or any(_changed(last)) or "result" in _changed(tree))
            if sets_result:
                body[-1] = ast.Assign([ast.Name("result", ast.Store())], last.value)
        self._block(body)
        return self.variables["result"] if sets_result else UNKNOWN

    def _block(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            before = dict(self.variables)
            try:
                self._follow(statement)
            except Exception:  # Whatever does not fit a description is simply not known.
                self.variables = before
                self._forget(statement)

    def _value(self, node: ast.expr) -> Any:
        return Reader(self.variables, self._query).value(node)

    def _follow(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Import(names):
                for alias in names:
                    first = alias.name.partition(".")[0]
                    self.variables[alias.asname or first] = Library(
                        alias.name if alias.asname else first
                    )
            case ast.ImportFrom(module, names):
                for alias in names:
                    require(alias.name != "*")
                    self.variables[alias.asname or alias.name] = Library(f"{module}.{alias.name}")
            case ast.Assign([ast.Subscript(ast.Name(name), key)], source):
                self._set_item(self.variables[name], self._value(key), source)
            case ast.Assign([ast.Subscript(ast.Attribute(ast.Name(name), "loc"), key)], source):
                mask, column = self._value(key)
                self._set_some(self.variables[name], mask, column, self._value(source))
            case ast.Assign([ast.Attribute(ast.Name(name), "columns")], source):
                self._change(
                    self.variables[name], renamed(self.variables[name], self._value(source))
                )
            case ast.Assign(targets, source):
                value = self._value(source)
                for target in targets:
                    self._bind(target, value)
            case ast.AugAssign(ast.Subscript(owner, key) as target, op, source):
                new = ast.BinOp(ast.Subscript(owner, key, ast.Load()), op, source)
                self._follow(ast.Assign([target], new))
            case ast.AugAssign(ast.Name(name) as target, op, source):
                require(isinstance(self.variables[name], Term | int | float))
                self.variables[name] = self._value(ast.BinOp(target, op, source))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item], [])):
                require(isinstance(self.variables[name], list))
                self._change(self.variables[name], [*self.variables[name], self._value(item)])
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)) as method, args, keywords)) if any(
                ast.unparse(keyword) == "inplace=True" for keyword in keywords
            ):
                others = [keyword for keyword in keywords if keyword.arg != "inplace"]
                self._change(self.variables[name], self._value(ast.Call(method, args, others)))
            case ast.Expr(source):
                self._value(source)
            case ast.If(test, yes, no):
                self._branch(test, yes, no)
            case _:
                raise UnsayableError

    def _bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            require(not callable(value))  # It would see the variables of a later time.
            self.variables[target.id] = value
            return
        if isinstance(value, Data) and value.shape == "tuple":
            value = [value.column(name) for name in value.columns]
        require(isinstance(value, list | tuple))
        if not isinstance(target, ast.Tuple):
            raise UnsayableError
        for inner, item in zip(target.elts, value, strict=True):
            self._bind(inner, item)

    def _set_item(self, owner: Any, key: Any, source: ast.expr) -> None:
        require(isinstance(key, str))
        if isinstance(owner, dict):
            self._change(owner, {**owner, key: self._value(source)})
            return
        require(isinstance(owner, Data) and owner.shape == "frame" and not any(_changed(source)))
        try:
            term = owner.aligned(self._value(source))
        except Exception:  # The rows and the other columns are still known.
            require(not any(_bound(source)))
            term = UNKNOWN
        self._change(owner, replace(owner, columns={**owner.columns, key: term}))

    def _set_some(self, owner: Data, mask: Data, name: str, value: Any) -> None:
        require(owner.shape == "frame" and isinstance(mask, Data) and isinstance(name, str))
        term = choice(owner.aligned(mask), owner.aligned(value), literal(owner.columns.get(name)))
        self._change(owner, replace(owner, columns={**owner.columns, name: term}))

    def _change(self, old: Any, new: Any) -> None:
        """Every name for an object sees its change. What only refers to it is forgotten."""
        require(isinstance(old, Data | list | dict))
        for name, value in self.variables.items():
            if value is old:
                self.variables[name] = new
            elif _may_refer(value, old):
                self.variables[name] = UNKNOWN

    def _branch(self, test: ast.expr, yes: list[ast.stmt], no: list[ast.stmt]) -> None:
        require(not any(_changed(test)) and not any(_bound(test)))
        if _stops(yes) or _stops(no):
            self._block(no if _stops(yes) else yes)
            return
        condition, before = self._value(test), dict(self.variables)
        require(not any(change for part in (*yes, *no) for change in _changed(part)))
        self._block(yes)
        if_so, self.variables = self.variables, before
        self._block(no)
        for name in {*if_so, *self.variables}:
            one, other = if_so.get(name, UNKNOWN), self.variables.get(name, UNKNOWN)
            if one is not other:
                known = one is not UNKNOWN and other is not UNKNOWN
                self.variables[name] = chosen(condition, one, other) if known else UNKNOWN

    def _forget(self, statement: ast.stmt) -> None:
        bound, changed = set(_bound(statement)), set(_changed(statement))
        nodes = list(ast.walk(statement))
        # A function may be called at any later time, so its changes cannot be placed.
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef | ast.GeneratorExp):
                require(not any(_changed(node)))
        require("*" not in bound)
        if any(map(_changes_database, nodes)):
            self._sql_is_known = False
        # A call whose value is thrown away was made for an effect.
        if any(isinstance(node, ast.Expr) and _has_effect(node) for node in nodes):
            changed.add("?")
        for name in changed:
            value = self.variables.get(name, UNKNOWN)
            if name not in bound and isinstance(value, Data) and value.shape == "frame":
                self._change(value, UNKNOWN)
            else:  # It may be another name for anything, or a part of it.
                bound |= {n for n, v in self.variables.items() if _can_change(v)}
        self.variables |= dict.fromkeys(bound, UNKNOWN)

    def _query(self, query: str) -> Data:
        from tabwright.views.in_words.sql import describe_query

        require(self._sql_is_known)
        tables = {name: v for name, v in self.variables.items() if isinstance(v, Data)}
        # DuckDB has its own view of a table on disk, whatever the variable has become.
        changed = {n for n in self._on_disk if tables.get(n) is not self._tables.get(n)}
        unknown = {name for name, value in self.variables.items() if value is UNKNOWN} | changed
        return describe_query(query, {**tables, **dict.fromkeys(unknown)})


def _can_change(value: Any) -> bool:
    if isinstance(value, Term):
        return value.op == "collected" or any(term.op == "modes" for term in value.args)
    return holds_data(value) or isinstance(value, list | dict | set | tuple)


def _may_refer(value: Any, changed: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return any(item is changed or _may_refer(item, changed) for item in items)
    if isinstance(value, Data):
        return value.shape == "query"
    return _can_change(value) and (isinstance(changed, Data) or not holds_data(value))


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""


def _changes_database(node: ast.AST) -> bool:
    match node:
        case ast.Call(args=[ast.Constant(str(query)), *_]) if _ONLY_READS.fullmatch(query):
            return False
    return bool(_CHANGES_SQL.fullmatch(_called(node)))


def _shows(statement: ast.Expr) -> bool:
    return _called(statement.value) in ("print", "display")


def _has_effect(statement: ast.Expr) -> bool:
    called = _called(statement.value)
    if not called or _ONLY_SHOWS.fullmatch(called) or any(_changed(statement)):
        return False
    return _root(statement.value) not in ("plt", "sns", *_STOPS)


def _stops(body: Sequence[ast.stmt]) -> bool:
    """An answer was given, so a branch that only gives up was not taken."""
    match body:
        case [ast.Expr(call)]:
            return _called(call) in _STOPS
    return len(body) == 1 and isinstance(body[0], ast.Raise)


def _root(node: ast.expr) -> str:
    """Give the variable that an expression starts from, or "?"."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner):
            return _root(inner)
    return "?"


def _bound(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                yield name
            case ast.alias(name, other):
                yield other or name.partition(".")[0]
            case _ if isinstance(name := getattr(node, "name", getattr(node, "rest", 0)), str):
                yield name


def _changed(tree: ast.AST) -> Iterator[str]:
    """Give the variables whose objects this code may change in place."""
    for node in ast.walk(tree):
        match node:
            case (
                ast.Subscript(ctx=ast.Store() | ast.Del())
                | ast.Attribute(ctx=ast.Store() | ast.Del())
            ):
                yield _root(node)
            case ast.AugAssign(target):
                yield _root(target)
            case ast.Global() | ast.Nonlocal():
                yield "?"
            case ast.Attribute(owner, name) if _CHANGES.fullmatch(name) and name != "add":
                yield _root(owner)
            case ast.Call(function, _, keywords):
                options = {keyword.arg for keyword in keywords} & {*_CHANGING_OPTIONS}
                if options or _CHANGES.fullmatch(_called(node)):
                    yield _root(function) if options <= {"inplace"} else "?"
