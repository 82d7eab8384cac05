"""This module makes parameters of the values that a question names and its code uses.

A value becomes one only if the code depends on it in no other way that can be seen. Otherwise the
answer would go on being `verified` with half of a changed value in it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tabwright.core.syntax import names_in
from tabwright.views.units import GROWTH
from tabwright.workflows.approved import times
from tabwright.workflows.approved.constants import Constants, Use
from tabwright.workflows.approved.file import LATER, Parameter
from tabwright.workflows.approved.slots import PATTERNS, plain_question, read_value, spans_of
from tabwright_common.spelling import fold
from tabwright_common.text import unused_name
from tabwright_datasets.catalog.names import RESERVED, identifier

NAMES = {"date": "day", "number": "threshold", "percent": "share"}
_IS_CODE = re.compile(r"[<>=]|\b(?:limit|between|in)\b", re.IGNORECASE)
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
        if kind == "number" and any(code.counts(n) for n, v in code.numbers.items() if v == value):
            wish = "how_many"
        named[unused_name(wish, {*RESERVED, *names.read, *names.bound, *named})] = kind, value
    kinds, uses = _times(code, named, question)
    for name, (kind, value) in named.items():
        own = None
        if kind in columns:
            # Code that also lists other values of the column may treat this one specially.
            others = set(columns[kind]) - {v for k, v in named.values() if k == kind}
            is_alone = not any(
                fold(v) in code.folded and _of_text(code, v, "") for v in others if v
            )
            labels = [key.partition(".")[2] for key in columns]
            # An attribute may be that column, and a keyword would go on naming the old value.
            labels += [
                getattr(node, "attr", None) or getattr(node, "arg", None) or ""
                for node in code.nodes
            ]
            is_alone &= not any(fold(str(value)) in (fold(s), *fold(s).split("_")) for s in labels)
            own = _of_text(code, str(value), name) if is_alone else None
        elif kind not in times.KINDS:
            own = _of_number(code, float(value), name)
            own = None if own and code.has_factor(own) else own
        if own and code.can_change(own) and not any(a.overlaps(b) for a in own for b in uses):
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
    subjects = [code.subject(node) for node, number in code.numbers.items() if number == value]
    if kind == "year":
        in_query = re.search(rf"(?<!year)(?<!year )[<>]=? ?{value}\b", code.folded)
        return bool(in_query) or any(
            s and not re.search("year|yr|年|month|月", s) for s in subjects
        )
    return kind == "percent" and not subjects


def _times(
    code: Constants, named: Mapping[str, tuple[str, Parameter]], question: str
) -> tuple[dict[str, str], list[Use]]:
    """All the times that the question names are parameters, or else only its years, or none."""
    for wanted in (times.KINDS, ("year",)):
        own = {name: pair for name, pair in named.items() if pair[0] in wanted}
        has_dates = any(kind == "date" for kind, _ in named.values()) and "date" not in wanted
        found = times.Times(code, own, bool(GROWTH.search(question)))
        is_whole = bool(own) and not has_dates and found.explain() and found.covers(question)
        if is_whole and code.can_change(found.uses) and not code.has_factor(found.uses):
            later = {kind: f"{LATER}{kind}" for kind in ("month", "quarter") if found.looks_back}
            return {name: later.get(kind, kind) for name, (kind, _) in own.items()}, found.uses
    return {}, []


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
    return found


def _of_number(code: Constants, number: float, name: str) -> list[Use] | None:
    equal = [node for node, value in code.numbers.items() if value == number]
    found = [Use(node, name) for node in equal if code.bounds(node)]
    is_elsewhere = len(equal) > len(found) and number not in (0, 1, 100)
    for node, value in code.numbers.items() if not equal else ():
        product = code.product(node)
        if (
            product
            and code.bounds(product)
            and value * getattr(product.right, "value", 0) == number
        ):
            return [Use(product, name)]
        # The last 30 days start 29 days before the last.
        if value == number - 1 and code.called(node) in ("Timedelta", "DateOffset"):
            return [Use(node, f"{name} - 1")]
    in_text = {
        Use(node, f"{{{name}}}", match.span()): bool(_IS_CODE.search(match.string))
        for node, match in code.find(
            rf"(?<![\w.:'-]){re.escape(f'{number:.12g}')}(?:\.0+)?(?![\w.:'-])"
        )
        if not re.search(r"(?i)(round\(.*,|by) *$", match.string[: match.start()])
    }
    count = len(found) + sum(in_text.values())
    # The fifth of a ranking is iloc[4], and a small number may be there twice by chance.
    has_neighbour = number > 1 and any(
        abs(number - value) == 1
        and value > 1
        and not code.subject(node).startswith(("month", "quarter"))
        for node, value in code.numbers.items()
    )
    is_elsewhere |= len({code.subject(use.node) for use in found}) > 1
    if has_neighbour or is_elsewhere or not count or (count > 1 and number < 10):
        return None
    return [*found, *in_text]
