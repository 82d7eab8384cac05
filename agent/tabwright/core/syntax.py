"""This module tells what code reads and binds, and edits it while keeping the rest as it is."""

import ast
import dis
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from types import CodeType

from tabwright.core.sql import tables_read


@dataclass(frozen=True, slots=True)
class Names:
    """Global names only: the compiler knows which those are."""

    read: frozenset[str]
    bound: frozenset[str]
    imported: frozenset[str]
    needed: frozenset[str]
    """Read before they are bound."""


def names_in(code: str) -> Names:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compiled = compile(code, "<cell>", "exec", dont_inherit=True)
        queries = list(tables_read(code))
    # `query` and `eval` name variables inside their text.
    read = set(re.findall(r"@(\w+)", code))
    needed: set[str] = set()
    bound: set[str] = set()
    first_bound: dict[str, int] = {}
    imported, importing = set(), False
    for step in _instructions(compiled):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL", "DELETE_NAME"):
            read.add(step.argval)
            needed |= {step.argval} - bound
        if step.opname in ("STORE_NAME", "STORE_GLOBAL", "DELETE_NAME"):
            bound.add(step.argval)
            first_bound.setdefault(step.argval, (step.positions and step.positions.lineno) or 0)
            imported |= {step.argval} if importing else set()
        importing = step.opname.startswith("IMPORT_")
    for line, tables in queries:
        read |= tables
        needed |= {name for name in tables if first_bound.get(name, line) >= line}
    return Names(*map(frozenset, (read, bound, imported, needed | (read - bound))))


def _instructions(code: CodeType, in_class: bool = False) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        if not (in_class and step.opname == "STORE_NAME"):
            yield step
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner, in_class=True)


def sets_result(code: str) -> bool:
    names = names_in(code)
    written = (
        node.value
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)
    )
    return "result" in names.bound or (
        "result" in names.read and any(re.match(r"result\b", ast.unparse(n)) for n in written)
    )


def last_expression(code: str) -> ast.Expr | None:
    body = ast.parse(code).body
    return body[-1] if body and isinstance(body[-1], ast.Expr) else None


def replaced(code: str, edits: Sequence[tuple[ast.stmt | ast.expr, str]]) -> str:
    """Give `code` with new text in place of some nodes, and the rest, comments too, as it was."""
    source = code.encode()
    starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    for node, text in sorted(edits, key=lambda edit: (-edit[0].lineno, -edit[0].col_offset)):
        start = starts[node.lineno - 1] + node.col_offset
        end = starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
        source = source[:start] + text.encode() + source[end:]
    return source.decode()


def binding(code: str, variable: str) -> str:
    """Give an answer's code, made to leave its value in `variable` too."""
    if sets_result(code):
        return f"{code.rstrip()}\n{variable} = result"
    last = last_expression(code)
    return (
        replaced(code, [(last, f"{variable} = {ast.get_source_segment(code, last)}")])
        if last
        else code
    )
