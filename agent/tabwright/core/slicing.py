"""Which earlier looks an answer's code needs in order to stand alone."""

import ast

CHANGING_METHODS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "update", "add", "sort", "fit", "seed"}
)


def self_contained(looks: tuple[str, ...], code: str) -> str:
    """`code`, after each look that set a name that it reads or that changed an object in place."""
    if not looks:
        return code
    kept, wanted = [code], _names(ast.parse(code))[0]
    for look in reversed(looks):
        tree = ast.parse(look)
        read, bound = _names(tree)
        if bound & wanted or any(map(_changes_in_place, ast.walk(tree))):
            kept.append(look)
            wanted |= read
    return "\n".join(reversed(kept))


def _names(tree: ast.AST) -> tuple[set[str], set[str]]:
    read: set[str] = set()
    bound: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
        elif isinstance(node, ast.alias):
            bound.add((node.asname or node.name).split(".")[0])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # `query` and `eval` name variables inside their text.
            read.update(part.split(" ")[0].rstrip(")") for part in node.value.split("@")[1:])
    return read, bound


def _changes_in_place(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return True
    if isinstance(node, ast.Attribute):
        return node.attr in CHANGING_METHODS
    return isinstance(node, ast.AugAssign) or (
        isinstance(node, ast.keyword) and node.arg == "inplace"
    )


def binding(code: str, variable: str) -> str:
    """An answer's code, made to leave its value in `variable` too."""
    tree = ast.parse(code)
    if "result" in _names(tree)[1]:
        return code if variable == "result" else f"{code.rstrip()}\n{variable} = result"
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return code
    lines = code.encode().splitlines(keepends=True)
    start = sum(map(len, lines[: last.lineno - 1])) + last.col_offset
    source = b"".join(lines)
    return f"{source[:start].decode()}{variable} = {source[start:].decode()}"
