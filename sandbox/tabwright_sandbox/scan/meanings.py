"""An expression may stand for a library's name, some text or a buffer in memory."""

import ast
import itertools
import re
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from tabwright_sandbox.scan import judge, policy
from tabwright_sandbox.scan.names import NameResolver, Scope, Source, TooInvolved


class Meaning(NamedTuple):
    kind: Literal["path", "text", "buffer", "none", "unknown"]
    text: str = ""


Meanings = frozenset[Meaning]

# Stand-ins within text: a part that comes from data, and a part that the code pieces together.
GAP, BUILT = "\0", "\1"
UNKNOWN: Meanings = frozenset({Meaning("unknown")})
BUFFER: Meanings = frozenset({Meaning("buffer")})
NONE: Meanings = frozenset({Meaning("none")})
_BUILT_TEXT: Meanings = frozenset({Meaning("text", BUILT)})
_MAX_MEANINGS = 200
_MAX_TEXT = 5_000
_PASS_THROUGH_FUNCTIONS = policy.words("list tuple set sorted reversed iter next zip enumerate str")
_PASS_THROUGH_METHODS = policy.words("items keys values get pop copy")
_TEXT_METHODS = policy.words("lower upper strip lstrip rstrip title capitalize")
_BUILDERS = policy.words("join replace decode translate swapcase chr dir")


