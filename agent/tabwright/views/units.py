"""This module follows the units of the data through an answer's code to its value.

It reads the code and runs none. Where it loses track a number gets no unit, rather than a guess.
"""

import ast
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.values.compare import is_number, is_table
from tabwright.values.format import CODE, CURRENCY_SIGN, FRACTION, QUANTITY
from tabwright_common.roles import name_suggests
from tabwright_sandbox.protocol.execution import Leader

Units = Mapping[str, str]
"""These are units by the label of a column, row or entry. That of a bare number is under ""."""

ROWS_SEEN, LONGEST_UNIT = 200, 6
_COUNT, _RATIO, _TEST, _TYPED, _LOST = "<count>", "<ratio>", "<test>", "<typed>", "<lost>"
_CHANGE = "<change>"
"""This is a ratio less one, or a difference over its start."""
_HUNDREDFOLD = "<100>"
"""This stands before the unit of the `100 * part` that is about to be divided by its whole."""
_QUERY = re.compile(r"\W*(select|with|from)\s", re.IGNORECASE)
GROWTH = re.compile(r"\b(grow(th|n)?|grew|change|yoy|mom|qoq)\b|同比|环比|增[长幅速]|[涨降]幅|变化")
_SHARE = re.compile(r"\b(share|margin|rate|pct|percent(age)?|proportion)\b|%|占比|比[例重]|率")
_KEEPING = frozenset(
    """sum mean median min max round abs float int sort_values sort_index head tail nlargest
    nsmallest fillna dropna shift cumsum std quantile item groupby resample rolling unstack reindex
    astype copy first last where mask to_dict to_list tolist to_frame reset_index set_index rename
    rename_axis query assign merge join drop drop_duplicates get squeeze to_numeric Series DataFrame
    concat dict list clip diff set_axis df fetchdf to_df fetchone fetchall items""".split()  # noqa: SIM905
)
_FIXED = {
    **dict.fromkeys(("len", "count", "size", "nunique", "value_counts", "shape"), _COUNT),
    **dict.fromkeys(("idxmax", "idxmin", "index", "name", "year", "month", "day"), CODE),
    **dict.fromkeys(("isna", "notna", "isnull", "notnull", "isin", "between", "eq"), _TEST),
    "pct_change": FRACTION,
}
# These are by sqlglot's name for a node. Each kept one has the unit of its first argument.
_SQL_KEEPING = frozenset(
    """alias paren neg cast trycast window filter ordered coalesce nullif lag lead firstvalue
    lastvalue anyvalue greatest least floor ceil""".split()  # noqa: SIM905
)
_SQL_FUNCTIONS = {"avg": "mean", "countif": "count", "approxdistinct": "count"}
_SQL_FUNCTIONS |= {"stddev": "std", "stddevsamp": "std", "percentilecont": "quantile"}
_RANKINGS = frozenset(
    {"idxmax", "idxmin", "argmax", "argmin", "sort_values", "nlargest", "nsmallest", "sorted"}
)
_OPERATORS = {"div": ast.Div, "divide": ast.Div, "mul": ast.Mult, "add": ast.Add, "sub": ast.Sub}


def units_of(run: Run, solution: Solution | None = None) -> Units:
    """Give the units in the value of a run, or of one of its steps."""
    solution = solution or run.solution
    if solution.value is None:
        return {}
    tracer, about = _Tracer(_stated(run)), run.question
    for code in run.earlier_cells or ():
        tracer.follow(code)
    for done in (done for done in run.solution.steps if done.solution.answered):
        if done.solution is solution or (solution.steps and done is solution.steps[-1]):
            solution, about = done.solution, done.step.goal
            break
        tracer.variables[done.step.variable] = tracer.follow(done.solution.code)
    whole = _LOST if (found := tracer.follow(solution.code)) and solution.is_chart else found
    form = solution.value.preview(ROWS_SEEN) if solution.value else None
    tree = solution.value.tree if solution.value and solution.value.type == "table" else None
    keys = form["columns"][: len(tree["index"]) * tree["show_index"]] if form and tree else ()
    units = {}
    for label, numbers in _labelled(form, tracer.named):
        is_winner = not label and len(numbers) == 1 and solution.receipt.leaders
        unit = CODE if label in keys or is_winner else tracer.unit_of(label, whole)
        units[label] = _shown(unit, label, about, numbers, is_named=label in tracer.named)
    return {label: unit for label, unit in units.items() if unit}


