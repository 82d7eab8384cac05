"""This module words a batch's figures alike for the terminal, the page and the workbook."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tabwright.values.format import format_value
from tabwright_common.text import shorten

Form = Mapping[str, Any]
Lines = Callable[[], Iterable[Form]]

PARTS = {
    "By attempt": {
        "first_try": "first try",
        "repaired": "repaired",
        "not_answered": "not answered",
    },
    "Answers by warnings": {"without_warnings": "no warning", "with_warnings": "with warnings"},
}
GROUPS = {
    "By trust": "by_trust",
    "By kind of warning": "by_warning",
    "By tag": "by_tag",
    "By dataset": "by_dataset",
}


def breakdowns(summary: Form) -> Iterator[tuple[str, dict[str, Form]]]:
    for title, parts in PARTS.items():
        if rows := {label: summary[n] for n, label in parts.items() if summary[n]["results"]}:
            yield title, rows
    for title, name in GROUPS.items():
        if summary[name]:
            yield title, summary[name]


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    # Rounding must not make a run with a miss look perfect.
    return f"{min(share, 0.999) if share < 1 else share:.1%}"


def interval(score: Form) -> str:
    return " to ".join(map(percent, score["interval"] or ()))


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.{4 if 0 < cost < 0.1 else 2}f}"


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def statuses(summary: Form) -> str:
    names = ("answered", "failed", "cannot_answer", "needs_input")
    return ", ".join(f"{summary[n]:,} {n.replace('_', ' ')}" for n in names if summary[n])


def value_text(value: object, limit: int) -> str:
    return shorten(format_value(value).encode(errors="backslashreplace").decode(), limit)


def name_of(line: Form) -> str:
    return (
        f"{line['question_id']} on {line['file']}" if line.get("file") else str(line["question_id"])
    )


def is_miss(line: Form) -> bool:
    return line["status"] != "answered" if line.get("correct") is None else not line["correct"]
