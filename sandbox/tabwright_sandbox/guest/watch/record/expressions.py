"""This module rewrites expressions, and the rewriting of statements builds on it."""

import ast
import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from .graph import Site
from .recorder import RECORDER, Recorder
from .syntax import Block, is_literal, parameter_names, root_name, target_names

Node = TypeVar("Node", bound=ast.AST)

_INDEXERS = frozenset({"loc", "iloc", "at", "iat", "str"})
_ACCESSORS = frozenset({"str", "dt", "cat", "plot"})
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
# Parts of other expressions, which cannot be passed to a call themselves.
_WRAPPERS = frozenset({"Starred", "FormattedValue", "Interpolation"})
OPERATORS: dict[type, str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.Invert: "~",
    ast.Not: "~",
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
}


def changed(node: Node, **fields: Any) -> Node:
    """Give a copy, since the original stays in use as the fast path and as the text of labels."""
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def at(place: ast.AST, node: Node) -> Node:
    return ast.copy_location(node, place)


class Expressions:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._scopes: list[tuple[int, set[str]]] = []
        self._function: Site | None = None

    def _site(self, kind: str, name: str, node: ast.AST) -> Site:
        return Site(kind, name, node, self._recorder.cell)

    def _key(self, name: str | None) -> str:
        scope = next((scope for scope, names in reversed(self._scopes) if name in names), None)
        return name or "" if scope is None else f"{scope}:{name}"

    def _keys(self, names: Iterable[str]) -> list[str]:
        return [self._key(name) for name in sorted(names)]

    @contextmanager
    def _scope(self, names: Iterable[str], function: Site | None) -> Iterator[None]:
        outer, self._function = self._function, function
        self._scopes.append((len(self._recorder.sites), set(names)))
        yield
        self._scopes.pop()
        self._function = outer

    def _call(self, method: str, site: Site, *values: ast.expr) -> ast.expr:
        place = values[0] if values else site.node
        recorder = at(place, ast.Name(RECORDER, ast.Load()))
        callee = at(place, ast.Attribute(recorder, method, ast.Load()))
        number = at(place, ast.Constant(self._recorder.register(site)))
        return at(place, ast.Call(callee, [number, *values], []))

    def _notice(self, method: str, site: Site) -> ast.stmt:
        # Not an expression statement, which would become the value of the cell.
        nothing: list[ast.stmt] = [at(site.node, ast.Pass())]
        return at(site.node, ast.If(self._gated(method, site, RECORDER), nothing, []))

    def _gated(self, method: str, site: Site, flag: str = "") -> ast.expr:
        call = self._call(method, site)
        name = at(call, ast.Name(flag or self._recorder.open_gate(site), ast.Load()))
        return at(call, ast.BoolOp(ast.And(), [name, call]))

    def _describe(self, site: Site, block: Block) -> Site:
        site.reads, site.words = self._keys(block.reads), frozenset(block.words)
        site.writes = self._keys(block.assigns | block.changes)
        return site

    def _outcome(self, node: ast.expr) -> tuple[ast.expr, Site]:
        new, site = self._expression(node, always=True)
        site.function = self._function
        return new, site

    def _expression(self, node: ast.expr, always: bool = False) -> tuple[ast.expr, Site]:
        if is_literal(node) and not always:
            return node, self._site("literal", "<literal>", node)
        site = self._site("value", "<value>", node)
        if type(node).__name__ in _WRAPPERS:
            value, site = self._expression(vars(node)["value"])
            return changed(node, value=value), site
        new = self._parts(node, site)
        return new if site.kind == "key" else self._call("see", site, new), site

    def _each(self, nodes: Iterable[Any], site: Site) -> list[Any]:
        pairs = [self._expression(node) if node else (None, None) for node in nodes]
        site.args = [*site.args, *(part for _, part in pairs if part)]
        return [new for new, _ in pairs]

    def _subject(self, node: ast.expr, site: Site, written: str = "") -> ast.expr:
        new, site.subject = self._expression(node)
        site.subject.written = written
        return new

    def _parts(self, node: ast.expr, site: Site) -> ast.expr:
        if is_literal(node):
            site.name = "<literal>"
        elif isinstance(node, ast.Name):
            site.kind, site.key = "name", self._key(node.id)
        elif isinstance(node, ast.Attribute):
            site.kind = "attribute"
            return self._attribute(node, site)
        elif isinstance(node, ast.Subscript):
            site.kind = "item"
            return self._subscript(node, site)
        elif isinstance(node, ast.Call):
            return self._invocation(node, site)
        elif isinstance(node, ast.Compare):
            site.name = OPERATORS.get(type(node.ops[-1]), "<compare>")
            left = self._subject(node.left, site)
            return changed(node, left=left, comparators=self._each(node.comparators, site))
        elif isinstance(node, ast.BinOp):
            site.name = OPERATORS.get(type(node.op), "<arithmetic>")
            left = self._subject(node.left, site)
            return changed(node, left=left, right=self._each([node.right], site)[0])
        elif isinstance(node, ast.UnaryOp):
            site.name = OPERATORS.get(type(node.op), "<arithmetic>")
            return changed(node, operand=self._subject(node.operand, site))
        elif isinstance(node, ast.Lambda):
            return self._lambda(node, site)
        elif isinstance(node, _Comprehension):
            return self._comprehension(node, site)
        else:
            return self._collection(node, site)
        return node

    def _collection(self, node: ast.expr, site: Site) -> ast.expr:
        if isinstance(node, ast.NamedExpr):
            site.binds = [self._key(node.target.id)]
        parts = node.elts if isinstance(node, ast.Tuple) else [node]
        if any(isinstance(part, ast.Slice) for part in parts):
            site.kind = "key"  # A slice is no expression, so the recorder puts it together.
        fields: dict[str, Any] = {}
        for field, old in ast.iter_fields(node):
            if isinstance(old, list) and field != "ops":
                fields[field] = self._each(old, site)
            elif isinstance(old, ast.expr) and field != "target":
                fields[field] = self._each([old], site)[0]
        return changed(node, **fields)

    def _attribute(self, node: ast.Attribute, site: Site, written: str = "") -> ast.expr:
        owner, site.name = node.value, node.attr
        if isinstance(owner, ast.Attribute) and owner.attr in _ACCESSORS:
            site.name = f"{owner.attr}.{node.attr}"
            return changed(node, value=changed(owner, value=self._subject(owner.value, site)))
        return changed(node, value=self._subject(owner, site, written))

    def _subscript(self, node: ast.Subscript, site: Site, written: str = "") -> ast.expr:
        if isinstance(node.value, ast.Attribute) and node.value.attr in _INDEXERS:
            value = self._attribute(node.value, site, written)
        else:
            value, site.name = self._subject(node.value, site, written), "[]"
        return changed(node, value=value, slice=self._each([node.slice], site)[0])

    def _invocation(self, node: ast.Call, site: Site) -> ast.expr:
        site.kind, callee = "call", node.func
        site.key = self._key(root_name(callee))
        if isinstance(callee, ast.Attribute):
            written = callee.attr == "update" or any(k.arg == "inplace" for k in node.keywords)
            callee = self._attribute(callee, site, "call" if written else "")
        elif isinstance(callee, ast.Name):
            site.name = callee.id
        else:
            callee = self._subject(callee, site)
        args = self._each(node.args, site)
        keywords: list[ast.keyword] = []
        for keyword in node.keywords:
            value, part = self._expression(keyword.value)
            site.kwargs = [*site.kwargs, (keyword.arg or f"**{len(keywords)}", part)]
            keywords.append(changed(keyword, value=value))
        return changed(node, func=callee, args=args, keywords=keywords)

    def _lambda(self, node: ast.Lambda, site: Site) -> ast.expr:
        block, parameters = Block([node]), parameter_names(node.args)
        site.kind, site.name, site.words = "function", "<function>", frozenset(block.words)
        site.reads = self._keys(block.reads - set(parameters))
        if not block.repeatable:
            return node
        gate = self._site("function", "<function>", node)
        gate.function = site
        with self._scope(parameters, site):
            gate.binds = self._keys(parameters)
            body = ast.IfExp(self._gated("enter", gate), self._outcome(node.body)[0], node.body)
        return changed(node, body=at(node.body, body))

    def _comprehension(self, node: _Comprehension, site: Site) -> ast.expr:
        block, first = Block([node]), node.generators[0]
        own = {name for loop in node.generators for name in target_names(loop.target)}
        site.kind, site.name, site.words = "loop", "<loop>", frozenset(block.words)
        site.reads = self._keys(Block([node]).reads - own - Block([first.iter]).reads)
        items, site.subject = self._expression(first.iter, always=True)
        if not block.repeatable or len(node.generators) > 1:
            site.reads = self._keys(block.reads - own)
            loops = [changed(first, iter=items), *node.generators[1:]]
            return changed(node, generators=loops)

        def gated(old: ast.expr) -> ast.expr:
            gate = self._describe(self._site("block", "<block>", old), Block([]))
            return at(old, ast.IfExp(self._gated("enter", gate), self._outcome(old)[0], old))

        with self._scope(own, site):
            site.subject.binds, site.subject.iterated = self._keys(own), True
            names = ("key", "value") if isinstance(node, ast.DictComp) else ("elt",)
            fields = {name: gated(getattr(node, name)) for name in names}
            loop = changed(first, iter=items, ifs=[gated(test) for test in first.ifs])
        site.subject.function = site
        return changed(node, generators=[loop], **fields)
