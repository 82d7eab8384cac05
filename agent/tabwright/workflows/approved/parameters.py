"""This module makes parameters of the values that a question names and its code uses.

A value becomes one only if the code depends on it in no other way that can be seen. Otherwise the
answer would go on being `verified` with half of a changed value in it.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tabwright.core.syntax import names_in, replaced
from tabwright.views.units import GROWTH
from tabwright.workflows.approved.file import Parameter
from tabwright.workflows.approved.slots import PATTERNS, plain_question, read_value, spans_of
from tabwright_common.spelling import fold
from tabwright_common.text import unused_name
from tabwright_datasets.catalog.names import RESERVED, identifier

NAMES = {"date": "day", "number": "threshold", "percent": "share"}
_IS_CODE = re.compile(r"[<>=]|\b(?:limit|between|in)\b", re.IGNORECASE)
_DATE = r"(?<!\d)(?:19|20)\d\d[-/]\d\d?[-/]\d"
_YEAR = r"(?<![\d.])((?:19|20)\d\d)(?![\d.])"
_COUNTING = {"head", "tail", "nlargest", "nsmallest", "most_common", "rolling"}
_BOUNDING = {"between", "gt", "ge", "lt", "le", "eq", "isin", "quantile", "Timedelta", "DateOffset"}


@dataclass(frozen=True, slots=True)
class Use:
    """A parameter stands for a whole constant of the code, or for a piece of its text."""

    node: ast.Constant
    expression: str
    span: tuple[int, int] | None = None


@dataclass(frozen=True, slots=True)
class Parameterised:
    code: str
    values: dict[str, Parameter]
    kinds: dict[str, str]


def parameterise(question: str, code: str, columns: Mapping[str, Sequence[str]]) -> Parameterised:
    """`columns` has the values of each text column that the code uses, as "table.column"."""
    question, finder = plain_question(question), _Finder(code)
    taken = {*RESERVED, *names_in(code).read, *names_in(code).bound}
    found, uses = Parameterised(code, {}, {}), list[Use]()
    named = list(_named(question, columns, finder))
    for kind, value, _ in named:
        others = [other for other_kind, other, _ in named if other_kind == kind and other != value]
        column = identifier(kind.partition(".")[2] or NAMES.get(kind, kind))
        own = finder.uses(kind, value, others, question, columns.get(kind, ()))
        if not own or any(_overlap(new, old) for new in own for old in uses):
            continue
        if kind == "number" and all(finder.counts(use.node) for use in own):
            column = "how_many"
        taken.add(name := unused_name(column, taken))
        found.values[name], found.kinds[name] = value, kind
        uses += [Use(use.node, use.expression.format(name), use.span) for use in own]
    nodes = {use.node: [other for other in uses if other.node is use.node] for use in uses}
    edits = [(node, _rewritten(node, own)) for node, own in nodes.items()]
    return Parameterised(replaced(code, edits), found.values, found.kinds)


def _named(
    question: str, columns: Mapping[str, Sequence[str]], finder: "_Finder"
) -> Iterator[tuple[str, Parameter, tuple[int, int]]]:
    """Give each value that the question names once. A longer one hides those inside it."""
    texts = [(column, v) for column, values in columns.items() for v in values if finder.holds(v)]
    candidates: list[tuple[str, Parameter]] = [*sorted(texts, key=lambda pair: -len(pair[1]))]
    for kind, pattern in PATTERNS.items():
        values = (read_value(kind, text) for text in re.findall(pattern, question))
        candidates += [(kind, value) for value in values if value is not None]
    covered: set[int] = set()
    for kind, value in candidates:
        spans = [s for s in spans_of(kind, value, question) if covered.isdisjoint(range(*s))]
        is_ambiguous = kind in columns and sum(other == value for _, other in texts) > 1
        if len(spans) == 1 and not is_ambiguous and finder.may_use(kind, value):
            covered.update(range(*spans[0]))
            yield kind, value, spans[0]


def _overlap(one: Use, other: Use) -> bool:
    if one.node is not other.node or not (one.span and other.span):
        return one.node is other.node
    return one.span[0] < other.span[1] and other.span[0] < one.span[1]


def _rewritten(node: ast.Constant, uses: list[Use]) -> str:
    if uses[0].span is None:
        return uses[0].expression
    text, pieces, end = str(node.value), [], 0
    for use in sorted(uses, key=lambda use: use.span or (0, 0)):
        assert use.span
        pieces += [
            text[end : use.span[0]].replace("{", "{{").replace("}", "}}"),
            f"{{{use.expression}}}",
        ]
        end = use.span[1]
    whole = "".join(pieces) + text[end:].replace("{", "{{").replace("}", "}}")
    is_block = "\n" in whole and not re.search(r'\\|"""|"$', whole)
    return f'f"""{whole}"""' if is_block else f"f{whole!r}"


