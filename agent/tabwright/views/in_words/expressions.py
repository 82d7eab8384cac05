"""This module describes the value of a Python expression. It runs nothing."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from tabwright.views.in_words import cells, terms
from tabwright.views.in_words.data import NO_INDEX, Data, Groups, each, row_count
from tabwright.views.in_words.description import ONE_ROW, UNKNOWN, Term, UnsayableError, require
from tabwright.views.in_words.functions import FUNCTIONS
from tabwright.views.in_words.grouping import GROUP_METHODS
from tabwright.views.in_words.indexing import Accessor, one_row, subscript
from tabwright.views.in_words.methods import METHODS, as_list

_ARITHMETIC = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "divided"}
_ARITHMETIC |= {ast.Pow: "power", ast.Mod: "remainder", ast.FloorDiv: "floor_divided"}
_LOGIC = {ast.BitAnd: "and", ast.And: "and", ast.BitOr: "or", ast.Or: "or"}
_COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Gt: "gt", ast.GtE: "ge"}
_COMPARISONS |= {ast.Lt: "lt", ast.LtE: "le"}
_RUNS_SQL = re.compile(r"duckdb\.(sql|query|execute)")
_IN_A_QUERY = re.compile(r"""('[^']*'|"[^"]*")|`([^`]*)`|@(\w+)|([&|])""")
# As an attribute, each of these is pandas' own, even where a column has its name.
_PANDAS_OWN = {*METHODS, *cells.PLAIN, "rank", "T", "columns", "dtypes", "ndim", "axes", "flags"}


@dataclass(frozen=True, slots=True)
class Library:
    """This is a module, a built-in, or something of theirs, by its full name."""

    name: str


