"""This module writes every date and period in some code in terms of those that its question names.

If one cannot be written so, or can in two ways, nothing is: half a range must never move.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta

from tabwright.workflows.approved.constants import Constants, Use
from tabwright.workflows.approved.file import Parameter
from tabwright.workflows.approved.slots import PATTERNS
from tabwright_common.words import MONTH, MONTH_NAMES

KINDS = ("date", "year", "month", "quarter", "half")
LENGTHS = {"quarter": 3, "half": 6}
Ways = list[tuple[str, tuple[str, ...]]]
"""Each is an expression, with the parameters that it needs."""

_WRITTEN = (
    r"(?<![\d.])(?P<year>(?:19|20)\d\d)"
    r"(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?|(?P<joint>-?Q)(?P<quarter>\d))?(?![\d.])"
)
# In these, `@` stands for a time that the question names.
_OPEN = re.compile(
    r"\b(since|before|after|until|till|through|up to|by|as of|end of) (the )?@|截[至止]"
    r"|@ ?(onward|(and|or) later|to date)"
    r"|@[底末初]?(以来|[之以]?[前后](?![\d一二两三四五十])|起|至今)"
)
_RANGE = re.compile(
    r"@ ?(to|through|until|[到至~–-]) ?@|between (the )?@ and (the )?@|@[和与]@之?间"
)
_YEAR = re.compile("year|yr|年")
_UNIT = re.compile(r"month(?!.*quarter)|quarter|qtr|[月季](?!.*(?:month|quarter))")
_RELATIVE = re.compile(
    r"\b(?:this|last|past|previous|current|latest|next)(?: \w+)? (?:day|week|month|quarter|year)s?"
    r"|\b(?:today|yesterday|[ymq]td|to date|ago)\b"
    r"|(?<!以)[本上下这]个?[周月季]|[今去本昨][年天日]|近\w{1,4}[天周月年]"
)
_UNREAD = r"\d{4}[/年.]\d|\d/\d{4}"


@dataclass
class Times:
    code: Constants
    named: Mapping[str, tuple[str, Parameter]]
    """These are the kind and the value of each parameter."""
    compares: bool
    """The question is about a change, so the code may use the period before."""
    uses: list[Use] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    looks_back: bool = False
    """The code uses the month or quarter before by its number, which the first of a year lacks."""

    def explain(self) -> bool:
        """Find the uses, and tell whether they cover every time in the code and the question."""
        years, has_parts = self._of("year"), any(kind != "year" for kind, _ in self.named.values())
        if has_parts and (years[1:] or re.search(_UNREAD, self.code.folded, re.IGNORECASE)):
            return False
        places = list(self._places() if has_parts else self._years_alone())
        for node, span, ways in places:
            if len(ways) != 1:
                return False
            if ways[0][1]:
                self.uses.append(Use(node, ways[0][0], span))
                self.used.update(ways[0][1])
        left = {n.value for n in self.code.left(self.uses) if not n.span}
        periods = [n for kind in ("month", "quarter") for _, n in self._of(kind)]
        # A number that was not recognised may still be the period.
        has_stray = any(n > 1 and n in left for n in periods) or bool(left & {y for _, y in years})
        return self.used == self.named.keys() and not has_stray

    def covers(self, question: str) -> bool:
        """Tell whether the code bounds each period on the sides that the question does.

        That 2025 is the data's last year, or next to 2024, may have spared it a bound.
        """
        sides: dict[str, set[str]] = {name: set() for name in self.named}
        for use in self.uses:
            for name in sides.keys() & re.findall(r"\w+", use.expression):
                sides[name] |= self.code.sides(use)
        years = [name for name, _ in self._of("year")]
        parts = [sides[name] for name in sides if name not in years]
        if parts and any(sides[year] != set().union(*parts) for year in years):
            return False
        counts = [len(own) for own in parts or sides.values()]
        marked = _marked(question)
        if _RANGE.search(marked) and counts[1:]:
            return counts.count(1) == 2 or (self.compares and 1 not in counts)
        return 1 in counts if _OPEN.search(marked) else 1 not in counts

    def _of(self, kind: str) -> list[tuple[str, int]]:
        return [(name, int(value)) for name, (own, value) in self.named.items() if own == kind]

    def _years_alone(self) -> Iterator[tuple[ast.expr, tuple[int, int] | None, Ways]]:
        for node, match in self.code.find(r"(?<![\d.])((?:19|20)\d\d)(?![\d.])(-\d\d-\d\d)?"):
            rest, year = match[2] or "", int(match[1])
            ways = self._year(year, rest == "-01-01", self.compares or rest == "-12-31")
            is_leap_bound = rest in ("-02-28", "-02-29")
            yield node, match.span(1), [] if is_leap_bound else _inside(ways)
        yield from self._year_numbers()

    def _year_numbers(self) -> Iterator[tuple[ast.expr, None, Ways]]:
        near = {year + shift for _, year in self._of("year") for shift in (-1, 0, 1)}
        for number in self.code.numbers:
            is_year = _YEAR.search(number.subject) and 1900 <= number.value <= 2100
            if type(number.value) is int and near and (is_year or number.value in near):
                yield number.node, None, self._year(number.value, False, self.compares)

    def _year(self, written: int, may_follow: bool, may_precede: bool) -> Ways:
        shifts = {0: "{}", 1: "({} + 1)" * may_follow, -1: "({} - 1)" * may_precede}
        years = self._of("year")
        ways = [(shifts[written - y].format(n), (n,)) for n, y in years if shifts.get(written - y)]
        # Of two years in a row, each may also stand for the other's neighbour.
        exact = [way for way in ways if way[0] == way[1][0]]
        return list(exact if exact and not may_follow else ways)

    def _places(self) -> Iterator[tuple[ast.expr, tuple[int, int] | None, Ways]]:
        calls = (n for n in self.code.nodes if isinstance(n, ast.Call) and len(n.args) >= 3)
        dated = [n for n in calls if re.search("(Timestamp|date|datetime)$", ast.unparse(n.func))]
        for node in dated:
            ways = self._day(*(getattr(argument, "value", 0) for argument in node.args))
            ways *= ast.unparse(node.func) == "pd.Timestamp"
            yield node, None, [(f'pd.Timestamp(f"{way}")', needs) for way, needs in ways]
        inside = {inner for node in dated for inner in ast.walk(node)}
        for owner, match in self.code.find(_WRITTEN):
            yield owner, match.span(), self._written(match)
        for owner, match in self.code.find(rf"\b(?:{'|'.join(MONTH_NAMES)})\b"):
            named = (name for name, n in self._of("month") if MONTH_NAMES[n - 1] == match[0])
            ways = [(f"{{pd.Timestamp(2000, {name}, 1).month_name()}}", (name,)) for name in named]
            yield owner, match.span(), list(ways)
        for number in self.code.numbers:
            is_part = number.node not in inside and 1 <= number.value <= 12
            is_compared = not number.span or number.role == "bound"
            if is_part and is_compared and (unit := _UNIT.search(number.subject)):
                kind = "month" if unit[0] in ("month", "月") else "quarter"
                ways = self._numbered(kind, int(number.value))
                yield number.node, number.span, _inside(ways) if number.span else ways
        yield from (place for place in self._year_numbers() if place[0] not in inside)

    def _written(self, match: re.Match[str]) -> Ways:
        year, years = int(match["year"]), self._of("year")
        if match["day"]:
            return self._day(year, int(match["month"]), int(match["day"]))
        if years and years[0][1] != year:
            return []
        start, needs = (f"{{{years[0][0]}}}", (years[0][0],)) if years else (str(year), ())
        if not (match["month"] or match["quarter"]):
            return [(start, needs)]
        kind, layout = (
            ("month", "-{{{}:02}}") if match["month"] else ("quarter", match["joint"] + "{{{}}}")
        )
        return [
            (start + layout.format(n), (*needs, n))
            for n, v in self._of(kind)
            if v == int(match[kind])
        ]

    def _day(self, *parts: int) -> Ways:
        with suppress(ValueError, TypeError):
            return list(self._ways_to(date(*parts)))
        return []

    def _ways_to(self, day: date) -> Iterator[tuple[str, tuple[str, ...]]]:
        """A day is a named one or the next, or where a named period starts, ends or is over."""
        for name, (kind, value) in self.named.items():
            if kind == "date" and str(day) == value:
                yield f"{{{name}}}", (name,)
            elif kind == "date" and str(day - timedelta(1)) == value:
                yield f"{{pd.Timestamp({name}) + pd.offsets.Day():%Y-%m-%d}}", (name,)
        spans = [(name, name, number, 1) for name, number in self._of("month")]
        for kind, size in LENGTHS.items():
            spans += [
                (name, f"{size} * {name} - {size - 1}", size * (n - 1) + 1, size)
                for name, n in self._of(kind)
            ]
        years = self._of("year") or [(str(year), year) for year in (day.year, day.year - 1)]
        for name, month, first, length in spans:
            for year, number in years:
                needs, start = (
                    (name, *{year} & self.named.keys()),
                    f"pd.Timestamp({year}, {month}, 1)",
                )
                over = date(number + (first + length > 12), (first + length - 1) % 12 + 1, 1)
                ends = {
                    date(number, first, 1): start,
                    over: f"{start} + pd.offsets.MonthBegin({length})",
                    over - timedelta(1): f"{start} + pd.offsets.MonthEnd({length})",
                }
                if day in ends:
                    yield f"{{{ends[day]}:%Y-%m-%d}}", needs

    def _numbered(self, unit: str, number: int) -> Ways:
        ways: Ways = [(name, (name,)) for name, value in self._of(unit) if value == number]
        if self.compares and not ways:
            ways = [(f"({name} - 1)", (name,)) for name, v in self._of(unit) if v - 1 == number]
            self.looks_back |= bool(ways)
        for kind, size in LENGTHS.items() if unit == "month" else ():
            for name, value in self._of(kind):
                if 0 <= (before := size * value - number) < size:
                    ways.append((f"({size} * {name}{f' - {before}' * bool(before)})", (name,)))
        return ways


def fixed_period(question: str, code: Constants) -> str:
    """Give the words, such as "last month", for which the code has written down a time."""
    has_year = any(code.find(rf"{_WRITTEN}|^(?:19|20)\d\d[01]\d$")) or any(
        1990 < n.value < 2100 and (_YEAR.search(n.subject) or not n.role) for n in code.numbers
    )
    has_part = any(
        re.search(r"(month|quarter)\b", n.subject) and "interval" not in n.subject
        for n in code.numbers
    )
    # Code that lists all the months only puts them in order.
    has_part |= 0 < len(list(code.find(rf"^(?:{MONTH})$"))) < len(MONTH_NAMES)
    is_fixed = has_year and not re.search(r"(19|20)\d\d", question)
    is_fixed |= has_part and "@" not in _marked(question)
    return relative[0] if is_fixed and (relative := _RELATIVE.search(question)) else ""


def _marked(question: str) -> str:
    """Give the question with one `@` for each time, such as "the first quarter of 2025"."""
    times = "|".join(PATTERNS[kind] for kind in KINDS)
    whole = r"(?:[qh第]?@(?:年|月份?|季度|半年| quarter| half)?(?:,? (?:of )?(?=[qh]?@))?)+"
    return re.sub(whole, "@", re.sub(times, "@", question))


def _inside(ways: Ways) -> Ways:
    return [(f"{{{expression}}}", needs) for expression, needs in ways]
