"""This module has each value pass the recorder: `f(x)` becomes `see(1, f(see(0, x)))`.

The code still makes every call itself, from its own frame and in its own order, so tracebacks,
warnings and `query("@name")` stay as they were. A body that may run once per row is kept twice
behind a gate: the watched copy serves the first passes, and the original all the others.
"""

import ast
from collections.abc import Sequence

from .expressions import Expressions, at, changed
from .recorder import RECORDER
from .syntax import Block, parameter_names, root_name, target_names


class Instrumenter(Expressions):
    _last: ast.stmt | None = None

    def module(self, tree: ast.Module) -> ast.Module:
        self._last = tree.body[-1] if tree.body else None
        for node in [node for node in ast.walk(tree) if isinstance(node, ast.Try)]:
            for handler in node.handlers:
                site = self._site("handler", "<except>", handler)
                site.subject = self._site("block", "<try>", node)
                handler.body.insert(0, self._notice("caught", site))
        return changed(tree, body=self._statements(tree.body))

    def _statements(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        return [new for old in body for new in self._statement(old)]

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Expr):
            if isinstance(node.value, ast.Constant) and node is not self._last:
                return [node]
            value, site = self._expression(node.value, always=True)
            site.statement = True
            return [changed(node, value=value)]
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            return self._assignment(node, node.value)
        if isinstance(node, ast.Return) and node.value:
            return [changed(node, value=self._outcome(node.value)[0])]
        if isinstance(node, ast.If | ast.While | ast.For):
            return self._control(node)
        if isinstance(node, ast.FunctionDef):
            return self._definition(node)
        if isinstance(node, ast.Try):
            handlers = [changed(one, body=self._statements(one.body)) for one in node.handlers]
            parts = {p: self._statements(getattr(node, p)) for p in ("body", "orelse", "finalbody")}
            return [changed(node, handlers=handlers, **parts)]
        if isinstance(node, ast.With):
            return [changed(node, body=self._statements(node.body))]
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
        return [changed(node, value=value, **fields), *notices]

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
            new: ast.stmt = changed(node, test=test, body=body, orelse=orelse)
        else:
            items, site.subject = self._outcome(node.iter)
            site.subject.binds = self._keys(target_names(node.target))
            site.subject.iterated = True
            gated = at(node, ast.If(self._gated("enter", site), body, node.body))
            new = changed(node, iter=items, body=[gated], orelse=orelse)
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
                gated = at(node, ast.If(self._gated("enter", site), self._statements(body), body))
            node = changed(node, body=[*node.body[:start], gated])
        return [node, self._notice("defined", site)]