@dataclass(frozen=True, slots=True)
class Reader:
    variables: Mapping[str, Any]
    sql: Callable[[str], Data]
    in_query: bool = False

    def value(self, node: ast.expr | None) -> Any:
        """Give Data, a Term, or the plain value that the code wrote. Anything else raises."""
        match node:
            case None:
                return None
            case ast.Constant(value):
                require(value is not ...)
                return value
            case ast.Name(name):
                found = self.variables.get(name, Library(name) if name in FUNCTIONS else UNKNOWN)
                require(found is not UNKNOWN)
                return found
            case ast.List(items) | ast.Set(items):
                values = [self.value(item) for item in items]
                return values if isinstance(node, ast.List) else set(values)
            case ast.Tuple(items):
                return tuple(self.value(item) for item in items)
            case ast.Dict(keys, items):
                require(all(keys))
                return {self.value(k): self.value(v) for k, v in zip(keys, items, strict=True)}
            case ast.Slice(lower, upper, step):
                return slice(self.value(lower), self.value(upper), self.value(step))
            case ast.Subscript(of, key):
                container = self.value(of)
                found = subscript(container, self.value(key))
                return found if isinstance(container, list | tuple | dict) else _another(found)
            case ast.Attribute(of, name):
                return _attribute(self.value(of), name)
            case ast.Call():
                return _another(self._call(node))
            case ast.BinOp(left, op, right):
                return self._binary(op, self.value(left), self.value(right))
            case ast.BoolOp(op, parts):
                return each(partial(terms.logic, _LOGIC[type(op)]), *map(self.value, parts))
            case ast.UnaryOp(op, operand):
                return _unary(op, self.value(operand))
            case ast.Compare(left, ops, rights):
                sides = [self.value(side) for side in (left, *rights)]
                found = [self._compared(op, *sides[n : n + 2]) for n, op in enumerate(ops)]
                return found[0] if len(found) == 1 else each(partial(terms.logic, "and"), *found)
            case ast.IfExp(test, yes, no):
                if isinstance(condition := self.value(test), bool):
                    return self.value(yes if condition else no)
                return chosen(condition, self.value(yes), self.value(no))
            case ast.ListComp():
                return self._for_each(node)
            case ast.JoinedStr(parts):
                return self._text(parts)
            case ast.Lambda(ast.arguments(args=[argument], defaults=[]), body):
                return partial(self._applied, argument.arg, body)
        raise UnsayableError

    def _applied(self, name: str, body: ast.expr, argument: Any) -> Any:
        # Beside one row's value, a whole table's column would read as that row's.
        others = {n: UNKNOWN if holds_data(v) else v for n, v in self.variables.items()}
        return replace(self, variables=others | {name: argument}).value(body)

    def _for_each(self, node: ast.ListComp | ast.GeneratorExp) -> Data:
        [loop] = node.generators
        data = self.value(loop.iter)
        if not isinstance(loop.target, ast.Name) or data.shape == "set":
            raise UnsayableError
        item = (
            Data(ONE_ROW, data.columns, NO_INDEX, "tuple") if data.shape == "tuples" else data.term
        )
        for test in loop.ifs:
            data = data.where(self._applied(loop.target.id, test, item))
        term = terms.literal(self._applied(loop.target.id, node.elt, item))
        return Data(data.rows, {None: term}, NO_INDEX, "list")

    def _call(self, node: ast.Call) -> Any:
        args = [
            self._for_each(arg) if isinstance(arg, ast.GeneratorExp) else self.value(arg)
            for arg in node.args
        ]
        named = {keyword.arg or "**": self.value(keyword.value) for keyword in node.keywords}
        require("**" not in named)
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value)
            if not isinstance(owner, Library):
                return self._method(owner, node.func.attr)(*args, **named)
        function = self.value(node.func)
        require(isinstance(function, Library))
        if _RUNS_SQL.fullmatch(function.name):
            [query] = args
            require(isinstance(query, str) and not named)
            return self.sql(str(query))
        if function.name == "duckdb.connect":
            require(not args and not named)
            return Library("duckdb")
        return FUNCTIONS[function.name](*args, **named)

    def _method(self, owner: Any, name: str) -> Callable[..., Any]:
        match owner:
            case Groups():
                return partial(GROUP_METHODS[name], owner)
            case Accessor("str" | "dt", of):
                return _on_each((cells.TEXT if owner.name == "str" else cells.DATE)[name], of)
            case Data(shape="query"):
                return lambda: _fetched(owner, name)
            case Data(shape="frame") if name == "query":
                return partial(self._query, owner)
            case Data(shape="frame" | "row") if name == "round":
                return lambda decimals=0: _rounded(owner, decimals)
            case Data(shape="row"):
                require(name in ("sum", "mean", "max", "min", "to_dict"))
                return partial(METHODS[name], owner)
            case Data(shape="frame" | "series" | "array") if name in METHODS:
                return partial(METHODS[name], owner)
            case Data():
                return _on_each(cells.PLAIN[name], owner)
            case Term() if name in ("item", "tolist"):
                return lambda: owner
            case Term(kind="text"):
                return _on_each(cells.TEXT[name], owner)
            case Term(kind="date" | "duration"):
                return _on_each(cells.DATE[name], owner)
            case Term() if name == "round":
                return _on_each(cells.PLAIN[name], owner)
            case str() if name == "join":
                return lambda data: terms.made("in_text", "text", as_list(data).described())
        raise UnsayableError

    def _query(self, data: Data, expr: str) -> Data:
        names = {name: data.column(name) for name in data.columns if isinstance(name, str)}

        def as_python(match: re.Match[str]) -> str:
            text, column, variable, sign = match.groups()
            if text or sign:
                return text or {"&": " and ", "|": " or "}[sign]
            name = f"_named_{len(names)}"
            names[name] = self.variables[variable] if variable else data.column(column)
            return name

        tree = ast.parse(_IN_A_QUERY.sub(as_python, expr).strip(), mode="eval")
        return data.where(data.aligned(Reader(names, self.sql, True).value(tree.body)))

    def _binary(self, op: ast.operator, left: Any, right: Any) -> Any:
        if type(op) in _LOGIC:
            return each(partial(terms.logic, _LOGIC[type(op)]), left, right)
        if isinstance(op, ast.Div) and isinstance(left, Data) and _is_its_total(left, right):
            return left.holding(terms.made("share_of_groups", "number", left.term))
        return each(partial(terms.arithmetic, _ARITHMETIC[type(op)]), left, right)

    def _compared(self, op: ast.cmpop, left: Any, right: Any) -> Any:
        by_list = self.in_query and isinstance(right, list) and isinstance(op, ast.Eq | ast.NotEq)
        if isinstance(op, ast.In | ast.NotIn) or by_list:
            found = _within(left, right)
            return found if isinstance(op, ast.In | ast.Eq) else each(terms.negated, found)
        name = _COMPARISONS[type(op)]
        if type(left) is int and type(right) is int:
            return getattr(operator, name)(left, right)
        return each(cells.PLAIN[name], left, right)

    def _text(self, parts: list[ast.expr]) -> Any:
        found = []
        for part in parts:
            value = self.value(part.value if isinstance(part, ast.FormattedValue) else part)
            if isinstance(part, ast.FormattedValue) and (part.format_spec or part.conversion > 0):
                value = _formatted(described(value), self.value(part.format_spec) or "")
            found.append(value)
        if all(type(value) in (str, int) for value in found):
            return "".join(map(str, found))
        computed = [described(value) for value in found if not isinstance(value, str)]
        return terms.made("in_text", "text", described(computed))


def described(value: Any) -> Term:
    """Give the description of a value as an answer."""
    match value:
        case Data():
            return value.described()
        case list() | tuple():
            # A text among the values is the model's own label, which may say anything.
            items = [described(item) for item in value if not isinstance(item, str)]
            return items[0] if len(items) == 1 else terms.made("items", "", *items)
        case dict():
            entries = (terms.made("entry", "", key, described(v)) for key, v in value.items())
            return terms.made("items", "", *entries)
    return terms.literal(value)


