"""This check finds an exception that the code caught and then ignored."""

import ast
import re
from collections.abc import Mapping

from tabwright_common.missing import is_placeholder
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..record.derivation import Derivation
from ..record.graph import Site
from ..record.syntax import Block

_EXPECTED = frozenset({"ImportError", "ModuleNotFoundError", "StopIteration", "ZeroDivisionError"})
_SLIPS = frozenset({"KeyError", "AttributeError", "NameError"})
_NOT_A_REMEDY = frozenset({"print", "len", "str", "repr", "append", "DataFrame", "Series", "type"})


def _about_a_gap(message: str) -> bool:
    quoted = re.search(r": '(.*)'$", message)
    if quoted:
        return is_placeholder(quoted[1])
    return bool(re.search(r"NoneType|NAType|NaN|'float' object|got 'float'|not float", message))


def _computes(statements: list[ast.stmt]) -> bool:
    """Tell whether code works the value out another way, rather than making one up."""
    pending: list[ast.AST] = list(statements)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if name == "print":
                continue
            typed_in = name in ("float", "int") and all(
                isinstance(a, ast.Constant) for a in node.args
            )
            if name not in _NOT_A_REMEDY and not typed_in:
                return True
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            return True
        pending += ast.iter_child_nodes(node)
    return False


def _matters(site: Site, derivation: Derivation) -> bool:
    assert site.subject
    node = site.subject.node
    span = range(site.subject.line, getattr(node, "end_lineno", site.line) + 1)
    for op in derivation.ops:
        if op.site and op.site.cell == site.cell:
            around = op.site.line <= span[0] <= (getattr(op.site.node, "end_lineno", 0) or 0)
            if op.site.line in span or around:
                return True
    block = Block([node])
    return bool((block.assigns | block.changes) & {*derivation.variables_read, "result"})


def _warning(
    site: Site, errors: Mapping[tuple[str, str], int], derivation: Derivation
) -> AnswerWarning | None:
    handler = site.node
    assert isinstance(handler, ast.ExceptHandler)
    assert site.subject
    real = {
        key: n for key, n in errors.items() if key[0] not in _EXPECTED and not _about_a_gap(key[1])
    }
    if not real or any(isinstance(node, ast.Raise) for node in ast.walk(handler)):
        return None
    (kind, message), count = next(iter(real)), sum(real.values())
    broad = handler.type is None or ast.unparse(handler.type) in ("Exception", "BaseException")
    if _computes(handler.body[1:]) and not (broad and kind in _SLIPS and count == 1):
        return None
    if _is_one_of_several_tries(site, derivation) or not _matters(site, derivation):
        return None
    times, cells = count if count > 1 else None, {"found": message[:100]}
    return warn("swallowed_error", site.line, error=kind, times=times, cells=cells)


def _is_one_of_several_tries(site: Site, derivation: Derivation) -> bool:
    """Code may try formats in a loop until one parses, or only test a value for validity."""
    attempt = site.subject.node if site.subject else None
    assert isinstance(attempt, ast.Try)
    assert isinstance(site.node, ast.ExceptHandler)
    last = attempt.body[-1]
    if isinstance(last, ast.Return) and isinstance(last.value, ast.Constant):
        return True
    carries_on = isinstance(site.node.body[-1], ast.Pass | ast.Continue)
    if not (carries_on and isinstance(last, ast.Return | ast.Break)):
        return False
    for op in derivation.ops:
        body = op.site.node.body if op.site and isinstance(op.site.node, ast.FunctionDef) else []
        if attempt in body:
            return _computes(body[body.index(attempt) + 1 :])
    return True


def review(derivation: Derivation) -> AnswerWarning | None:
    found = (_warning(site, errors, derivation) for site, errors in derivation.errors.items())
    return next(filter(None, found), None)