def ranking_unit(run: Run, solution: Solution, leaders: Sequence[Leader]) -> str:
    """Give the unit of the scores by which the value won."""
    tracer = _Tracer(_stated(run))
    for code in (*(run.earlier_cells or ()), solution.code):
        tracer.follow(code)
    scores = [leader.score for leader in leaders]
    unit = _shown(tracer.ranked, leaders[0].measure, run.question, scores, is_named=False)
    return QUANTITY if unit in ("", CODE) else unit


def as_unit(stated: str) -> str:
    """Only a short unit is written beside each number. An answer lists the others once."""
    if stated.startswith("fraction"):
        return FRACTION
    return stated if 0 < len(stated) <= LONGEST_UNIT else QUANTITY


def _stated(run: Run) -> dict[str, str]:
    stated = {name: _by_name(name) for table in run.inputs.tables for name in table.columns}
    for given in run.solution.units:
        stated |= dict.fromkeys(given.columns, as_unit(given.unit))
    return stated


def _by_name(label: str) -> str:
    if any(name_suggests(role, label) for role in ("identifier", "year", "calendar")):
        return CODE
    if re.search(r"\b(pct|percent(age)?)\b|%", _words(label)):
        return _LOST
    return _COUNT if name_suggests("count", label) else ""


def _words(label: str) -> str:
    return label.replace("_", " ").lower()


def _labelled(
    form: Any, named: Container[str], label: str = ""
) -> Iterator[tuple[str, list[float]]]:
    """Give each label in a value with its numbers: a table's by column, and by `named` rows."""
    if is_table(form):
        for row in form["rows"]:
            if row and isinstance(row[0], str) and row[0] in named:
                yield row[0], list(filter(is_number, row))
        for name, *cells in zip(form["columns"], *form["rows"], strict=True):
            yield name, list(filter(is_number, cells))
    elif isinstance(form, dict):
        for key, item in form.items():
            yield from _labelled(item, named, key)
    elif isinstance(form, list) and any(isinstance(item, dict) for item in form):
        for item in form:
            yield from _labelled(item, named, label)
    else:
        yield label, list(filter(is_number, form if isinstance(form, list) else [form]))


def _shown(unit: str, label: str, about: str, numbers: list[float], is_named: bool) -> str:
    if unit in (_RATIO, _CHANGE):
        said = _words(label if is_named else f"{label} {about}")
        is_growth = GROWTH.search(said)
        limit = (
            100 if is_growth and unit == _CHANGE else 1 if is_growth or _SHARE.search(said) else -1
        )
        return FRACTION if all(abs(number) <= limit for number in numbers) else QUANTITY
    if unit in ("", _LOST, _TEST, _TYPED) or unit.startswith(_HUNDREDFOLD):
        return CODE if _by_name(label) == CODE else ""
    return QUANTITY if unit == _COUNT else unit