def chosen(condition: Any, yes: Any, no: Any) -> Term:
    require(isinstance(condition, Term))
    if yes is True and no is False and condition.kind == "bool":
        return condition  # type: ignore[no-any-return]
    require(not any(isinstance(value, list | tuple) for value in (yes, no)))
    single = not any(isinstance(value, Data | dict) for value in (yes, no))
    found = terms.choice(condition, described(yes), described(no))
    return found if single else terms.made("collected", "", found)


def holds_data(value: Any) -> bool:
    """Tell whether a value is, or may refer to, something of pandas that code can change."""
    if isinstance(value, list | tuple | set | dict):
        return any(map(holds_data, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Data | Groups | Accessor) or callable(value)


def _formatted(term: Term, spec: str) -> Term:
    if not (found := re.fullmatch(r",?(?:d|\.(\d+)([f%]))?", spec)):
        raise UnsayableError
    if found[2] == "%":
        term = terms.arithmetic("times", term, terms.literal(100))
    return terms.rounded(term, int(found[1])) if found[1] else term


def _another(value: Any) -> Any:
    """What pandas gives back is a new object, even where it holds the same."""
    return replace(value) if isinstance(value, Data) else value


def _on_each(method: Callable[..., Term], owner: Any) -> Callable[..., Any]:
    def call(*args: Any, **named: Any) -> Any:
        if any(isinstance(arg, Data) for arg in args):
            return each(partial(method, **named), owner, *args)
        return each(lambda term: method(term, *args, **named), owner)

    return call


def _attribute(owner: Any, name: str) -> Any:
    match owner:
        case Library("numpy") if name == "nan":
            return None
        case Library():
            return Library(f"{owner.name}.{name}")
        case Term("total", (Term("modes"),)) if name in ("iloc", "iat", "values"):
            return Accessor("iloc", owner)
        case Accessor("dt", of) | (Term(kind="date" | "duration") as of):
            if name == "date":
                return each(cells.DATE[name], of)
            return each(partial(terms.made, cells.DATE_PARTS[name], "integer"), of)
        case Groups() if name not in (*_PANDAS_OWN, *GROUP_METHODS, "groups", "indices", "keys"):
            return subscript(owner, name)
        case Data(shape="row") if name == "name":
            return terms.pick(owner.labels, owner.rows)
        case Data() if name in ("loc", "at", "iloc", "iat", "shape", "str", "dt"):
            return Accessor(name, owner)
        case Data(shape="frame" | "series") if name == "index":
            [level] = owner.index
            return replace(owner, columns=dict([level]), shape="array")
        case Data(shape="series" | "array") if name == "values":
            return replace(owner, shape="array")
        case Data(shape="series" | "array") if name == "size":
            return row_count(owner)
        case Data() if name == "empty":
            return terms.made("is", "bool", row_count(owner), 0)
        case Data() if name not in (*_PANDAS_OWN, "size", "values", "index"):
            return owner.column(name)
    raise UnsayableError


def _unary(op: ast.unaryop, value: Any) -> Any:
    if isinstance(op, ast.USub):
        if type(value) in (int, float):
            return -value
        return each(lambda term: terms.arithmetic("times", term, terms.literal(-1)), value)
    # On a plain truth, ~ gives -1 or -2.
    require(isinstance(op, ast.Not) or (isinstance(op, ast.Invert) and isinstance(value, Data)))
    return each(terms.negated, value)


def _within(item: Any, values: Any) -> Any:
    if isinstance(values, Data):
        # `in` looks among the labels of a Series, and not among its values.
        require(values.shape in ("array", "list", "set"))
        return values.measured(terms.measure("any", cells.compared("is", values.term, item)))
    if isinstance(values, Term):
        require(values.kind == "text" and isinstance(item, str))
        return cells.TEXT["contains"](values, item, regex=False)
    return each(lambda term: terms.one_of(term, values), item)


def _is_its_total(data: Data, total: Any) -> bool:
    rows = data.rows.unsorted()
    if data.shape != "series" or not rows.steps or rows.steps[-1].op != "group":
        return False
    return bool(
        total == Term("total", (terms.measure("sum", data.term),), data.term.kind, rows=rows)
    )


def _rounded(data: Data, decimals: int) -> Data:
    require(all(term.kind or term is UNKNOWN for term in data.columns.values()))
    columns = {
        name: terms.rounded(term, decimals) if term.kind == "number" else term
        for name, term in data.columns.items()
    }
    return replace(data, columns=columns)


def _fetched(query: Data, how: str) -> Any:
    if how in ("df", "fetchdf", "fetch_df", "to_df"):
        return replace(query, shape="frame").renumbered()
    require(how in ("fetchall", "fetchone"))
    rows = replace(query, shape="tuples")
    return rows if how == "fetchall" else one_row(rows.limited("first", 1))
