"""This module describes a DuckDB query in the same terms as pandas code."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sqlglot
from sqlglot import exp

from tabwright.views.in_words import terms
from tabwright.views.in_words.cells import compared
from tabwright.views.in_words.data import NO_INDEX, Data, after_join, joined
from tabwright.views.in_words.description import (
    ONE_ROW,
    ROW_COUNT,
    UNKNOWN,
    Kind,
    Step,
    Term,
    UnsayableError,
    require,
)
from tabwright.views.in_words.methods import quantile
from tabwright.views.in_words.terms import literal, made

Tables = Mapping[str, Data | None]
# These are by sqlglot's name for a node, or by DuckDB's for a function that sqlglot does not know.
_ARITHMETIC = {"add": "plus", "sub": "minus", "mul": "times", "div": "divided", "pow": "power"}
_COMPARISONS = {"eq": "is", "neq": "is_not", "gt": "more", "gte": "at_least"}
_COMPARISONS |= {"lt": "less", "lte": "at_most"}
_MEASURES = {name: name for name in ("sum", "mean", "median", "max", "min", "count", "mode")}
_MEASURES |= {"avg": "mean", "stddev": "std", "stddevsamp": "std", "stddevpop": "std_population"}
_MEASURES |= {"variance": "var", "variancepop": "var_population", "countif": "sum"}
_MEASURES |= {"logicalor": "any", "logicaland": "all"}
_UNARY: dict[str, tuple[str, Kind]] = {
    **{part: (part, "integer") for part in ("year", "quarter", "month", "day", "hour", "length")},
    "lower": ("lower", "text"),
    "upper": ("upper", "text"),
    "trim": ("trimmed", "text"),
    "abs": ("absolute", "number"),
    "sqrt": ("sqrt", "number"),
    "ln": ("log", "number"),
    "dayname": ("day_name", "text"),
    "monthname": ("month_name", "text"),
}
_PERIODS = {"year": "year", "quarter": "year_quarter", "month": "year_month", "day": "date"}
_CLAUSES = {"expressions", "from", "joins", "where", "group", "having", "order", "limit", "offset"}
_CLAUSES |= {"with", "distinct"}

# Without a handler, its remarks on a query would be printed in the user's terminal.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def describe_query(query: str, tables: Tables) -> Data:
    """A table that is None is one about which nothing is known."""
    return replace(_select(parsed(query), tables), shape="query")


def parsed(query: str) -> Any:
    [tree] = filter(None, sqlglot.parse(query, read="duckdb"))
    return tree


def _parts(node: Any, *known: str) -> dict[str, Any]:
    """Give a node's parts, all of which must be known, so that no clause is passed over."""
    parts = {name.rstrip("_"): part for name, part in node.args.items() if part}
    require(set(parts) <= set(known))
    return parts


def _find(name: str, among: Mapping[Any, Any]) -> list[Any]:
    return [value for key, value in among.items() if str(key).lower() == name.lower()]


