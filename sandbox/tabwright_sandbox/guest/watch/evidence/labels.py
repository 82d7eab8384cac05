"""This module writes the text of a step, made from the code alone."""

import ast
import re

from ..record.graph import Op, one_line


def row_key(op: Op) -> Op | None:
    key = op.operand(0)
    if key and key.site and isinstance(key.site.node, ast.Tuple) and key.args:
        return key.args[0]
    return key


def condition(op: Op) -> str:
    """Give the code of a condition, with `df["status"]` shortened to `status`."""
    if op.site is None:
        return op.code
    text = re.sub(r"(?<![\w.])[^\W\d]\w*\['([^']+)'\]", r"\1", ast.unparse(op.site.node))
    for selection in _attribute_selections(op):
        text = text.replace(selection.code, selection.name)
    return one_line(text)


def _attribute_selections(op: Op, depth: int = 6) -> list[Op]:
    if op.selects:
        return [op] if op.site and op.site.kind == "attribute" else []
    return [
        one for part in op.operands() if depth for one in _attribute_selections(part, depth - 1)
    ]


def label(op: Op) -> str:
    assert op.site and op.subject
    if op.is_sql:
        return op.code
    node = op.site.node
    if op.name in ("sum", "mean"):
        return condition(op.subject)
    if not isinstance(node, ast.Call):
        return condition(row_key(op) or op)
    if op.step and op.step.kind == "join":
        other = op.operand(0, "right") or op.operand(0, "other")
        return f"{op.name} {other.table if other and other.table else 'a typed-in table'}"
    if op.name == "query" and node.args and isinstance(node.args[0], ast.Constant):
        return one_line(str(node.args[0].value))
    if op.name == "groupby" and (keys := op.operand(0, "by")):
        return "group by " + condition(keys).strip("[]").replace("'", "")
    if op.name == "value_counts" and op.subject.selects:
        return "count by " + condition(op.subject)
    return one_line(f"{op.name}({', '.join(map(ast.unparse, [*node.args, *node.keywords]))})")
