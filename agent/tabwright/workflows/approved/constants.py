"""This module finds the constants of some code, and writes expressions in their place."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tabwright.core.syntax import names_in, replaced
from tabwright_common.spelling import fold

_COUNTING = {"head", "tail", "nlargest", "nsmallest", "most_common", "rolling"}
_BOUNDING = {"between", "gt", "ge", "lt", "le", "eq", "isin", "quantile", "Timedelta", "DateOffset"}
_COMPUTING = {"div", "divide", "truediv", "floordiv", "mul", "multiply", "add", "sub"}
_IS_QUERY = re.compile(r"[<>=]|\b(?:select|limit|between|in)\b", re.IGNORECASE)
# What stands around a number in a query, where `#` is the number, tells its role.
_ROLES = {
    "word": r"\w#|#\w",
    "form": r"round\(.*, *# *\)|\bby\s+(?:[^();]*,\s*)?#",
    "factor": r"[-+*/] *\(?#|# *[-+*/]",
    "count": r"\blimit\s+#",
    "bound": r"(?:[<>=]|\bbetween(?: \S+ and)?|\bin *[(\[][\d., ]*|\binterval) *'?#|# *[<>=]",
}
_LIMIT = re.compile(r"(?i)(?:(>=?|between)|<=?|between .{1,30} and)\s*(?:date|timestamp)?\W{0,2}$")
_OPERAND = re.compile(
    r".*(?:\b(?:where|and|or|when|on|having|select|qualify)\b|[&|\n]|^)(?!\s*$)(.*)", re.DOTALL
)


@dataclass(frozen=True, slots=True)
class Use:
    """An expression stands for a whole node of the code, or for a piece of its text."""

    node: ast.expr
    expression: str
    span: tuple[int, int] | None = None

    def overlaps(self, other: "Use | Number") -> bool:
        if self.node is not other.node or not (self.span and other.span):
            return self.node in ast.walk(other.node) or other.node in ast.walk(self.node)
        return self.span[0] < other.span[1] and other.span[0] < self.span[1]


@dataclass(frozen=True, slots=True)
class Number:
    """This is a number of the code, or of a query or a label in it."""

    value: float
    node: ast.expr
    role: str
    """It is one of `_ROLES`, a "label", a "setting" that is computed with, or else empty."""
    subject: str
    span: tuple[int, int] | None = None

    def use(self, expression: str) -> Use:
        return Use(self.node, f"{{{expression}}}" if self.span else expression, self.span)


class Constants:
    def __init__(self, code: str) -> None:
        self.source, self.nodes = code, list(ast.walk(ast.parse(code)))
        self._parents = {child: n for n in self.nodes for child in ast.iter_child_nodes(n)}
        values = {node: node.value for node in self.nodes if isinstance(node, ast.Constant)}
        self.texts = {node: value for node, value in values.items() if isinstance(value, str)}
        numbers = [
            Number(value, node, self._role(node), self._subject(node))
            for node, value in values.items()
            if isinstance(value, int | float) and not isinstance(value, bool)
        ]
        numbers += [
            self._in_text(node, match)
            for node, match in self.find(r"\d{4}-\d[-\d:T]*|(?<![\d.])(\d+(?:\.\d+)?)")
            if match[1]
        ]
        self.numbers = [number for number in numbers if number.role != "form"]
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

    def _role(self, node: ast.expr) -> str:
        parent, function = self._parents[node], self.called(node)
        if self._variable(node):
            roles = set(map(self._role, self._reads(node)))
            return "setting" if "factor" in roles else "count" if "count" in roles else "bound"
        if function == "round" or getattr(parent, "arg", None) in ("axis", "level", "ddof"):
            return "form"
        if isinstance(parent, ast.Slice) or function in _COUNTING:
            return "count"
        if isinstance(parent, ast.Compare) or function in _BOUNDING:
            return "bound"
        return "factor" * (isinstance(parent, ast.BinOp | ast.AugAssign) or function in _COMPUTING)

    def _in_text(self, node: ast.expr, match: re.Match[str]) -> Number:
        before, after = match.string[: match.start()], match.string[match.end() :]
        around = f"{before[-200:].replace('#', '')}#{after[:9].replace('#', '')}".lower()
        role = next((role for role, pattern in _ROLES.items() if re.search(pattern, around)), "")
        operand = _OPERAND.fullmatch(re.sub(r"between \S+ and *$", "", around.partition("#")[0]))
        subject = re.sub(r"(?:[<>=!]|\b(?:between|in)\b).*", "", operand[1] if operand else "")
        if self.called(node) in ("Timedelta", "rolling"):
            role, subject = "bound", "days"
        elif not _IS_QUERY.search(match.string):
            role, subject = role if role in ("word", "factor") else "label", ""
        subject = "" if role == "count" else subject.strip("( ")
        return Number(float(match[1]), node, role, subject, match.span())

    def _reads(self, node: ast.expr) -> list[ast.expr]:
        """Give the later uses of the variable that this is assigned to."""
        name = self._variable(node)
        reads = (n for n in self.nodes if isinstance(n, ast.Name) and n.id == name)
        return [read for read in reads if read.lineno > node.lineno]

    def is_label(self, node: ast.expr) -> bool:
        """It is only shown, and selects nothing."""
        is_entry = node in getattr(self._parents[node], "values", ())
        return is_entry or bool(re.search("print|title|label", self.called(node)))

    def product(self, node: ast.AST) -> ast.BinOp | None:
        """Give the bound `2 * 10000` that this is the first number of."""
        match parent := self._parents[node]:
            case ast.BinOp(left, ast.Mult(), ast.Constant()) if left is node:
                return parent if self._role(parent) == "bound" else None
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

    def _subject(self, node: ast.AST) -> str:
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
            if sign := _LIMIT.search(before):
                return {"low" if sign[1] else "high"}
        return self._sides(use.node)

    def _sides(self, node: ast.expr) -> set[str]:
        if self._variable(node):
            return {side for read in self._reads(node) for side in self._sides(read)}
        match parent := self._parents[node]:
            case ast.Compare(ops=[ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() as sign, *_]):
                is_above = isinstance(sign, ast.Gt | ast.GtE) == (node is parent.comparators[-1])
                return {"low" if is_above else "high"}
            case ast.Slice(lower):
                return {"low" if node is lower else "high"}
            case ast.Call(args=[lower, *_]) if self.called(node) in ("between", "date_range"):
                return {"low" if node is lower else "high"}
            case ast.Call() if self.called(node) in ("Timestamp", "to_datetime"):
                return self._sides(parent)
        ends = {"gt": {"low"}, "ge": {"low"}, "lt": {"high"}, "le": {"high"}}
        return ends.get(self.called(node), {"low", "high"})

    def left(self, uses: Sequence[Use]) -> list[Number]:
        """Give the numbers that would stay as they are."""
        return [n for n in self.numbers if not any(use.overlaps(n) for use in uses)]

    def names_left(self, uses: Sequence[Use]) -> str:
        """Give the words of those names that stand for something given, and not worked out."""
        names = [getattr(n, "attr", None) or getattr(n, "arg", None) or "" for n in self.nodes]
        names += [*names_in(self.source).needed, *(self._variable(n.node) for n in self.left(uses))]
        return fold(" ".join(names).replace("_", " "))

    def texts_left(self, uses: Sequence[Use]) -> str:
        texts: dict[ast.expr, list[str]] = {node: list(text) for node, text in self.texts.items()}
        for use in (use for use in uses if use.node in texts):
            start, stop = use.span or (0, len(texts[use.node]))
            texts[use.node][start:stop] = " " * (stop - start)
        return fold(" | ".join(map("".join, texts.values())).replace("_", " "))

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
