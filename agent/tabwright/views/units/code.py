"""This module follows units through Python code."""

import ast
import re
from contextlib import suppress

from tabwright.values.format import FRACTION, QUANTITY
from tabwright.views.units.rules import (
    COUNT,
    FIXED,
    LOST,
    OPERATORS,
    TEST,
    TYPED,
    Labels,
    combined,
    reduced,
)
from tabwright.views.units.sql import QueryTracer

_QUERY = re.compile(r"\W*(select|with|from)\s", re.IGNORECASE)
_RANKINGS = frozenset(
    {"idxmax", "idxmin", "argmax", "argmin", "sort_values", "nlargest", "nsmallest", "sorted"}
)


class Tracer(Labels):
    def __init__(self, stated: dict[str, str]) -> None:
        super().__init__(stated)
        self.variables: dict[str, str] = {}
        self._texts: dict[str, str] = {}

    def follow(self, code: str) -> str:
        """Give the unit of the code's value as a whole."""
        self.variables.pop("result", None)
        last = ""
        with suppress(SyntaxError, ValueError, RecursionError):
            for statement in ast.parse(code).body:
                last = self._statement(statement)
        return self.variables.get("result", last)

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
                self.variables[name] = LOST
            is_columns = isinstance(target, ast.Attribute) or isinstance(
                getattr(target, "slice", None), ast.List | ast.Name
            )
            if is_columns:
                self.named.clear()

    def _unit(self, node: ast.expr) -> str:
        match node:
            case ast.Constant():
                return TYPED
            case ast.Name(name):
                return self.variables.get(name, "")
            case ast.Compare(left, [ast.Eq()], [ast.Call(ast.Attribute(_, "max" | "min"))]):
                self.ranked = self._unit(left)
                return TEST
            case ast.Compare():
                return TEST
            case ast.Lambda(body=inner) | ast.UnaryOp(operand=inner) | ast.IfExp(body=inner):
                return self._unit(inner)
            case ast.Subscript(inner, chosen):
                label, whole = _key(node), self._unit(inner)
                self._unit(chosen)  # It may hold the ranking that picks a row.
                return self._selected(label, whole) if label else whole
            case ast.Attribute(inner, name):
                whole = self._unit(inner)
                is_column = name in self.stated or (name in self.named and name not in FIXED)
                return self._selected(name, whole) if is_column else FIXED.get(name, whole)
            case ast.BinOp(left, operator, right):
                hundred = any(getattr(side, "value", None) == 100 for side in (left, right))
                subtracts = isinstance(getattr(left, "op", None), ast.Sub)
                first, second = self._unit(left), self._unit(right)
                return combined(first, type(operator), second, hundred, subtracts)
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    unit = self._unit(value)
                    if unit not in ("", TYPED) and key and (label := _text(key)):
                        self.named[label] = unit
                return ""
            case ast.DictComp(value=inner):
                self._unit(inner)
                return ""
            case ast.List(items) | ast.Tuple(items):
                units = set(map(self._unit, items))
                return units.pop() if len(units) == 1 else LOST
            case ast.Call():
                return self._call(node)
        return LOST

    def _selected(self, label: str, whole: str) -> str:
        unit = self.stated.get(label, "") if label in self.keys else self.unit_of(label, whole)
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
            return QueryTracer(self).follow(query)
        if name == "groupby" and first:
            self.keys |= set(map(_text, getattr(first, "elts", [first]))) - {""}
        elif name == "value_counts" and isinstance(owner, ast.Subscript):
            self.keys |= {_key(owner)} - {""}
        if name in ("value_counts", "mode", "most_common"):
            self.ranked = FRACTION if "normalize" in keywords else COUNT
        elif name in _RANKINGS or (name in ("max", "min") and "key" in keywords):
            by = next(filter(None, map(_text, (*node.args, *keywords.values()))), "")
            self.ranked = self.unit_of(by, unit) if by in self.named | self.stated else unit
        if name in OPERATORS and owner and first:
            return self._unit(ast.BinOp(owner, OPERATORS[name](), first))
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
            return reduced(self._selected(_text(keywords["values"]), unit), how)
        elif getattr(keywords.get("normalize"), "value", False):
            return FRACTION
        return reduced(unit, name)

    def _aggregated(self, unit: str, how: ast.expr | None, named: dict[str, ast.expr]) -> str:
        for label, spec in named.items():
            column, function = spec.elts[:2] if isinstance(spec, ast.Tuple) else (None, spec)
            source = self._selected(_text(column), unit) if column else unit
            self.named[label] = reduced(source, _text(function))
        if isinstance(how, ast.Dict):
            for label, function in zip(map(_text, how.keys), how.values, strict=True):
                self.named[label] = reduced(self._selected(label, unit), _text(function))
        elif isinstance(how, ast.List):
            self.named |= {name: reduced(unit, name) for name in map(_text, how.elts)}
        elif how:
            return reduced(unit, _text(how))
        return ""

    def _spelt(self, node: ast.expr | None) -> str:
        """Give the text that the code wrote, with a name for each gap in it."""
        if isinstance(node, ast.JoinedStr):
            return "".join(_text(part) or "gap" for part in node.values)
        return self._texts.get(node.id, "") if isinstance(node, ast.Name) else _text(node)


def _key(node: ast.Subscript) -> str:
    return _text(node.slice.elts[-1] if isinstance(node.slice, ast.Tuple) else node.slice)


def _text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