class _Tracer:
    def __init__(self, stated: dict[str, str]) -> None:
        self.stated = stated
        self.named: dict[str, str] = {}
        """The code gave these labels to what it computed."""
        self.variables: dict[str, str] = {}
        self._keys: set[str] = set()
        self._texts: dict[str, str] = {}
        self.ranked = ""
        """This is the unit of what was last put in order."""

    def follow(self, code: str) -> str:
        """Give the unit of the code's value as a whole."""
        self.variables.pop("result", None)
        last = ""
        with suppress(SyntaxError, ValueError, RecursionError):
            for statement in ast.parse(code).body:
                last = self._statement(statement)
        return self.variables.get("result", last)

    def unit_of(self, label: str, whole: str) -> str:
        """What was done to a whole table overrides what its columns began as."""
        if label in self.named:
            return self.named[label]
        stated = CODE if label in self._keys else self.stated.get(label, "")
        return stated if stated == CODE or not whole else whole

    def _statement(self, node: ast.AST) -> str:
        match node:
            case ast.Expr(value) | ast.Return(ast.expr() as value):
                return self._unit(value)
            case ast.Assign(targets, value):
                for target in targets:
                    self._texts[getattr(target, "id", "")] = self._spelt(value)
                    self._bind(target, self._unit(value))
            case ast.AugAssign(target, operator, value):
                self._bind(target, self._unit(ast.BinOp(target, operator, value)))
            case _:
                for inner in ast.iter_child_nodes(node):
                    self._statement(inner)
        return ""

    def _bind(self, target: ast.expr, unit: str) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = unit
        elif isinstance(target, ast.Subscript) and (label := _key(target)):
            self.named[label] = unit
        else:
            # Some of the labels now stand for something else, and it is not known which.
            for name in (node.id for node in ast.walk(target) if isinstance(node, ast.Name)):
                self.variables[name] = _LOST
            is_columns = isinstance(target, ast.Attribute) or isinstance(
                getattr(target, "slice", None), ast.List | ast.Name
            )
            if is_columns:
                self.named.clear()

    def _unit(self, node: ast.expr) -> str:
        match node:
            case ast.Constant():
                return _TYPED
            case ast.Name(name):
                return self.variables.get(name, "")
            case ast.Compare(left, [ast.Eq()], [ast.Call(ast.Attribute(_, "max" | "min"))]):
                self.ranked = self._unit(left)
                return _TEST
            case ast.Compare():
                return _TEST
            case ast.Lambda(body=inner) | ast.UnaryOp(operand=inner) | ast.IfExp(body=inner):
                return self._unit(inner)
            case ast.Subscript(inner, chosen):
                label, whole = _key(node), self._unit(inner)
                self._unit(chosen)  # It may hold the ranking that picks a row.
                return self._selected(label, whole) if label else whole
            case ast.Attribute(inner, name):
                whole = self._unit(inner)
                is_column = name in self.stated or (name in self.named and name not in _FIXED)
                return self._selected(name, whole) if is_column else _FIXED.get(name, whole)
            case ast.BinOp(left, operator, right):
                hundred = any(getattr(side, "value", None) == 100 for side in (left, right))
                unit = _combined(self._unit(left), type(operator), self._unit(right), hundred)
                return (
                    _CHANGE
                    if unit == _RATIO and isinstance(getattr(left, "op", None), ast.Sub)
                    else unit
                )
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    unit = self._unit(value)
                    if unit not in ("", _TYPED) and key and (label := _text(key)):
                        self.named[label] = unit
                return ""
            case ast.DictComp(value=inner):
                self._unit(inner)
                return ""
            case ast.List(items) | ast.Tuple(items):
                units = set(map(self._unit, items))
                return units.pop() if len(units) == 1 else _LOST
            case ast.Call():
                return self._call(node)
        return _LOST

    def _selected(self, label: str, whole: str) -> str:
        unit = self.stated.get(label, "") if label in self._keys else self.unit_of(label, whole)
        return unit or QUANTITY

    def _call(self, node: ast.Call) -> str:
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        owner = getattr(node.func, "value", None)
        if owner is None or getattr(owner, "id", "") in ("pd", "np"):
            owner = next(iter(node.args), None)
        unit = self._unit(owner) if owner else ""
        keywords = {keyword.arg or "": keyword.value for keyword in node.keywords}
        first = node.args[0] if node.args else keywords.get("name")
        if name in ("sql", "query", "execute") and _QUERY.match(query := self._spelt(first)):
            return self._query(query)
        if name == "groupby" and first:
            self._keys |= set(map(_text, getattr(first, "elts", [first]))) - {""}
        elif name == "value_counts" and isinstance(owner, ast.Subscript):
            self._keys |= {_key(owner)} - {""}
        if name in ("value_counts", "mode", "most_common"):
            self.ranked = FRACTION if "normalize" in keywords else _COUNT
        elif name in _RANKINGS or (name in ("max", "min") and "key" in keywords):
            by = next(filter(None, map(_text, (*node.args, *keywords.values()))), "")
            self.ranked = self.unit_of(by, unit) if by in self.named | self.stated else unit
        if name in _OPERATORS and owner and first:
            return self._unit(ast.BinOp(owner, _OPERATORS[name](), first))
        if name in ("agg", "aggregate", "transform"):
            return self._aggregated(unit, first, keywords)
        if name in ("assign", "dict"):
            self.named |= {label: self._unit(value) for label, value in keywords.items()}
        elif name in ("rename", "to_frame", "reset_index") and first and (label := _text(first)):
            self.named[label] = unit
        elif name == "rename" and isinstance(renamed := keywords.get("columns"), ast.Dict):
            for old, new in zip(renamed.keys, renamed.values, strict=True):
                self.named[_text(new)] = self.unit_of(_text(old), unit)
        elif name == "pivot_table" and "values" in keywords:
            how = _text(keywords["aggfunc"]) if "aggfunc" in keywords else "mean"
            return _reduced(self._selected(_text(keywords["values"]), unit), how)
        elif getattr(keywords.get("normalize"), "value", False):
            return FRACTION
        return _reduced(unit, name)

    def _aggregated(self, unit: str, how: ast.expr | None, named: dict[str, ast.expr]) -> str:
        for label, spec in named.items():
            column, function = spec.elts[:2] if isinstance(spec, ast.Tuple) else (None, spec)
            source = self._selected(_text(column), unit) if column else unit
            self.named[label] = _reduced(source, _text(function))
        if isinstance(how, ast.Dict):
            for label, function in zip(map(_text, how.keys), how.values, strict=True):
                self.named[label] = _reduced(self._selected(label, unit), _text(function))
        elif isinstance(how, ast.List):
            self.named |= {name: _reduced(unit, name) for name in map(_text, how.elts)}
        elif how:
            return _reduced(unit, _text(how))
        return ""

    def _spelt(self, node: ast.expr | None) -> str:
        """Give the text that the code wrote, with a name for each gap in it."""
        if isinstance(node, ast.JoinedStr):
            return "".join(_text(part) or "gap" for part in node.values)
        return self._texts.get(node.id, "") if isinstance(node, ast.Name) else _text(node)

    def _query(self, text: str) -> str:
        """Name the columns of a query. Only one with a single column has a unit as a whole."""
        from tabwright.views.in_words.sql import parsed

        try:
            return self._select(parsed(text))
        except Exception:  # A query can be anything, and a unit is not worth an answer.
            return _LOST

    def _select(self, node: Any) -> str:
        if node.key == "subquery":
            return self._select(node.this)
        if node.key != "select":
            # The parts of a union may put different figures in one column.
            self.named |= dict.fromkeys(node.named_selects, _LOST)
            return _LOST
        sources = [node.args.get("from_"), *(node.args.get("joins") or ())]
        for inner in (*node.ctes, *filter(None, sources)):
            if inner.key == "cte" or inner.this.key == "subquery":
                self._select(inner.this)
        before, units = dict(self.named), {}
        replaced = [new for item in node.expressions for new in item.args.get("replace") or ()]
        for item in (*node.expressions, *replaced):
            label = item.alias_or_name if item.key in ("alias", "column") else ""
            label = label or item.sql("duckdb", normalize_functions="lower")
            # A column that is handed on may well be an id, which no sum is.
            own = item.unalias()
            units[label] = self._column(own.name) if own.key == "column" else self._term(item)
            if label not in self.stated:
                self.named[label] = units[label]  # The next item may use it.
        for key in node.args["order"].expressions[:1] if node.args.get("order") else ():
            name = list(units)[int(key.this.name) - 1] if key.this.is_int else key.this.name
            self.ranked = units.get(name) or self._term(key)
        self.named = before | units
        return "" if len(units) > 1 or node.is_star else next(iter(units.values()))

    def _column(self, name: str) -> str:
        known = (label for label in (*self.named, *self.stated) if label.lower() == name.lower())
        return self.unit_of(next(known, name), "")

    def _term(self, node: Any) -> str:
        from sqlglot import exp

        name = node.name.lower() if node.key == "anonymous" else node.key
        match name:
            case "column":
                return self._column(node.name) or QUANTITY
            case "literal" | "null":
                return _TYPED
            case "subquery" | "select":
                named, unit = dict(self.named), self._select(node)
                self.named = named
                return unit
            case "case" | "if":
                cases = node.args.get("ifs") or [node]
                ends = [c.args.get(end) for c in (*cases, node) for end in ("true", "false")]
                parts = list(filter(None, [*ends, node.args.get("default")]))
                if all(part.is_number and float(part.name) in (0, 1) for part in parts):
                    return _TEST
                units = set(map(self._term, parts)) - {_TYPED}
                return units.pop() if len(units) == 1 else _LOST
            case "argmax" | "argmin":
                self.ranked = self._term(node.expression)
                return self._term(node.this)
            case "mode":
                self.ranked = _COUNT
                return self._term(node.this)
        if name in _OPERATORS:
            left, right = node.this.unnest(), node.expression.unnest()
            typed = [float(side.name) for side in (left, right) if side.key == "literal"]
            if name == "mul" and typed == [1]:  # It only makes a whole number a float.
                return self._term(right if left.is_number else left)
            unit = _combined(self._term(left), _OPERATORS[name], self._term(right), 100 in typed)
            return _CHANGE if unit == _RATIO and left.key == "sub" else unit
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return _TEST
        first = next(iter(node.expressions), None) if node.key == "anonymous" else node.this
        unit = self._term(first) if isinstance(first, exp.Expr) else ""
        return unit if name in _SQL_KEEPING else _reduced(unit, _SQL_FUNCTIONS.get(name, name))


