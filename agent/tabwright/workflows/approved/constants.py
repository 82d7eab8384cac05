"""This module finds the constants of some code, and writes expressions in their place."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tabwright.core.syntax import replaced
from tabwright_common.spelling import fold

_COUNTING = {"head", "tail", "nlargest", "nsmallest", "most_common", "rolling"}
_BOUNDING = {"between", "gt", "ge", "lt", "le", "eq", "isin", "quantile", "Timedelta", "DateOffset"}


@dataclass(frozen=True, slots=True)
class Use:
    """An expression stands for a whole node of the code, or for a piece of its text."""

    node: ast.expr
    expression: str
    span: tuple[int, int] | None = None

    def overlaps(self, other: "Use") -> bool:
        if self.node is not other.node or not (self.span and other.span):
            return self.node in ast.walk(other.node) or other.node in ast.walk(self.node)
        return self.span[0] < other.span[1] and other.span[0] < self.span[1]


class Constants:
    def __init__(self, code: str) -> None:
        self.source, self.nodes = code, list(ast.walk(ast.parse(code)))
        self._parents = {child: n for n in self.nodes for child in ast.iter_child_nodes(n)}
        values = {node: node.value for node in self.nodes if isinstance(node, ast.Constant)}
        self.texts = {node: value for node, value in values.items() if isinstance(value, str)}
        self.numbers = {
            node: value
            for node, value in values.items()
            if isinstance(value, int | float) and not isinstance(value, bool)
            if self.called(node) != "round"
        }
        self.folded = "\n".join(map(fold, self.texts.values()))

    def find(self, pattern: str) -> Iterator[tuple[ast.expr, re.Match[str]]]:
        for node, text in self.texts.items():
            yield from ((node, match) for match in re.finditer(pattern, text, re.IGNORECASE))

    def called(self, node: ast.AST) -> str:
        """Give the function whose argument this is."""
        parent = self._parents[node]
        parent = self._parents[parent] if isinstance(parent, ast.keyword | ast.List) else parent
        function = getattr(parent, "func", None)
        return str(getattr(function, "attr", None) or getattr(function, "id", ""))

    def counts(self, node: ast.AST) -> bool:
        return isinstance(self._parents[node], ast.Slice) or self.called(node) in _COUNTING

    def bounds(self, node: ast.AST) -> bool:
        is_limit = isinstance(self._parents[node], ast.Compare) or self.called(node) in _BOUNDING
        return bool(self._variable(node)) or is_limit or self.counts(node)

    def product(self, node: ast.AST) -> ast.BinOp | None:
        """Give the `2 * 10000` that this is the first number of."""
        match parent := self._parents[node]:
            case ast.BinOp(left, ast.Mult(), ast.Constant()) if left is node:
                return parent
        return None

    def _variable(self, node: ast.AST) -> str:
        """Give the name that this is assigned to, alone or as one of several."""
        parent, place = self._parents[node], None
        if isinstance(parent, ast.Tuple) and isinstance(node, ast.expr):
            place = parent.elts.index(node)
            parent = self._parents[parent]
        target = parent.targets[0] if isinstance(parent, ast.Assign) else None
        if place is not None:
            target = next(iter(getattr(target, "elts", ())[place:]), None)
        return target.id if isinstance(target, ast.Name) else ""

    def subject(self, node: ast.AST) -> str:
        """Give the last name of what a number is compared with, given to or looked up in."""
        if variable := self._variable(node):
            return variable.lower()
        parent = self._parents[node]
        parent = self._parents[parent] if isinstance(parent, ast.List | ast.Tuple) else parent
        match parent:
            case ast.keyword(arg=str(name)):
                return name
            case ast.Compare(owner) | ast.Subscript(owner):
                pass
            case ast.Call(ast.Attribute(owner, function)) if function in _BOUNDING:
                pass
            case _:
                return ""
        names = re.findall(r"\w+", re.sub(r"\.loc$", "", ast.unparse(owner)))
        return str(names[-1]).lower() if names else ""

    def sides(self, use: Use) -> set[str]:
        """Give the ends, "low" and "high", that a use sets to a range. Equality sets both."""
        if use.span and isinstance(use.node, ast.Constant):
            before = str(use.node.value)[: use.span[0]]
            if sign := re.search(r"([<>])=?\s*(?:date\s*)?['\"]?$", before, re.IGNORECASE):
                return {"low" if sign[1] == ">" else "high"}
        return self._sides(use.node)

    def _sides(self, node: ast.expr) -> set[str]:
        if name := self._variable(node):
            reads = (n for n in self.nodes if isinstance(n, ast.Name) and n.id == name)
            return {side for n in reads if n.lineno > node.lineno for side in self._sides(n)}
        match parent := self._parents[node]:
            case ast.Compare(ops=[ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() as sign, *_]):
                is_above = isinstance(sign, ast.Gt | ast.GtE) == (node is parent.comparators[-1])
                return {"low" if is_above else "high"}
            case ast.Slice(lower):
                return {"low" if node is lower else "high"}
            case ast.Call() if self.called(node) in ("Timestamp", "to_datetime"):
                return self._sides(parent)
        return {"gt": {"low"}, "ge": {"low"}, "lt": {"high"}, "le": {"high"}}.get(
            self.called(node), {"low", "high"}
        )

    def has_factor(self, besides: Sequence[Use]) -> bool:
        """It computes with a whole number, such as a month's days, that a parameter may decide."""
        taken = {inner for use in besides for inner in ast.walk(use.node)}
        return any(
            node not in taken and type(value) is int and not re.fullmatch("0|10*", str(value))
            for node, value in self.numbers.items()
            if isinstance(self._parents[node], ast.BinOp)
            or re.search("days|years|months", self.subject(node))
        )

    def can_change(self, uses: Sequence[Use]) -> bool:
        """The pieces of an f-string have no places of their own before Python 3.12."""
        templates = (node for node in self.nodes if isinstance(node, ast.JoinedStr))
        inside = {inner for node in templates for inner in ast.walk(node)}
        return all(use.node not in inside for use in uses)

    def rewritten(self, uses: Sequence[Use]) -> str:
        nodes = {use.node: [other for other in uses if other.node is use.node] for use in uses}
        return replaced(self.source, [(node, _source(node, own)) for node, own in nodes.items()])


def _source(node: ast.expr, uses: list[Use]) -> str:
    def escaped(text: str) -> str:
        return text.replace("{", "{{").replace("}", "}}")

    if not (isinstance(node, ast.Constant) and uses[0].span):
        return uses[0].expression
    text, whole, end = str(node.value), "", 0
    for (start, stop), expression in sorted((use.span, use.expression) for use in uses if use.span):
        whole, end = whole + escaped(text[end:start]) + expression, stop
    whole += escaped(text[end:])
    is_block = "\n" in whole and not re.search(r'\\|"""|"$', whole)
    return f'f"""{whole}"""' if is_block else f"f{whole!r}"
