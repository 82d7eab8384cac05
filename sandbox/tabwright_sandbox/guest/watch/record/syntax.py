"""This module tells what it can about a block of code without running it."""

import ast
from collections.abc import Iterable

MUTATORS = frozenset({"append", "extend", "add", "update", "insert", "setdefault", "fit", "write"})
_UNSAFE_TO_REPEAT = (ast.Global, ast.Nonlocal, ast.Yield, ast.YieldFrom, ast.Await)


class Block:
    """A block knows the variables that it reads, assigns and changes, and the words in it."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.reads: set[str] = set()
        self.assigns: set[str] = set()
        self.changes: set[str] = set()
        self.words: set[str] = set()
        self.shared: set[str] = set()
        self.repeatable = True
        """It says whether a watched copy may stand beside the original."""
        for top in nodes:
            for node in ast.walk(top):
                self._read(node)

    def _read(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            (self.reads if isinstance(node.ctx, ast.Load) else self.assigns).add(node.id)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str | int):
                self.words.add(str(node.value))
        elif isinstance(node, ast.Attribute | ast.Subscript):
            attribute = node.attr if isinstance(node, ast.Attribute) else None
            if attribute:
                self.words.add(attribute)
            if attribute in MUTATORS or not isinstance(node.ctx, ast.Load):
                self.changes.update(filter(None, [root_name(node)]))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self.assigns.add(node.name)
        elif isinstance(node, _UNSAFE_TO_REPEAT):
            self.repeatable = False
            self.shared.update(getattr(node, "names", ()))


def root_name(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def target_names(target: ast.AST) -> list[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return [name for item in target.elts for name in target_names(item)]
    if isinstance(target, ast.Starred):
        return target_names(target.value)
    return [target.id] if isinstance(target, ast.Name) else []


def parameter_names(arguments: ast.arguments) -> list[str]:
    every = (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
    return [one.arg for one in (*every, arguments.vararg, arguments.kwarg) if one]


def is_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return all(map(is_literal, node.elts))
    if isinstance(node, ast.Dict):
        return all(item is not None and is_literal(item) for item in (*node.keys, *node.values))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Constant)
