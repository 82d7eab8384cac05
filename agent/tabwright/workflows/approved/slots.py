"""This module finds where a question names a parameter's value, and reads another in its place.

A question matches only if all its other words are the same, so a near miss never does.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from tabwright.values.spellings import as_moment
from tabwright.workflows.approved.file import LATER, ApprovedAnswer, Parameter, is_of_kind
from tabwright_common.spelling import fold
from tabwright_common.words import CHINESE_NUMBER, MONTH, SCALES, number_of

SPELT = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
ORDINALS = ("first", "second", "third", "fourth")
_WORDS = {word: n for words in (SPELT, ORDINALS, "上下") for n, word in enumerate(words, 1)}
_WORDS["两"] = 2
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_SCALES = SCALES | {"k": 3, " million": 6}
_NUMBER = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?"
_BEFORE, _AFTER = r"(?<![a-z\d.,])", r"(?![a-z\d]|[.,]\d)"
PATTERNS = {
    "date": rf"{_BEFORE}(?:\d{{4}}(?:[-/]\d\d?[-/]\d\d?{_AFTER}|年\d\d?月\d\d?[日号])"
    rf"|(?:(?:{MONTH})\.? {_DAY},?|{_DAY} (?:{MONTH}),?) \d{{4}}{_AFTER})",
    "year": rf"{_BEFORE}(?:19|20)\d\d(?=q[1-4]|{_AFTER})(?!-\d\d-)",
    "month": rf"(?<![a-z])(?:{MONTH})(?![a-z])"
    rf"|(?<![\d十])(?:\d\d?|{CHINESE_NUMBER})(?=月|[到至~-](?:\d\d?|{CHINESE_NUMBER})月)"
    r"|(?<=\d{4}-)\d\d(?![-\d])",
    "quarter": rf"(?<![a-z]q)(?<=q)[1-4]{_AFTER}|(?<![\d十])[1-4一二三四](?=季度)"
    rf"|\b(?:{'|'.join(ORDINALS)})(?= quarter)",
    "half": r"(?<![a-z]h)(?<=h)[12]\b|[上下](?=半年)|\b(?:first|second)(?= half)",
    "percent": rf"{_BEFORE}(?:{_NUMBER})(?= ?%| percent)",
    "number": rf"{_BEFORE}(?<!\d-)(?:{_NUMBER})(?:{'|'.join(_SCALES)})?{_AFTER}(?!-\d|[万亿千百])"
    rf"|\b(?:{'|'.join(SPELT)})\b"
    rf"|(?<=[前后的])(?:{CHINESE_NUMBER}|两)(?=[名个位家笔条的大])",
}
_TAKE_PATTERNS = ("contains", "match", "fullmatch", "search")
_COURTESY = re.compile(r"^(?:please |请问?)|[\s,]*(?:please)?[\s?.!。]*$")


def plain_question(text: str) -> str:
    """Remove what changes no meaning: case, spacing, the last mark and a "please"."""
    text = _COURTESY.sub("", fold(text).replace("’", "'").replace("what's", "what is"))
    return re.sub(r"(?<=[^\x00-\x7f]) | (?=[^\x00-\x7f])", "", text)


def read_value(kind: str, text: str) -> Parameter | None:
    """Give the value that a piece of a question stands for, if it is one of this kind."""
    if kind == "date":
        return moment.date().isoformat() if (moment := as_moment(text)) else None
    scale = _scale(text)
    digits = text.removesuffix(scale).replace(",", "")
    if len(digits) > 15:
        return None
    number = _WORDS.get(text) or (float(digits) if "." in digits else number_of(digits))
    if kind == "percent" or scale:
        number = round(number * 10 ** _SCALES.get(scale, -2), 12 if kind == "percent" else 3)
        return int(number) if number == int(number) else number
    return number if is_of_kind(number, kind) else None


def _scale(text: str) -> str:
    return next((word for word in _SCALES if text.endswith(word)), "")


def spans_of(kind: str, value: Parameter, question: str) -> list[tuple[int, int]]:
    """Give the places at which a plain question names a value."""
    if pattern := PATTERNS.get(kind.removeprefix(LATER)):
        found = re.finditer(pattern, question)
        return [match.span() for match in found if read_value(kind, match[0]) == value]
    word = plain_question(str(value))
    # Chinese has no spaces, so only Latin letters and digits can run on into a word.
    before, after = (end.isascii() for end in (word[:1], word[-1:]))
    pattern = r"(?<![a-z\d])" * before + re.escape(word) + r"(?:e?s)?(?![a-z\d])" * after
    return [match.span() for match in re.finditer(pattern, question) if word]


@dataclass(frozen=True, slots=True)
class Template:
    """This is a question as its fixed pieces, with a parameter between each two."""

    pieces: list[str]
    spans: dict[str, tuple[int, int]]

    @classmethod
    def of(cls, answer: ApprovedAnswer) -> "Template":
        question, taken = plain_question(answer.question), dict[str, tuple[int, int]]()
        order = {kind: place for place, kind in enumerate(PATTERNS)}
        # The 5 of "5 May" belongs to the date, and is no second mention of "the top 5".
        for name in sorted(
            answer.parameters, key=lambda n: order.get(answer.kinds[n].removeprefix(LATER), -1)
        ):
            found = spans_of(answer.kinds[name], answer.parameters[name], question)
            free = [(a, b) for a, b in found if all(b <= c or d <= a for c, d in taken.values())]
            taken |= {name: free[0]} if len(free) == 1 else {}
        spans = dict(sorted(taken.items(), key=lambda item: item[1]))
        edges = [0, *(edge for span in spans.values() for edge in span), len(question)]
        return cls([question[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)], spans)


def values_in(
    question: str, answer: ApprovedAnswer, choices: Callable[[str], Mapping[str, str]]
) -> dict[str, Parameter] | None:
    """Give the parameters with which a plain question is this answer's, or None if it is not.

    `choices` gives the values that a parameter's column holds, by their plain spelling.
    """
    template = Template.of(answer)

    def options(name: str, start: int) -> Iterator[tuple[Parameter, int]]:
        kind, default = answer.kinds[name], answer.parameters[name]
        own = plain_question(answer.question)[slice(*template.spans[name])]
        if pattern := PATTERNS.get(kind.removeprefix(LATER)):
            match = re.compile(pattern).match(question, start)
            # A column may itself be in thousands, so another scale is another question.
            is_alike = match and _scale(match[0]) == _scale(own)
            if match and is_alike and (value := read_value(kind, match[0])) is not None:
                yield value, match.end()
            return
        # Its own value is matched even if the data has lost it, so that the loss is told.
        known = {**choices(name), plain_question(str(default)): default}
        if own not in known:  # The question has it in the plural.
            known = {f"{word}{end}": known[word] for word in known for end in ("s", "es")} | known
        for end in range(min(len(question), start + 120), start, -1):
            if question[start:end] in known:
                yield known[question[start:end]], end

    def read(place: int, start: int) -> Iterator[dict[str, Parameter]]:
        if not question.startswith(piece := template.pieces[place], start):
            return
        if place == len(template.spans):
            yield from [{}] * (start + len(piece) == len(question))
            return
        for value, end in options(name := list(template.spans)[place], start + len(piece)):
            yield from ({name: value} | rest for rest in read(place + 1, end))

    readings = list(read(0, 0))
    return with_values(answer, readings[0]) if len(readings) == 1 else None


def with_values(
    answer: ApprovedAnswer, given: Mapping[str, Parameter]
) -> dict[str, Parameter] | None:
    """Give all its parameters, or None if its code is not fit for these values."""
    if not all(
        name in answer.kinds and is_of_kind(v, answer.kinds[name]) for name, v in given.items()
    ):
        return None
    changed = {name: str(v) for name, v in given.items() if v != answer.parameters[name]}
    for node in ast.walk(ast.parse(answer.code)) if changed else ():
        # A quote would change a query that the value is written into, and a bracket a pattern.
        is_pattern = getattr(getattr(node, "func", None), "attr", "") in _TAKE_PATTERNS
        marks = "'\"\\\n" * isinstance(node, ast.JoinedStr) + "\\()[]{}.*+?|^$" * is_pattern
        inside = (getattr(inner, "id", "") for inner in ast.walk(node) if marks)
        if any(set(marks) & set(changed.get(name, "")) for name in inside):
            return None
    values = answer.parameters | dict(given)
    return values if _keeps_order(answer, values) else None


def _keeps_order(answer: ApprovedAnswer, values: Mapping[str, Any]) -> bool:
    """Code for "April to June" does not serve for "November to February"."""
    own: Mapping[str, Any] = answer.parameters
    ranged = [name for name in own if answer.kinds[name].removeprefix(LATER) in PATTERNS]
    return all(
        (own[a] < own[b]) == (values[a] < values[b])
        for a, b in combinations(ranged, 2)
        if answer.kinds[a] == answer.kinds[b] != "number"
    )