class _Finder:
    def __init__(self, code: str) -> None:
        nodes = list(ast.walk(ast.parse(code)))
        self._parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        constants = [node for node in nodes if isinstance(node, ast.Constant)]
        self._texts = [node for node in constants if isinstance(node.value, str)]
        self._numbers = [node for node in constants if type(node.value) in (int, float)]
        self._folded = "\n".join(fold(str(node.value)) for node in self._texts)

    def holds(self, value: str) -> bool:
        return bool(value.strip()) and fold(value) in self._folded

    def may_use(self, kind: str, value: Parameter) -> bool:
        """What is no year or fraction here may still be a plain number, as in "above 2000"."""
        if kind == "year":
            return any(
                n.value == value and self._is_about(n, "year|年") for n in self._numbers
            ) or bool(re.search(rf"(?<![<>\d.])(?<![<>] ){value}(?![\d.])", self._folded))
        return kind != "percent" or any(n.value == value for n in self._numbers)

    def counts(self, node: ast.AST) -> bool:
        parent = self._parents[node]
        return isinstance(parent, ast.Slice) or self._called(node) in _COUNTING

    def uses(
        self,
        kind: str,
        value: Parameter,
        others: list[Parameter],
        question: str,
        column: Sequence[str],
    ) -> list[Use] | None:
        """Give each use of a value, with {} for its name, or None if one cannot be changed."""
        if kind in ("month", "quarter"):
            found = self._of_period(kind, int(value))
        elif kind == "year":
            found = self._of_year(int(value), others, bool(GROWTH.search(question)))
        elif kind in ("number", "percent"):
            found = self._of_number(float(value))
        elif kind == "date":
            is_alone = len(re.findall(_DATE, self._folded)) == sum(
                self._folded.count(str(v)) for v in (value, *others)
            )
            found = self._of_text(str(value)) if is_alone else None
        else:
            # Code that also lists other values of the column may treat this one specially.
            listed = {v for v in column if self.holds(v) and self._of_text(v)} - {value, *others}
            found = None if listed else self._of_text(str(value))
        return None if any(self._in_template(use.node) for use in found or ()) else found

    def _of_text(self, value: str) -> list[Use] | None:
        found = []
        for node in self._texts:
            text = str(node.value)
            for match in re.finditer(re.escape(value), text, re.IGNORECASE):
                around = text[: match.start()][-1:] + text[match.end() :][:1]
                if re.search("[A-Za-z_]", around) and value.isascii():
                    if len(value) > 3 and text.casefold().startswith(value.casefold()):
                        return None  # "Eastern" goes with "East".
                    continue
                case = {value.upper(): ".upper()", value.lower(): ".lower()", value: ""}.get(
                    match[0]
                )
                if case is None:
                    return None
                found.append(Use(node, f"{{}}{case}", None if match[0] == text else match.span()))
        return found

    def _of_year(self, year: int, others: list[Parameter], compares: bool) -> list[Use] | None:
        """Another year in the code follows this one if it ends its range, or is the year before."""
        if re.search(r"-0?2-2[89]", self._folded) or (others and re.search(_DATE, self._folded)):
            return None
        places: list[tuple[ast.Constant, int, tuple[int, int] | None, str]] = [
            (node, int(match[1]), match.span(), str(node.value)[match.end() :])
            for node in self._texts
            for match in re.finditer(_YEAR, str(node.value))
        ]
        places += [
            (node, node.value, None, "")
            for node in self._numbers
            if type(node.value) is int and re.fullmatch(_YEAR, str(node.value))
            if node.value == year or self._is_about(node, "year|年") or abs(node.value - year) == 1
        ]
        found = []
        for node, written, span, after in (place for place in places if place[1] not in others):
            ends_range = written == year + 1 and after.startswith("-01-01")
            is_before = written == year - 1 and (compares or after.startswith("-12-31"))
            if not (written == year or ((ends_range or is_before) and not others)):
                return None
            shift = {-1: " - 1", 0: "", 1: " + 1"}[written - year]
            found.append(
                Use(node, f"({{}}{shift})" if shift and not span else f"{{}}{shift}", span)
            )
        return found

    def _of_period(self, kind: str, number: int) -> list[Use] | None:
        is_month = kind == "month"
        sign, about = (r"(?<=\d{4}-)\d\d", "month|月") if is_month else (r"(?<=Q)\d", "quarter|季")
        nodes = [node for node in self._numbers if self._is_about(node, about)]
        pieces = [(n, m) for n in self._texts for m in re.finditer(sign, str(n.value))]
        pieces += [
            (node, match)
            for node in self._texts
            for match in re.finditer(rf"(?i)(?:{about})[^=<>\n]{{0,20}}= *(\d+)", str(node.value))
        ]
        written = [*(node.value for node in nodes), *(int(m[m.lastindex or 0]) for _, m in pieces)]
        spelt = is_month and re.search(PATTERNS["month"].partition("|(?<![\\d")[0], self._folded)
        if re.search(_DATE, self._folded) or set(written) != {number} or spelt:
            return None
        padded = "{}:02" if is_month else "{}"
        return [Use(node, "{}") for node in nodes] + [
            Use(node, "{}" if match.lastindex else padded, match.span(match.lastindex or 0))
            for node, match in pieces
        ]

    def _of_number(self, number: float) -> list[Use] | None:
        equal = [n for n in self._numbers if n.value == number and self._called(n) != "round"]
        used = [node for node in equal if self._bounds(node)]
        found = [Use(node, "{}") for node in used]
        written = rf"(?<![\w.:'-]){re.escape(f'{number:.12g}')}(?:\.0+)?(?![\w.:'-])"
        in_text = [
            Use(node, "{}", match.span())
            for node in self._texts
            for match in re.finditer(written, str(node.value))
            if not re.search(r"(?i)(round\(.*,|by) *$", str(node.value)[: match.start()])
        ]
        found += [use for use in in_text if _IS_CODE.search(str(use.node.value))]
        # The fifth of a ranking is iloc[4], and a small number may be there twice by chance.
        has_neighbour = number > 1 and any(
            abs(number - float(str(n.value))) == 1
            and self._called(n) != "round"
            and n.value not in (0, 1)
            for n in self._numbers
        )
        is_elsewhere = len(equal) > len(used) and number not in (0, 1, 100)
        if has_neighbour or is_elsewhere or not found or (len(found) > 1 and number < 10):
            return None
        return found + [use for use in in_text if use not in found]

    def _bounds(self, node: ast.AST) -> bool:
        parent = self._parents[node]
        is_named = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name)
        is_limit = isinstance(parent, ast.Compare) or self._called(node) in _BOUNDING
        return is_named or is_limit or self.counts(node)

    def _called(self, node: ast.AST) -> str:
        parent = self._parents[node]
        parent = self._parents[parent] if isinstance(parent, ast.keyword | ast.List) else parent
        function = getattr(parent, "func", None)
        return str(getattr(function, "attr", None) or getattr(function, "id", ""))

    def _is_about(self, node: ast.AST, pattern: str) -> bool:
        """Tell whether a number is compared with, or given to, something of this name."""
        parent = self._parents[node]
        parent = self._parents[parent] if isinstance(parent, ast.List | ast.Tuple) else parent
        if isinstance(parent, ast.Assign):
            parent = parent.targets[0]
        elif not (isinstance(parent, ast.Compare) or self._called(node) in _BOUNDING):
            return isinstance(parent, ast.Subscript) and pattern.startswith("year")
        return bool(re.search(pattern, ast.unparse(parent), re.IGNORECASE))

    def _in_template(self, node: ast.AST) -> bool:
        """The pieces of an f-string have no places of their own before Python 3.12."""
        parent = self._parents.get(node)
        return parent is not None and (
            isinstance(parent, ast.JoinedStr) or self._in_template(parent)
        )