def _reduced(unit: str, function: str) -> str:
    if function in _FIXED:
        return _FIXED[function]
    if unit == _TEST and function in ("sum", "mean"):
        return _COUNT if function == "sum" else _RATIO
    if function == "diff" and unit in ("%", FRACTION):
        return QUANTITY
    return unit if function in _KEEPING else _LOST


def _combined(left: str, operator: type[ast.operator], right: str, hundred: bool) -> str:
    sides = {left, right}
    if _TEST in sides and operator in (ast.BitAnd, ast.BitOr):
        return _TEST
    if operator is ast.Mult and hundred and sides & {_RATIO, _CHANGE, FRACTION}:
        return "%"
    if operator is ast.Mult and hundred and not sides & {_LOST, "%"}:
        return _HUNDREDFOLD + (right if left == _TYPED else left)
    if left.startswith(_HUNDREDFOLD) or right.startswith(_HUNDREDFOLD):
        return "%" if operator is ast.Div and left == _HUNDREDFOLD + right else _LOST
    if operator is ast.Div and left == right and left not in (_TYPED, _LOST, "%", CODE):
        return _RATIO
    if operator is ast.Div and QUANTITY in sides and any(map(CURRENCY_SIGN.fullmatch, sides)):
        return _RATIO
    is_money = any(map(CURRENCY_SIGN.fullmatch, sides))
    if is_money and (right == _COUNT or (left == _COUNT and operator is ast.Mult)):
        return (sides - {_COUNT}).pop() if operator in (ast.Mult, ast.Div) else QUANTITY
    if operator in (ast.Add, ast.Sub):
        if sides in ({_RATIO, _TYPED}, {CODE, _TYPED}):
            return _CHANGE if _RATIO in sides else CODE
        # The difference of two percentages is in points.
        if left == right and left not in ("%", FRACTION, _RATIO, _CHANGE):
            return left
    return _LOST if sides & {_LOST, "%"} or hundred else QUANTITY


def _key(node: ast.Subscript) -> str:
    return _text(node.slice.elts[-1] if isinstance(node.slice, ast.Tuple) else node.slice)


def _text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