def _select(node: Any, tables: Tables) -> Data:
    require(isinstance(node, exp.Select))
    parts = _parts(node, *_CLAUSES)
    for named in _parts(parts["with"], "expressions")["expressions"] if "with" in parts else ():
        _parts(named.args["alias"], "this")
        others = {name: t for name, t in tables.items() if name.lower() != named.alias.lower()}
        tables = {**others, named.alias: _select(named.this, tables)}
    scope = _Scope.of(parts["from"].this, tables) if "from" in parts else _Scope.empty(tables)
    for join in parts.get("joins", ()):
        scope = scope.join(join)
    shown = scope.shown(parts["expressions"])
    scope = replace(scope, aliases=shown)
    data = scope.data
    if "where" in parts:
        data = data.where(scope.term(parts["where"].this))
    measures = [item for item in parts["expressions"] if _has_measure(item)]
    if "group" in parts:
        group = _parts(parts["group"], "expressions", "all")
        keys = [scope.key(key, scope.term) for key in group.get("expressions", ())]
        if "all" in group:
            plain = [item for item in parts["expressions"] if item not in measures]
            keys = list(scope.shown(plain).values())
        data = data.then(Step("group", tuple(keys), keeps_missing=True)) if keys else data
    else:
        keys = []
    if measures and not keys:
        require(not {"having", "offset"} & set(parts))
        shown = replace(scope, totals=data, aliases={}).shown(parts["expressions"])
        return Data(ONE_ROW, shown, NO_INDEX)
    if "having" in parts:
        require(keys)
        data = data.where(scope.term(parts["having"].this))
    data = replace(data, columns=shown, index=NO_INDEX, shape="frame")
    if "distinct" in parts:
        _parts(parts["distinct"])
        data = data.distinct()
    if "order" in parts:
        order = [_parts(key, "this", "desc") for key in parts["order"].expressions]
        by = [scope.key(key["this"], scope.ordering) for key in order]
        require("distinct" not in parts or set(by) <= set(shown.values()))
        data = data.sorted(by, ["desc" in key for key in order], stable=False)
    limit, offset = (
        _whole(_parts(parts[name], "expression")["expression"]) if name in parts else None
        for name in ("limit", "offset")
    )
    if offset:
        require(limit == 1)
        return data.limited("nth", offset + 1)
    return data if limit is None else data.limited("first", limit)


def _whole(node: Any) -> int:
    require(isinstance(node, exp.Literal) and not node.is_string)
    return int(node.this)


def _name(node: Any) -> str:
    return str(node.name.lower() if isinstance(node, exp.Anonymous) else node.key)


def _has_measure(node: Any) -> bool:
    own = node.walk(prune=lambda inner: isinstance(inner, exp.Subquery))
    return any(isinstance(inner, exp.AggFunc) or _name(inner) in _MEASURES for inner in own)


