"""This module writes every date and period in some code in terms of those that its question names.

If one cannot be written so, or can in two ways, nothing is: half a range must never move.
"""

import ast
import calendar
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta

from tabwright.workflows.approved.constants import Constants, Use
from tabwright.workflows.approved.file import Parameter

KINDS = ("date", "year", "month", "quarter", "half")
LENGTHS = {"quarter": 3, "half": 6}
Ways = list[tuple[str, tuple[str, ...]]]
"""Each is an expression, with the parameters that it needs."""

_WRITTEN = (
    r"(?<![\d.])(?P<year>(?:19|20)\d\d)"
    r"(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?|(?P<joint>-?Q)(?P<quarter>\d))?(?![\d.])"
)
_COMPARED = (
    r"(?P<unit>month|quarter)[^=<>\n]{0,20}?(?:[<>]?=|between) *(?P<number>\d\d?)\b"
    r"(?: and (?P<last>\d\d?)\b)?"
)
_OPEN = re.compile(
    r"\b(since|before|after|until|till|by the end|onwards?)\b|以来|[之以][前后]|截至|起"
)
_RANGE = re.compile(r"\b(to|through|between)\b|[到至~–]|\d-\d")
_BOUNDED = re.compile(r"[<>]|between|_range\(|\[[^\]]*:", re.IGNORECASE)
_UNITS = {"year": "year|yr|年", "month": "month|月", "quarter": "quarter|qtr|季"}
_UNREAD = r"\d{4}[/年.]\d|\d/\d{4}"
MONTH_NAMES = calendar.month_name[1:]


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
        taken = {inner for use in self.uses for inner in ast.walk(use.node)}
        left = {value for node, value in self.code.numbers.items() if node not in taken}
        periods = [n for kind in ("month", "quarter") for _, n in self._of(kind)]
        # A number that was not recognised may still be the period.
        has_stray = any(n > 1 and n in left for n in periods) or bool(left & {y for _, y in years})
        return self.used == self.named.keys() and not has_stray

    def covers(self, question: str) -> bool:
        """Tell whether the code would take all of another period, and no more.

        That 2025 is the data's last year, or next to 2024, may have spared it a bound.
        """
        periods = [name for name, (kind, _) in self.named.items() if kind != "date"]
        for name in periods:
            own = (use for use in self.uses if re.search(rf"\b{name}\b", use.expression))
            sides = {side for use in own for side in self.code.sides(use)}
            if len(sides) < 2 and not (_OPEN.search(question) or _RANGE.search(question)):
                return False
        kinds = [self.named[name][0] for name in periods]
        is_range = len(set(kinds)) < len(kinds) and _RANGE.search(question) and not self.compares
        return not is_range or bool(_BOUNDED.search(self.code.source))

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
        for node, value in self.code.numbers.items():
            is_year = re.search(_UNITS["year"], self.code.subject(node)) and 1900 <= value <= 2100
            if type(value) is int and near and (is_year or value in near):
                yield node, None, self._year(value, False, self.compares)

    def _year(self, written: int, may_follow: bool, may_precede: bool) -> Ways:
        shifts = {0: "{}", 1: "({} + 1)" * may_follow, -1: "({} - 1)" * may_precede}
        years = self._of("year")
        ways = [(shifts[written - y].format(n), (n,)) for n, y in years if shifts.get(written - y)]
        # Of two years in a row, each may also stand for the other's neighbour.
        exact = [way for way in ways if way[0] == way[1][0]]
        return list(exact if exact and not may_follow else ways)

    def _places(self) -> Iterator[tuple[ast.expr, tuple[int, int] | None, Ways]]:
        dated = [node for node in self.code.nodes if _is_date_call(node)]
        for node in dated:
            assert isinstance(node, ast.Call)
            ways = self._day(*(getattr(argument, "value", 0) for argument in node.args))
            is_pandas = ast.unparse(node.func) == "pd.Timestamp"
            yield (
                node,
                None,
                [(f'pd.Timestamp(f"{way}")', needs) for way, needs in ways] * is_pandas,
            )
        inside = {inner for node in dated for inner in ast.walk(node)}
        for owner, match in self.code.find(_WRITTEN):
            yield owner, match.span(), self._written(match)
        for owner, match in self.code.find(rf"\b(?:{'|'.join(MONTH_NAMES)})\b"):
            named = (name for name, n in self._of("month") if MONTH_NAMES[n - 1] == match[0])
            ways = [(f"{{pd.Timestamp(2000, {name}, 1).month_name()}}", (name,)) for name in named]
            yield owner, match.span(), list(ways)
        for owner, match in self.code.find(_COMPARED):
            for end in filter(match.group, ("number", "last")):
                ways = self._numbered(match["unit"].lower(), int(match[end]))
                yield owner, match.span(end), _inside(ways)
        for owner, value in self.code.numbers.items():
            for unit in ("month", "quarter") if owner not in inside and 1 <= value <= 12 else ():
                if re.search(_UNITS[unit], self.code.subject(owner)):
                    yield owner, None, self._numbered(unit, int(value))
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


def _inside(ways: Ways) -> Ways:
    return [(f"{{{expression}}}", needs) for expression, needs in ways]


def _is_date_call(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Call) and len(node.args) >= 3
    return is_call and bool(
        re.search(r"(Timestamp|date|datetime)$", ast.unparse(getattr(node, "func", node)))
    )
