"""This module makes parameters of the values that a question names and its code uses.

A value becomes one only if the code depends on it in no other way that can be seen. Otherwise the
answer would go on being `verified` with half of a changed value in it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tabwright.core.syntax import names_in
from tabwright.views.units import GROWTH
from tabwright.workflows.approved import times
from tabwright.workflows.approved.constants import Constants, Number, Use
from tabwright.workflows.approved.file import LATER, Parameter
from tabwright.workflows.approved.slots import PATTERNS, plain_question, read_value, spans_of
from tabwright_common.spelling import fold
from tabwright_common.text import unused_name
from tabwright_datasets.catalog.names import RESERVED, identifier

NAMES = {"date": "day", "number": "threshold", "percent": "share"}
# These convert units, and so go with any value. The second also count the parts of a period.
_UNITS = {0, 1, *(10**power for power in range(2, 10))}
_CALENDAR = {*range(13), 24, 30, 31, 52, 60, 365}
_DURATION = r" ?(?:day|week|month|quarter|year|天|日|周|个?[月季]|年)"
Columns = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Parameterised:
    code: str
    values: dict[str, Parameter]
    kinds: dict[str, str]


def parameterise(question: str, source: str, columns: Columns) -> Parameterised:
    """`columns` has the values of each text column that the code uses, as "table.column"."""
    question, code, names = plain_question(question), Constants(source), names_in(source)
    named: dict[str, tuple[str, Parameter]] = {}
    for kind, value in _named(question, columns, code):
        wish = identifier(kind.partition(".")[2] or NAMES.get(kind, kind))
        if kind == "number" and any(n.role == "count" and n.value == value for n in code.numbers):
            wish = "how_many"
        named[unused_name(wish, {*RESERVED, *names.read, *names.bound, *named})] = kind, value
    labels = fold(re.sub("[_.]", " ", " ".join(columns)))

    def is_whole(own: Sequence[Use], changed: Iterable[tuple[str, Parameter]]) -> bool:
        """Read as a question, what stays of the code must not name a value that changes."""
        names = code.names_left(own)
        texts = re.sub(r"fy ?(?=\d\d\b)", " 20", f"{names} {labels} {code.texts_left(own)}")
        places = dict.fromkeys(times.KINDS, texts) | dict.fromkeys(columns, f"{names} {labels}")
        return code.can_change(own) and not any(
            spans_of(kind, value, places.get(kind, names)) for kind, value in changed
        )

    kinds, uses = _times(code, named, question, is_whole)
    said = {value for _, value in named.values()}
    for name, (kind, value) in named.items():
        own = None
        if kind in columns:
            # A number that nobody named, such as a target or a tax rate, may be this value's own.
            is_plain = said | _UNITS | _CALENDAR >= {n.value for n in _factors(code.left(uses))}
            others = set(columns[kind]) - said
            own = _of_text(code, str(value), name) if is_plain else None
            own = own if _stands_alone(code, str(value), others, columns[kind]) else None
        elif kind not in times.KINDS:
            own = _of_number(code, float(value), name)
            own = None if _decides_more(code, float(value), own, uses, said, question) else own
        if (
            own
            and is_whole(own, [(kind, value)])
            and not any(a.overlaps(b) for a in own for b in uses)
        ):
            kinds[name], uses = kind, uses + own
    kinds = {name: kinds[name] for name in named if name in kinds}
    return Parameterised(code.rewritten(uses), {name: named[name][1] for name in kinds}, kinds)


def _named(question: str, columns: Columns, code: Constants) -> Iterator[tuple[str, Parameter]]:
    """Give each value that the question names once. A longer one hides those inside it."""
    texts = [(c, v) for c, values in columns.items() for v in values if fold(v) in code.folded]
    candidates: list[tuple[str, Parameter]] = [*sorted(texts, key=lambda pair: -len(pair[1]))]
    for kind, pattern in PATTERNS.items():
        values = (read_value(kind, match[0]) for match in re.finditer(pattern, question))
        candidates += [(kind, value) for value in values if value is not None]
    covered: set[int] = set()
    for kind, value in candidates:
        spans = [s for s in spans_of(kind, value, question) if covered.isdisjoint(range(*s))]
        is_ambiguous = kind in columns and sum(other == value for _, other in texts) > 1
        if len(spans) == 1 and not is_ambiguous and not _is_plain_number(kind, value, code):
            covered.update(range(*spans[0]))
            yield kind, value


def _is_plain_number(kind: str, value: Parameter, code: Constants) -> bool:
    """The 2000 of "above 2000" is no year, and the code may have 10% as 10."""
    same = [number for number in code.numbers if number.value == value]
    if kind == "year":
        compared = (n.subject for n in same if n.subject and (n.role == "bound" or not n.span))
        return any(not re.search("year|yr|年|month|月|%y", subject) for subject in compared)
    return kind == "percent" and not same


def _times(
    code: Constants,
    named: Mapping[str, tuple[str, Parameter]],
    question: str,
    is_whole: Callable[[Sequence[Use], Iterable[tuple[str, Parameter]]], bool],
) -> tuple[dict[str, str], list[Use]]:
    """All the times that the question names are parameters, or else only its years, or none."""
    for wanted in (times.KINDS, ("year",)):
        own = {name: pair for name, pair in named.items() if pair[0] in wanted}
        has_dates = any(kind == "date" for kind, _ in named.values()) and "date" not in wanted
        found = times.Times(code, own, bool(GROWTH.search(question)))
        is_explained = own and not has_dates and found.explain() and found.covers(question)
        left = code.left(found.uses)
        # The period may decide a whole number, such as its count of days or its last day.
        has_length = any(n.value % 1 == 0 and n.value not in _UNITS for n in _factors(left))
        has_length |= any(n.value >= 28 and re.search(r"day\b|日", n.subject) for n in left)
        if is_explained and not has_length and is_whole(found.uses, own.values()):
            later = {kind: f"{LATER}{kind}" for kind in ("month", "quarter") if found.looks_back}
            return {name: later.get(kind, kind) for name, (kind, _) in own.items()}, found.uses
    return {}, []


def _factors(numbers: Iterable[Number]) -> list[Number]:
    return [
        number
        for number in numbers
        if number.role in ("factor", "setting") or re.search("days|years|months", number.subject)
    ]


def _stands_alone(code: Constants, value: str, others: set[str], column: Sequence[str]) -> bool:
    """Code that also lists other values, or looks for pieces of them, may single this one out."""
    if any(fold(other) in code.folded and _of_text(code, other, "") for other in others if other):
        return False
    pieces = [
        fold(text)
        for node, text in code.texts.items()
        if code.called(node) in ("contains", "startswith", "endswith", "match")
    ]
    pieces += re.findall(r"like '%?(.*?)%?'", code.folded)
    if fold(value) in pieces:
        # "North" would also find "North East".
        whole = "\n".join(map(fold, column))
        return len(column) <= 2_000 and all(whole.count(fold(one)) == 1 for one in column)
    return not any(piece in fold(value) for piece in pieces)


def _of_text(code: Constants, value: str, name: str) -> list[Use] | None:
    found = []
    for node, match in code.find(re.escape(value)):
        text = match.string
        around = text[: match.start()][-1:] + text[match.end() :][:1]
        if re.search("[A-Za-z]", around) and value.isascii():
            if len(value) > 3 and text.casefold().startswith(value.casefold()):
                return None  # "Eastern" goes with "East".
            continue
        if "_" in around and not text.isidentifier():
            return None  # It is in a query's name, which not every value could be.
        case = {value.upper(): ".upper()", value.lower(): ".lower()", value: ""}.get(match[0])
        if case is None:
            return None
        is_whole = match[0] == text
        found.append(
            Use(node, name + case) if is_whole else Use(node, f"{{{name}{case}}}", match.span())
        )
    return None if all(code.is_label(use.node) for use in found) else found


def _of_number(code: Constants, number: float, name: str) -> list[Use]:
    equal = [n for n in code.numbers if n.value == number]
    for other in code.numbers if not equal else ():
        product = code.product(other.node)
        if product and other.value * getattr(product.right, "value", 0) == number:
            return [Use(product, name)]
        # The last 30 days start 29 days before the last.
        if other.value == number - 1 and code.called(other.node) in ("Timedelta", "DateOffset"):
            return [other.use(f"{name} - 1")]
    own = [n for n in equal if n.role in ("count", "bound", "setting")]
    # It may be there twice by chance, above all if it is small.
    is_one = len({n.subject for n in own}) == 1 and (len(own) == 1 or number >= 10)
    return [n.use(name) for n in equal if is_one and (n in own or n.role == "label")]


def _decides_more(
    code: Constants,
    number: float,
    own: list[Use],
    others: list[Use],
    said: set[Parameter],
    question: str,
) -> bool:
    """Tell whether a number or a date that stays may have been worked out from this one."""
    changed = [n for n in code.numbers if any(use.overlaps(n) for use in own)]
    subjects = {n.subject for n in changed} - {""}
    for other in code.left([*own, *others]):
        value, is_factor = other.value, bool(_factors([other]))
        # The fifth of a ranking is iloc[4], and 5% at each end leaves 95%.
        is_akin = abs(value - number) in (0, 1) or bool(
            {round(value + number, 9), round(value * number, 9)} & {1, 100}
        )
        is_unnamed = value not in said and (
            other.subject in subjects or (is_factor and not value % 1)
        )
        # The 100 of a percentage is no mention of "over 100", but the mean of the top 100 has one.
        is_divisor = value == number and is_factor and any(n.role == "count" for n in changed)
        if is_divisor or ((is_akin or is_unnamed) and value not in _UNITS):
            return True
    is_duration = any(
        re.match(_DURATION, question[end:]) for _, end in spans_of("number", number, question)
    )
    return (
        is_duration
        and "days" not in subjects
        and bool(re.search(r"\d{4}-\d\d", code.texts_left(others)))
    )
