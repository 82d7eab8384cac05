"""Which earlier looks an answer's code needs in order to stand alone."""

import ast

from tabwright.core.syntax import names_in

CHANGING_METHODS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "update", "add", "sort", "fit", "seed"}
)


def self_contained(looks: tuple[str, ...], code: str) -> str:
    """`code`, after each look that set a name that it reads or that changed an object in place."""
    if not looks:
        return code
    kept, wanted = [code], set(names_in(code).read)
    for look in reversed(looks):
        names = names_in(look)
        if names.bound & wanted or any(map(_changes_in_place, ast.walk(ast.parse(look)))):
            kept.append(look)
            wanted |= names.read
    return "\n".join(reversed(kept))


def _changes_in_place(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return True
    if isinstance(node, ast.Attribute):
        return node.attr in CHANGING_METHODS
    return isinstance(node, ast.AugAssign) or (
        isinstance(node, ast.keyword) and node.arg == "inplace"
    )
