"""This module finds which earlier cells an answer's code needs in order to stand alone."""

import ast
from collections.abc import Sequence

from tabwright.core.sql import uses_sql
from tabwright.core.syntax import names_in
from tabwright_common.sql import changes_database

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
        names, tree = names_in(cell), ast.parse(cell)
        changes = any(map(changes_in_place, ast.walk(tree)))
        if names.bound & wanted or changes or (uses_sql(cell) and changes_database(tree)):
            kept.append(cell)
            wanted |= names.read
    return kept[::-1]


def changes_in_place(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return True
    if isinstance(node, ast.Attribute):
        return node.attr in CHANGING_METHODS
    return isinstance(node, ast.AugAssign) or (
        isinstance(node, ast.keyword) and node.arg == "inplace"
    )
