"""This module finds which earlier cells an answer's code needs in order to stand alone."""

import ast
from collections.abc import Sequence

from tabwright.core.sql import changes_database
from tabwright.core.syntax import names_in

CHANGING_METHODS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "update", "add", "sort", "fit", "seed"}
)


def self_contained(looks: Sequence[str], code: str) -> str:
    return "\n".join([*needed_by(looks, code), code])


def needed_by(cells: Sequence[str], code: str) -> list[str]:
    """Give each cell that set a name that `code` reads, or that changed an object in place."""
    kept = []
    wanted = set(names_in(code).read) if cells else set()
    for cell in reversed(cells):
        names = names_in(cell)
        changes = changes_database(cell) or any(map(_changes_in_place, ast.walk(ast.parse(cell))))
        if names.bound & wanted or changes:
            kept.append(cell)
            wanted |= names.read
    return kept[::-1]


def _changes_in_place(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return True
    if isinstance(node, ast.Attribute):
        return node.attr in CHANGING_METHODS
    return isinstance(node, ast.AugAssign) or (
        isinstance(node, ast.keyword) and node.arg == "inplace"
    )