@dataclass(frozen=True, slots=True)
class _Scope:
    """These are the names that one SELECT can see."""

    tables: Tables
    data: Data
    """It holds the rows after FROM and JOIN, and the columns that need no table's name."""
    sources: Mapping[str, Mapping[Any, Term]]
    aliases: Mapping[str, Term]
    totals: Data | None = None
    """Without GROUP BY, a measure is one of all these rows."""

    @classmethod
    def empty(cls, tables: Tables) -> "_Scope":
        return cls(tables, Data(ONE_ROW, {}, NO_INDEX), {}, {})

    @classmethod
    def of(cls, source: Any, tables: Tables) -> "_Scope":
        if alias := _parts(source, "this", "alias").get("alias"):
            _parts(alias, "this")
        if isinstance(source, exp.Subquery):
            data = _select(source.this, tables)
        else:
            require(isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier))
            [data] = _find(source.name, tables)
            require(data and data.shape in ("frame", "query"))
        return cls(tables, data, {source.alias_or_name: data.columns}, {})

    def join(self, node: Any) -> "_Scope":
        parts = _parts(node, "this", "side", "kind", "on", "using")
        require(parts.get("kind", "INNER") in ("INNER", "OUTER"))
        how = {"": "inner", "LEFT": "left", "RIGHT": "right", "FULL": "outer"}[node.side]
        other = _Scope.of(node.this, self.tables)
        using = [name.name for name in parts.get("using", ())]
        pairs = [(self._column("", name), other._column("", name)) for name in using]
        both = self._beside(other, self.data)
        if "on" in parts:
            on = both.term(parts["on"])
            for equal in on.args if on.op == "and" else [on]:
                require(equal.op == "is")
                ours = equal.args[0] in {t for s in self.sources.values() for t in s.values()}
                left, right = equal.args if ours else reversed(equal.args)
                require(right in other.data.columns.values())
                pairs.append((left, right))
        rows = joined(self.data, other.data, how, pairs)
        gaps = [self] * (how in ("right", "outer")) + [other] * (how in ("left", "outer"))
        require(all(after_join(side.data, True) == side.data.columns for side in gaps))
        columns = dict(both.data.columns)
        for name, (left, right) in zip(using, pairs, strict=False):
            columns = {n: term for n, term in columns.items() if term not in (left, right)}
            columns[name] = {"right": right, "outer": UNKNOWN}.get(how, left)
        return replace(both, data=Data(rows, columns, NO_INDEX))

    def _beside(self, other: "_Scope", data: Data) -> "_Scope":
        columns = dict(self.data.columns)
        for name, term in other.data.columns.items():
            columns[f"{name}_1" if _find(str(name), columns) else name] = term
        sources = {**self.sources, **other.sources}
        return replace(self, data=replace(data, columns=columns), sources=sources)

    def shown(self, items: list[Any]) -> dict[str, Term]:
        shown: dict[str, Term] = {}
        for item in items:
            if isinstance(item, exp.Star):
                _parts(item)
                new = dict(self.data.columns)
            else:
                name = item.alias or (item.name if isinstance(item, exp.Column) else item.sql())
                new = {name: replace(self, aliases=shown).term(item.unalias())}
            require(not set(new) & set(shown))
            shown |= new
        return shown

    def key(self, node: Any, read: Any) -> Term:
        if isinstance(node, exp.Literal):
            return list(self.aliases.values())[_whole(node) - 1]
        return literal(read(node))

    def ordering(self, node: Any) -> Term:
        """Only ORDER BY prefers an alias to a column of the same name."""
        is_bare = isinstance(node, exp.Column) and not node.table
        if is_bare and (found := _find(node.name, self.aliases)):
            return literal(found[0])
        return self.term(node)

    def _column(self, table: str, name: str) -> Term:
        if table:
            [columns] = _find(table, self.sources)
            [found] = _find(name, columns)
            return literal(found)
        [found] = _find(name, self.data.columns) or _find(name, self.aliases)
        return literal(found)

    def term(self, node: Any) -> Term:
        name = _name(node)
        if name in _MEASURES or name in ("percentilecont", "corr", "filter"):
            return self._measure(node)
        if name in ("like", "ilike"):
            parts = _parts(node, "this", "expression", "negate")
            found = _like(self.term(node.this), self.term(node.expression), name == "ilike")
            return terms.negated(found) if "negate" in parts else found
        if name in (*_ARITHMETIC, *_COMPARISONS, "and", "or"):
            _parts(node, "this", "expression")
            left, right = self.term(node.this), self.term(node.expression)
            if name in _ARITHMETIC:
                require("date" not in (left.kind, right.kind))
                return terms.arithmetic(_ARITHMETIC[name], left, right)
            if name in _COMPARISONS:
                return compared(_COMPARISONS[name], left, right)
            return terms.logic(name, left, right)
        if name in _UNARY:
            return made(*_UNARY[name], self.term(_argument(node)))
        return self._other(node)

    def _other(self, node: Any) -> Term:
        match node:
            case exp.Column():
                _parts(node, "this", "table")
                return self._column(node.table, node.name)
            case exp.Literal():
                return literal(node.this if node.is_string else _number(node.this))
            case exp.Boolean():
                return literal(node.this)
            case exp.Null():
                return literal(None)
            case exp.Neg() if isinstance(node.this, exp.Literal):
                return literal(-_number(node.this.this))
            case exp.Paren():
                return self.term(node.this)
            case exp.Not():
                return terms.negated(self.term(node.this))
            case exp.Is() if isinstance(node.expression, exp.Null):
                negate = "negate" in _parts(node, "this", "expression", "negate")
                return made("present" if negate else "missing", "bool", self.term(node.this))
            case exp.Between():
                parts = _parts(node, "this", "low", "high")
                return made(
                    "between", "bool", *(self.term(parts[n]) for n in ("this", "low", "high"))
                )
            case exp.In() if "query" in _parts(node, "this", "expressions", "query"):
                return made("one_of", "bool", self.term(node.this), self.term(node.args["query"]))
            case exp.In():
                return terms.one_of(self.term(node.this), [*map(self.term, node.expressions)])
            case exp.Subquery():
                inner = _select(_parts(node, "this")["this"], self.tables)
                [term] = inner.columns.values()
                return terms.pick((term,), inner.rows)
            case exp.Round():
                places = _parts(node, "this", "decimals").get("decimals")
                return terms.rounded(self.term(node.this), _whole(places) if places else 0)
            case exp.Coalesce():
                [other], term = node.expressions, self.term(node.this)
                return terms.filled(term, self.term(other))
            case exp.Case():
                parts = _parts(node, "ifs", "default")
                found = self.term(parts["default"]) if "default" in parts else literal(None)
                for case in reversed(parts["ifs"]):
                    found = terms.choice(self.term(case.this), self.term(case.args["true"]), found)
                return found
            case exp.Cast():
                _parts(node, "this", "to", "safe", "_type")
                return _cast(self.term(node.this), node.to.sql("duckdb"))
            case exp.Extract():
                return made(*_UNARY[node.name.lower()], self.term(node.expression))
            case exp.TimestampTrunc() | exp.DateTrunc():
                unit = _parts(node, "this", "unit", "input_type_preserved")["unit"].name.lower()
                return made(_PERIODS[unit], "date", self.term(node.this))
            case exp.TimeToStr():
                form = self.term(_parts(node, "this", "format")["format"])
                return made("formatted", "text", self.term(node.this), form)
        raise UnsayableError

    def _measure(self, node: Any) -> Term:
        # Inside a measure, a name is a column of the rows and never another measure's alias.
        inner = replace(self, totals=None, aliases={})
        name = _name(node)
        if name == "filter":
            condition = inner.term(node.expression.this)
            measure = inner._measure(node.this)
            if self.totals:
                return self.totals.where(condition).measured(measure)
            require(measure == ROW_COUNT)
            measure = terms.measure("sum", condition)
        elif name in ("percentilecont", "corr"):
            _parts(node, "this", "expression", "null_on_zero_variance")
            first, second = inner.term(node.this), inner.term(node.expression)
            pearson = made("pearson", "number", first, second)
            measure = pearson if name == "corr" else quantile(first, second.value)
        elif isinstance(argument := _argument(node), exp.Star):
            require(name == "count")
            measure = ROW_COUNT
        elif isinstance(argument, exp.Distinct):
            require(name == "count")
            [counted] = argument.expressions
            measure = terms.measure("distinct_count", inner.term(counted))
        else:
            measure = terms.measure(_MEASURES[name], inner.term(argument))
        return self.totals.measured(measure) if self.totals else measure


