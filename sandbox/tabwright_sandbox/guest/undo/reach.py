"""This module reads from a cell's code which variables it may change, replace or delete."""

import ast
import re
import types
from collections.abc import Iterator
from dataclasses import dataclass, field

# These reach variables without naming them, get round copy-on-write, or change a library's state.
_UNTRACEABLE = frozenset(
    {
        *("globals", "locals", "vars", "exec", "resize", "setflags", "writeable", "seterr"),
        *("set_printoptions", "getcontext", "setcontext", "set_config", "set_bit_generator"),
    }
)


@dataclass(slots=True)
class Reach:
    read: set[str] = field(default_factory=set)
    """The cell may get hold of what these hold now."""
    bound: set[str] = field(default_factory=set)
    writes_in_place: bool = False
    is_traceable: bool = True


def reach_of(tree: ast.Module) -> Reach:
    reach, replaced = Reach(), set[str]()
    for statement in tree.body:
        for node in ast.walk(statement):
            reach.read |= set(_read_by(node)) - replaced
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                reach.bound.add(node.id)
            reach.writes_in_place |= _writes_in_place(node)
            reach.is_traceable &= _is_traceable(node)
        for target in statement.targets if isinstance(statement, ast.Assign) else ():
            names = target.elts if isinstance(target, ast.Tuple) else [target]
            replaced |= {name.id for name in names if isinstance(name, ast.Name)}
    return reach


def names_used(code: types.CodeType) -> Iterator[str]:
    """Give the outer variables that a function may read, among other names."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from names_used(inner)


def _read_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Load()) | ast.AugAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Constant(value=str(text)):
            return re.findall(r"@(\w+)", text)  # As in `df.query("x > @limit")`.
    return []


def _writes_in_place(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(ctx=ast.Store()) | ast.AugAssign() | ast.keyword(arg="inplace"):
            return True
    return isinstance(node, ast.Attribute) and node.attr == "update"


def _is_traceable(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr="array", value=owner):
            return isinstance(owner, ast.Name) and owner.id in ("np", "numpy", "pd", "pandas", "pa")
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name not in _UNTRACEABLE
    return True
