"""Rewrites code so that each value passes the recorder: `f(x)` becomes `see(1, f(see(0, x)))`.

The code still makes every call itself, from its own frame and in its own order, so tracebacks,
warnings and `query("@name")` stay as they were. A body that may run once per row is kept twice
behind a gate: the watched copy serves the first passes, and the original all the others.
"""

import ast
import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from .graph import Site
from .recorder import RECORDER, Recorder
from .syntax import Block, is_literal, parameter_names, root_name, target_names

Node = TypeVar("Node", bound=ast.AST)

_INDEXERS = frozenset({"loc", "iloc", "at", "iat", "str"})
_ACCESSORS = frozenset({"str", "dt", "cat", "plot"})
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
OPERATORS: dict[type, str] = {
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.In: "in", ast.NotIn: "not in", ast.BitAnd: "&", ast.BitOr: "|", ast.Invert: "~"},
    **{ast.Not: "~", ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"},
}


def _changed(node: Node, **fields: Any) -> Node:
    """A copy, since the original stays in use as the fast path and as the text of labels."""
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def _at(place: ast.AST, node: Node) -> Node:
    return ast.copy_location(node, place)


class Instrumenter:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._scopes: list[tuple[int, set[str]]] = []
        self._function: Site | None = None
        self._last: ast.stmt | None = None

    def module(self, tree: ast.Module) -> ast.Module:
        self._last = tree.body[-1] if tree.body else None
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.Try):
                for handler in node.handlers:
                    site = self._site("handler", "<except>", handler)
                    site.subject = self._site("block", "<try>", node)
                    handler.body.insert(0, self._notice("caught", site))
        return _changed(tree, body=self._statements(tree.body))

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
        recorder = _at(place, ast.Name(RECORDER, ast.Load()))
        callee = _at(place, ast.Attribute(recorder, method, ast.Load()))
        number = _at(place, ast.Constant(self._recorder.register(site)))
        return _at(place, ast.Call(callee, [number, *values], []))

    def _notice(self, method: str, site: Site) -> ast.stmt:
        # Not an expression statement, which would become the value of the cell.
        nothing: list[ast.stmt] = [_at(site.node, ast.Pass())]
        return _at(site.node, ast.If(self._gated(method, site, RECORDER), nothing, []))

    def _gated(self, method: str, site: Site, flag: str = "") -> ast.expr:
        call = self._call(method, site)
        name = _at(call, ast.Name(flag or self._recorder.open_gate(site), ast.Load()))
        return _at(call, ast.BoolOp(ast.And(), [name, call]))

    def _describe(self, site: Site, block: Block) -> Site:
        site.reads, site.words = self._keys(block.reads), frozenset(block.words)
        site.writes = self._keys(block.assigns | block.changes)
        return site

    def _statements(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        return [new for old in body for new in self._statement(old)]

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Expr):
            if isinstance(node.value, ast.Constant) and node is not self._last:
                return [node]
            value, site = self._expression(node.value, always=True)
            site.statement = True
            return [_changed(node, value=value)]
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            return self._assignment(node, node.value)
        if isinstance(node, ast.Return) and node.value:
            return [_changed(node, value=self._outcome(node.value)[0])]
        if isinstance(node, ast.If | ast.While | ast.For):
            return self._control(node)
        if isinstance(node, ast.FunctionDef):
            return self._definition(node)
        if isinstance(node, ast.Try):
            handlers = [_changed(one, body=self._statements(one.body)) for one in node.handlers]
            parts = {p: self._statements(getattr(node, p)) for p in ("body", "orelse", "finalbody")}
            return [_changed(node, handlers=handlers, **parts)]
        if isinstance(node, ast.With):
            return [_changed(node, body=self._statements(node.body))]
        if isinstance(node, ast.ClassDef | ast.Match | ast.TryStar | ast.AsyncFunctionDef):
            site = self._describe(self._site("unwatched", "<block>", node), Block([node]))
            return [node, self._notice("after", site)]
        return [node]

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, source: ast.expr
    ) -> list[ast.stmt]:
        value, value_site = self._expression(source, always=True)
        old = node.targets if isinstance(node, ast.Assign) else [node.target]
        targets, notices = [], []
        for target in old:
            site = self._site("store", "<store>", node)
            site.key, site.kwargs = self._key(root_name(target)), [("value", value_site)]
            if isinstance(target, ast.Subscript):
                target = self._subscript(target, site, written="store")
                site.name = "<store>"
            elif not isinstance(node, ast.AugAssign) and not (changes := Block([target]).changes):
                value_site.binds = [*value_site.binds, *self._keys(target_names(target))]
                targets.append(target)
                continue
            elif not site.key:
                site.writes = self._keys(changes | set(target_names(target)))
            targets.append(target)
            notices.append(self._notice("stored", site))
        fields = {"targets": targets} if isinstance(node, ast.Assign) else {"target": targets[0]}
        return [_changed(node, value=value, **fields), *notices]

    def _control(self, node: ast.If | ast.While | ast.For) -> list[ast.stmt]:
        if isinstance(node, ast.If) and RECORDER in Block([node.test]).reads:
            return [node]
        block = Block([node])
        site = self._describe(self._site("block", "<block>", node), block)
        if isinstance(node, ast.While) or not block.repeatable:
            site.kind = "unwatched"
            return [node, self._notice("after", site)]
        body, orelse = self._statements(node.body), self._statements(node.orelse)
        if isinstance(node, ast.If):
            test, site.subject = self._outcome(node.test)
            new: ast.stmt = _changed(node, test=test, body=body, orelse=orelse)
        else:
            items, site.subject = self._outcome(node.iter)
            site.subject.binds = self._keys(target_names(node.target))
            site.subject.iterated = True
            gated = _at(node, ast.If(self._gated("enter", site), body, node.body))
            new = _changed(node, iter=items, body=[gated], orelse=orelse)
        return [new, self._notice("after", site)]

    def _definition(self, node: ast.FunctionDef) -> list[ast.stmt]:
        block, parameters = Block(node.body), parameter_names(node.args)
        local = (block.assigns - block.shared) | set(parameters)
        site = self._site("function", "<function>", node)
        site.key, site.words = self._key(node.name), frozenset(block.words)
        site.reads = self._keys(block.reads - local)
        site.writes = self._keys((block.changes | block.shared) - local)
        start = 0 if ast.get_docstring(node) is None else 1
        if block.repeatable and node.name not in block.reads and (body := node.body[start:]):
            with self._scope(local, site):
                site.binds = self._keys(parameters)
                gated = _at(node, ast.If(self._gated("enter", site), self._statements(body), body))
            node = _changed(node, body=[*node.body[:start], gated])
        return [node, self._notice("defined", site)]

    def _outcome(self, node: ast.expr) -> tuple[ast.expr, Site]:
        new, site = self._expression(node, always=True)
        site.function = self._function
        return new, site

    def _expression(self, node: ast.expr, always: bool = False) -> tuple[ast.expr, Site]:
        if is_literal(node) and not always:
            return node, self._site("literal", "<literal>", node)
        site = self._site("value", "<value>", node)
        if isinstance(node, ast.Starred | ast.FormattedValue):
            value, site = self._expression(node.value)
            return _changed(node, value=value), site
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
            return _changed(node, left=left, comparators=self._each(node.comparators, site))
        elif isinstance(node, ast.BinOp):
            site.name = OPERATORS.get(type(node.op), "<arithmetic>")
            left = self._subject(node.left, site)
            return _changed(node, left=left, right=self._each([node.right], site)[0])
        elif isinstance(node, ast.UnaryOp):
            site.name = OPERATORS.get(type(node.op), "<arithmetic>")
            return _changed(node, operand=self._subject(node.operand, site))
        elif isinstance(node, ast.Lambda):
            return self._lambda(node, site)
        elif isinstance(node, _COMPREHENSIONS):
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
        return _changed(node, **fields)

    def _attribute(self, node: ast.Attribute, site: Site, written: str = "") -> ast.expr:
        owner, site.name = node.value, node.attr
        if isinstance(owner, ast.Attribute) and owner.attr in _ACCESSORS:
            site.name = f"{owner.attr}.{node.attr}"
            return _changed(node, value=_changed(owner, value=self._subject(owner.value, site)))
        return _changed(node, value=self._subject(owner, site, written))

    def _subscript(self, node: ast.Subscript, site: Site, written: str = "") -> ast.expr:
        if isinstance(node.value, ast.Attribute) and node.value.attr in _INDEXERS:
            value = self._attribute(node.value, site, written)
        else:
            value, site.name = self._subject(node.value, site, written), "[]"
        return _changed(node, value=value, slice=self._each([node.slice], site)[0])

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
        keywords = []
        for keyword in node.keywords:
            value, part = self._expression(keyword.value)
            site.kwargs = [*site.kwargs, (keyword.arg or f"**{len(keywords)}", part)]
            keywords.append(_changed(keyword, value=value))
        return _changed(node, func=callee, args=args, keywords=keywords)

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
        return _changed(node, body=_at(node.body, body))

    def _comprehension(self, node: Any, site: Site) -> ast.expr:
        block, first = Block([node]), node.generators[0]
        own = {name for loop in node.generators for name in target_names(loop.target)}
        site.kind, site.name, site.words = "loop", "<loop>", frozenset(block.words)
        site.reads = self._keys(Block([node]).reads - own - Block([first.iter]).reads)
        items, site.subject = self._expression(first.iter, always=True)
        if not block.repeatable or len(node.generators) > 1:
            site.reads = self._keys(block.reads - own)
            return _changed(node, generators=[_changed(first, iter=items), *node.generators[1:]])

        def gated(old: ast.expr) -> ast.expr:
            gate = self._describe(self._site("block", "<block>", old), Block([]))
            return _at(old, ast.IfExp(self._gated("enter", gate), self._outcome(old)[0], old))

        with self._scope(own, site):
            site.subject.binds, site.subject.iterated = self._keys(own), True
            names = ("key", "value") if isinstance(node, ast.DictComp) else ("elt",)
            fields = {name: gated(getattr(node, name)) for name in names}
            loop = _changed(first, iter=items, ifs=[gated(test) for test in first.ifs])
        site.subject.function = site
        new: ast.expr = _changed(node, generators=[loop], **fields)
        return new