def _argument(node: Any) -> Any:
    if isinstance(node, exp.Anonymous):
        [argument] = node.expressions
        return argument
    return _parts(node, "this", "big_int", "abbreviated")["this"]


def _number(text: str) -> int | float:
    return int(text) if text.isdigit() else float(text)


def _cast(term: Term, to: str) -> Term:
    if to in ("DATE", "TIMESTAMP") and term.op == "literal":
        return replace(term, kind="date")
    if to == "DATE" and term.kind == "date":
        return made("date", "date", term)
    if to in ("INT", "BIGINT") and term.kind == "number":
        return terms.rounded(term)  # Python would cut the fraction off.
    kinds: dict[str, Kind] = {"DOUBLE": "number", "REAL": "number", "TEXT": "text", "DATE": "date"}
    kinds |= dict.fromkeys(("INT", "BIGINT"), "integer") if term.kind in ("bool", "integer") else {}
    return terms.converted(term, kinds[to])


def _like(term: Term, pattern: Term, any_case: bool) -> Term:
    found = re.fullmatch(r"(%?)([^%_]+)(%?)", pattern.value) if pattern.op == "literal" else None
    if found:
        op = {"%%": "contains", "%": "ends" if found[1] else "starts", "": "is"}[
            found[1] + found[3]
        ]
        like = made(op, "bool", term, found[2])
    else:
        like = made("matches", "bool", term, pattern)
    return made("any_case", "bool", like) if any_case else like
