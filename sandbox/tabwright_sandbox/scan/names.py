"""This module finds where each name is bound, and to which expressions."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

MAX_NESTING = 500
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

# An expression, an imported dotted name, a definition, or None for "something else".
Source = ast.AST | str | None


class TooInvolved(Exception):
    """The code is past the scan's bounds."""


@dataclass(eq=False, slots=True)
class Scope:
    parent: "Scope | None" = None
    owner: ast.AST | None = None
    sources: dict[str, list[Source]] = field(default_factory=dict)
    first_bound: dict[str, tuple[int, int]] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)


class NameResolver:
    """The order of statements is ignored: a name may hold anything that is ever bound to it."""

    def __init__(self, tree: ast.AST) -> None:
        self.module = Scope()
        self.scope_of: dict[ast.AST, Scope] = {}
        self.parent_of: dict[ast.AST, ast.AST] = {}
        self.star_imports: list[str] = []
        self.defined: set[str] = set()
        self.returns: dict[ast.AST | None, list[Source]] = {}
        self._parameters: dict[ast.AST, Scope] = {}
        self.nodes = self.add(tree, self.module)
        self._pass_arguments()

    def add(self, tree: ast.AST, scope: Scope) -> list[ast.AST]:
        """Take in a tree, and return its nodes with parents before children."""
        nodes = []
        pending = [(tree, scope, 0)]
        while pending:
            node, scope, depth = pending.pop()
            if depth > MAX_NESTING:
                raise TooInvolved
            nodes.append(node)
            self.scope_of[node] = scope
            self._bind_node(node, scope)
            for child, child_scope in reversed(list(self._children(node, scope))):
                self.parent_of[child] = node
                pending.append((child, child_scope, depth + 1))
        return nodes

    def lookup(self, node: ast.Name) -> Scope | None:
        scope: Scope | None = self.scope_of[node]
        while scope and node.id not in scope.sources:
            scope = scope.parent
            while scope and isinstance(scope.owner, ast.ClassDef):
                scope = scope.parent
        return scope

    def _children(self, node: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
        if isinstance(node, ast.Name | ast.Constant):
            return
        inner = scope
        if isinstance(node, (Function, ast.ClassDef, *_COMPREHENSIONS)):
            inner = Scope(scope, node)
        if isinstance(node, Function):
            self._bind_parameters(node, inner)
        for name, content in ast.iter_fields(node):
            inside = name == "body" or isinstance(node, _COMPREHENSIONS)
            for child in content if isinstance(content, list) else (content,):
                if isinstance(child, ast.AST) and name not in ("ctx", "op", "ops"):
                    first_iterable = name == "iter" and self._is_first_loop(node, scope)
                    outer = scope.parent if first_iterable and scope.parent else scope
                    yield child, inner if inside else outer

    @staticmethod
    def _is_first_loop(node: ast.AST, scope: Scope) -> bool:
        return isinstance(scope.owner, _COMPREHENSIONS) and scope.owner.generators[0] is node

    def _bind_node(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Name() | ast.Constant() | ast.Attribute() | ast.Call():
                pass
            case ast.Assign():
                for target in node.targets:
                    self._bind_target(target, node.value, scope)
            case ast.AnnAssign(value=ast.expr() as value):
                self._bind_target(node.target, value, scope)
            case ast.AugAssign():
                self._bind_target(node.target, node, scope)
            case ast.NamedExpr():
                while scope.parent and isinstance(scope.owner, _COMPREHENSIONS):
                    scope = scope.parent
                self._bind_target(node.target, node.value, scope)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._bind_target(node.target, node.iter, scope)
            case ast.withitem(optional_vars=ast.expr() as target):
                self._bind_target(target, node.context_expr, scope)
            case ast.Import():
                for alias in node.names:
                    root = alias.name.partition(".")[0]
                    self._bind(alias.asname or root, alias.name if alias.asname else root, scope)
            case ast.ImportFrom():
                for alias in node.names:
                    if alias.name == "*":
                        self.star_imports.append(node.module or "")
                    else:
                        self._bind(alias.asname or alias.name, f"{node.module}.{alias.name}", scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.defined.add(node.name)
                self._bind(node.name, node, scope)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self._bind(name, None, scope)
            case ast.Return():
                self.returns.setdefault(scope.owner, []).append(node.value)
            case ast.Global() | ast.Nonlocal():
                scope.shared.update(node.names)

    def _bind_target(self, target: ast.expr, source: ast.AST, scope: Scope) -> None:
        match target, source:
            case ast.Name(), _:
                self._bind(target.id, source, scope)
            case ast.Tuple() | ast.List(), ast.Tuple() if len(target.elts) == len(source.elts):
                for part, value in zip(target.elts, source.elts, strict=True):
                    self._bind_target(part, value, scope)
            case ast.Tuple() | ast.List(), _:
                for part in target.elts:
                    self._bind_target(part, source, scope)
            case ast.Starred(), _:
                self._bind_target(target.value, source, scope)

    def _bind(self, name: str, source: Source, scope: Scope) -> None:
        if name in scope.shared:
            scope = self.module
        scope.sources.setdefault(name, []).append(source)
        is_value = isinstance(source, ast.expr | ast.AugAssign)
        end = (getattr(source, "end_lineno", 0), getattr(source, "end_col_offset", 0))
        scope.first_bound.setdefault(name, end if is_value else (0, 0))

    def _bind_parameters(self, function: Function, scope: Scope) -> None:
        self._parameters[function] = scope
        arguments = function.args
        positional = arguments.posonlyargs + arguments.args
        for parameter in (*positional, *arguments.kwonlyargs, arguments.vararg, arguments.kwarg):
            if parameter:
                scope.sources[parameter.arg] = []
        defaults = [
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        for parameter, default in defaults:
            if default:
                scope.sources[parameter.arg].append(default)

    def _pass_arguments(self) -> None:
        """A parameter of the code's own function holds whatever is passed for it."""
        for call in self.nodes:
            if not isinstance(call, ast.Call):
                continue
            for function in self.functions(call.func):
                sources = self._parameters[function].sources
                names = [p.arg for p in function.args.posonlyargs + function.args.args]
                keywords = [(keyword.arg, keyword.value) for keyword in call.keywords]
                for name, value in [*zip(names, call.args, strict=False), *keywords]:
                    if name in sources:
                        sources[name].append(value)

    def functions(self, callee: ast.expr) -> list[Function]:
        if isinstance(callee, ast.Name) and (scope := self.lookup(callee)):
            return [s for s in scope.sources[callee.id][:8] if isinstance(s, Function)]
        return [callee] if isinstance(callee, ast.Lambda) else []