class Resolver:
    """A container stands for all that it holds, so that a detour through one hides nothing."""

    def __init__(self, names: NameResolver, variables: Collection[str]) -> None:
        self.names = names
        self.variables = variables
        self._known: dict[object, Meanings] = {}

    def paths(self, node: ast.AST) -> list[str]:
        return sorted(meaning.text for meaning in self.of(node) if meaning.kind == "path")

    def texts(self, node: ast.AST) -> list[str]:
        return sorted({m.text if m.kind == "text" else GAP for m in self.of(node)}) or [GAP]

    def of(self, node: Source) -> Meanings:
        if node is None:
            return UNKNOWN
        if isinstance(node, str):
            return _path(node)
        if isinstance(node, ast.Name):
            return self._name(node)
        if node not in self._known:
            self._known[node] = self._work_out(node)
        return self._known[node]

    def _any_of(self, nodes: Iterable[Source]) -> Meanings:
        return _bounded(frozenset().union(*map(self.of, nodes))) or UNKNOWN

    def _work_out(self, node: ast.AST) -> Meanings:
        match node:
            case ast.Attribute():
                return self._attributes(node.value, [node.attr])
            case ast.Constant(value=str(text)):
                return frozenset({Meaning("text", text)})
            case ast.Constant(value=None):
                return NONE
            case ast.Call():
                return self._call(node)
            case ast.Subscript(slice=ast.Slice(step=ast.expr())) if self._has_text(node.value):
                return self.of(node.value) | _BUILT_TEXT
            case ast.Subscript() | ast.Starred() | ast.NamedExpr() | ast.FormattedValue():
                return self.of(node.value)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._any_of(node.elts)
            case ast.Dict():
                return self._any_of([*filter(None, node.keys), *node.values])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self.of(node.elt)
            case ast.IfExp():
                return self._any_of([node.body, node.orelse])
            case ast.BoolOp():
                return self._any_of(node.values)
            case ast.JoinedStr():
                return _concatenated([self.texts(part) for part in node.values])
            case ast.BinOp():
                return self._operation(node.left, node.op, node.right)
            case ast.AugAssign():
                return self._operation(node.target, node.op, node.value)
        return UNKNOWN

    def _has_text(self, node: ast.AST) -> bool:
        return any(meaning.kind == "text" for meaning in self.of(node))

    def _name(self, node: ast.Name) -> Meanings:
        name, scope = node.id, self.names.lookup(node)
        if scope is not None:
            return self._variable(name, scope)
        if name in self.variables:
            return UNKNOWN
        if name in policy.CUSTOMARY_NAMES:
            return _path(policy.CUSTOMARY_NAMES[name])
        # What a star brings is unknown, so only a name that matters is taken to come from it.
        stars = [f"{module}.{name}" for module in self.names.star_imports]
        stars = list(filter(judge.is_notable, stars))
        builtin = [f"builtins.{name}"] if name in policy.GUARDED_BUILTINS else []
        return self._any_of(stars + builtin)

    def _variable(self, name: str, scope: Scope) -> Meanings:
        key = (name, scope)
        if key not in self._known:
            self._known[key] = UNKNOWN
            preset = scope.parent is None and name in ("pd", "np", "plt")
            sources = (
                [policy.CUSTOMARY_NAMES[name], *scope.sources[name]]
                if preset
                else scope.sources[name]
            )
            # Each binding sees the ones before it, as in `a = a.b` or `text += more`.
            found: Meanings = frozenset()
            for source in sources:
                self._known[key] = found = _bounded(found | self.of(source))
            self._known[key] = found or UNKNOWN
        return self._known[key]

    def _attributes(self, owner: ast.AST, attributes: list[str]) -> Meanings:
        paths = self.paths(owner)
        return self._any_of(f"{path}.{attribute}" for path in paths for attribute in attributes)

    def _operation(self, left: ast.AST, operator: ast.operator, right: ast.AST) -> Meanings:
        if not (self._has_text(left) or self._has_text(right)):
            return UNKNOWN
        if isinstance(operator, ast.Add):
            if isinstance(left, ast.List | ast.Tuple) or isinstance(right, ast.List | ast.Tuple):
                return self._any_of([left, right])
            return _concatenated([self.texts(left), self.texts(right)])
        if isinstance(operator, ast.Mod):
            return self._filled(left, r"%(?:\(\w+\))?[-\d.]*[a-z]", [right])
        return self._any_of([left, right]) | _BUILT_TEXT

    def _filled(self, template: ast.AST, slot: str, values: list[ast.AST]) -> Meanings:
        fillers = sorted({text for value in values for text in self.texts(value)}) or [GAP]
        results: set[Meaning] = set()
        for text in self.texts(template)[:8]:
            first, *rest = re.split(slot, text)
            results |= _concatenated([[first], *(x for part in rest for x in (fillers, [part]))])
        return _bounded(frozenset(results))

    def _call(self, call: ast.Call) -> Meanings:
        function, paths = call.func, self.paths(call.func)
        if any(path in policy.BUFFERS for path in paths):
            return BUFFER
        if any(path in policy.CONNECTIONS for path in paths):
            return _path("duckdb")
        if "textwrap.dedent" in paths:
            return self._any_of(call.args)
        if "builtins.getattr" in paths and len(call.args) > 1:
            return self._attributes(call.args[0], self.texts(call.args[1]))
        if own := self.names.functions(function):
            return frozenset().union(*map(self._returned, own))
        if isinstance(function, ast.Name):
            if function.id in _PASS_THROUGH_FUNCTIONS:
                return self._any_of(call.args)
            if function.id == "dict":
                keys = {Meaning("text", keyword.arg or GAP) for keyword in call.keywords}
                return self._any_of([*call.args, *(k.value for k in call.keywords)]) | keys
            return _BUILT_TEXT if function.id in _BUILDERS else UNKNOWN
        return self._method(function, call) if isinstance(function, ast.Attribute) else UNKNOWN

    def _returned(self, function: ast.AST) -> Meanings:
        key = ("returned", function)
        if key not in self._known:
            self._known[key] = frozenset()
            body = [function.body] if isinstance(function, ast.Lambda) else []
            self._known[key] = self._any_of(self.names.returns.get(function, body))
        return self._known[key]

    def _method(self, method: ast.Attribute, call: ast.Call) -> Meanings:
        name, owner = method.attr, method.value
        if name in _PASS_THROUGH_METHODS:
            return UNKNOWN if self.paths(owner) and name == "copy" else self.of(owner)
        if name == "decode":
            return _BUILT_TEXT
        if not self._has_text(owner):
            return UNKNOWN
        if name in _TEXT_METHODS and not call.args:
            return frozenset(Meaning("text", getattr(text, name)()) for text in self.texts(owner))
        if name == "format":
            values: list[ast.AST] = [*call.args, *(keyword.value for keyword in call.keywords)]
            return self._filled(owner, r"\{[^{}]*\}", values)
        if name == "split":
            pieces = (p for text in self.texts(owner) for p in re.split(r"[\s,;|]+", text))
            return _bounded(frozenset(Meaning("text", piece) for piece in pieces))
        match name, call.args:
            case "replace", [ast.Constant(value=str(old)), ast.Constant(value=str(new))]:
                texts = (text.replace(old, new[:20])[:_MAX_TEXT] for text in self.texts(owner))
                return frozenset(Meaning("text", text) for text in texts)
            case "join", [ast.List(elts=parts) | ast.Tuple(elts=parts)]:
                pieces_of = [x for part in parts for x in (self.texts(owner), self.texts(part))]
                return _concatenated(pieces_of[1:])
        return self._any_of([owner, *call.args]) | _BUILT_TEXT if name in _BUILDERS else UNKNOWN


def _path(dotted: str) -> Meanings:
    if dotted in policy.PLACEHOLDERS:
        return UNKNOWN
    return frozenset({Meaning("path", policy.canonical(dotted))})


def _concatenated(parts: list[list[str]]) -> Meanings:
    combinations = list(itertools.islice(itertools.product(*parts), _MAX_MEANINGS + 1))
    if len(combinations) > _MAX_MEANINGS:
        combinations = [tuple(part[0] if len(part) == 1 else GAP for part in parts)]
    return frozenset(Meaning("text", "".join(pieces)[:_MAX_TEXT]) for pieces in combinations)


def _bounded(meanings: Meanings) -> Meanings:
    if len(meanings) <= _MAX_MEANINGS:
        return meanings
    # So many texts are data, such as a list of names.
    kept = frozenset(meaning for meaning in meanings if meaning.kind != "text")
    if len(kept) > _MAX_MEANINGS:
        raise TooInvolved
    return kept | UNKNOWN
