"""This module words a batch's figures alike for the terminal, the page and the workbook."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from tabwright.values.format import format_percent, format_value
from tabwright.views.wording import ENGLISH, Words
from tabwright_common.text import shorten

Form = Mapping[str, Any]
Lines = Callable[[], Iterable[Form]]

QUESTIONS_SAMPLED = 500
PARTS = {
    "by_attempt": ("first_try", "repaired", "not_answered"),
    "by_warnings": ("without_warnings", "with_warnings"),
}
GROUPS = ("by_trust", "by_warning", "by_tag", "by_dataset")


def words_for(lines: Iterable[Form]) -> Words:
    """Give the language of most of the questions."""
    questions = (str(line.get("question", "")) for line in islice(lines, QUESTIONS_SAMPLED))
    counts = Counter(map(Words.like, questions))
    return max(counts, key=counts.__getitem__, default=ENGLISH)


def breakdowns(summary: Form, words: Words) -> Iterator[tuple[str, dict[str, Form]]]:
    """Give the key of each breakdown's title, and its scores by their labels."""
    for key, parts in PARTS.items():
        if rows := {words(f"batch.{n}"): summary[n] for n in parts if summary[n]["results"]}:
            yield key, rows
    for key in filter(summary.get, GROUPS):
        rows = summary[key]
        yield key, {trust(n, words): rows[n] for n in rows} if key == "by_trust" else rows


def weakest(rows: dict[str, Form], most: int) -> list[tuple[str, Form]]:
    """Give all the scores in their order or, of too many, the lowest."""
    if len(rows) <= most:
        return list(rows.items())
    return sorted(rows.items(), key=lambda row: row[1]["accuracy"] if row[1]["scored"] else 2)[
        :most
    ]


def trust(level: str, words: Words) -> str:
    return words(f"trust.{level}") if words.has(f"trust.{level}") else level


def status(name: str, words: Words) -> str:
    return words(key) if words.has(key := f"batch.status.{name}") else name


def percent(share: float | None) -> str:
    return "–" if share is None else format_percent(share, 1)


def interval(score: Form, words: Words) -> str:
    low, high = map(percent, score["interval"])
    return words("batch.span", low=low, high=high)


def dollars(cost: float) -> str:
    return f"${cost:,.{4 if 0 < cost < 0.1 else 2}f}"


def duration(seconds: float, words: Words = ENGLISH) -> str:
    if seconds < 59.5:
        return words("batch.seconds", s=f"{seconds:.{2 if seconds < 1 else int(seconds < 10)}f}")
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return words("batch.minutes", min=minutes, s=rest)
    return words("batch.hours", h=minutes // 60, min=minutes % 60)


def statuses(summary: Form, words: Words) -> str:
    names = filter(summary.get, ("answered", "failed", "cannot_answer", "needs_input"))
    counts = (words("batch.n_with_status", n=summary[n], status=status(n, words)) for n in names)
    return words("batch.comma").join(counts)


def value_text(value: object, limit: int) -> str:
    return shorten(format_value(value).encode(errors="backslashreplace").decode(), limit)


def name_of(line: Form, words: Words = ENGLISH) -> str:
    name, file = str(line["question_id"]), line.get("file")
    return words("batch.on_file", id=name, file=file) if file else name


def caveats(line: Form) -> list[str]:
    """Give the warnings in a reader's words. An earlier release's lines have only the analyst's."""
    said = line.get("caveats") or [warning["message"] for warning in line.get("warnings", ())]
    return list(dict.fromkeys(map(str, said)))


def is_miss(line: Form) -> bool:
    return line["status"] != "answered" if line.get("correct") is None else not line["correct"]
