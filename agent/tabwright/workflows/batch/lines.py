"""A line of a results file is an answer's JSON form, with the question's own fields."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from tabwright.errors import InputError
from tabwright.workflows.batch.queue import QueuedQuestion
from tabwright.workflows.batch.scoring import is_correct

VERSION = 1
OPENING = b'{"question_id": '
SCORED_BY = ("expected", "tolerance", "ordered")

Line = dict[str, Any]
Setback = Literal["outage", "data", "fault"]
"""This says why a question could not be put to the model. The next run tries it again."""


class ForeignFileError(InputError):
    """The file holds something other than a batch's results."""


def labelled(form: Line, item: QueuedQuestion, **notes: object) -> Line:
    """Label a run's form, or an earlier line. A score stands until its grounds change."""
    question = item.question
    own = {
        "question_id": question.id,
        "file": item.source.file,
        "dataset": item.source.label,
        "tags": question.tags,
        "expected": question.expected,
        "tolerance": question.tolerance,
        "ordered": question.ordered or None,
    }
    if question.expected is None or notes.get("setback") == "outage":
        own["correct"] = None
    elif "correct" in form and all(_same(form.get(name), own[name]) for name in SCORED_BY):
        own["correct"] = form["correct"]
    else:
        own["correct"] = form["status"] == "answered" and is_correct(
            form["value"],
            question.expected,
            kind=question.type,
            tolerance=question.tolerance,
            ordered=question.ordered,
        )
    return {
        **{name: value for name, value in own.items() if value is not None},
        **{name: value for name, value in form.items() if name not in own},
        "batch": {**form.get("batch", {}), "version": VERSION, "key": item.key, **notes},
    }


def _same(a: object, b: object) -> bool:
    return repr(a) == repr(b)  # True == 1


def encoded(line: Line) -> bytes:
    text = json.dumps(line, ensure_ascii=False, allow_nan=False)
    # Some readers take these for the end of a line.
    for mark in "\x85\u2028\u2029":
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text.encode(errors="backslashreplace") + b"\n"


def placed_lines(path: Path) -> Iterator[tuple[int, Line]]:
    """Give each line with its offset. What a killed batch left of its last line is passed over."""
    try:
        with path.open("rb") as file:
            offset, is_ours = 0, False
            for number, raw in enumerate(file, 1):
                if line := _parsed(raw, path):
                    is_ours = True
                    yield offset, line
                elif raw.strip() and not _is_torn(raw, is_ours, is_last=not file.peek(1)):
                    raise ForeignFileError(f"Line {number} of {path} is not a batch's result.")
                offset += len(raw)
    except OSError as error:
        raise InputError(f"The results {path} cannot be read: {error.strerror}.") from error


def read_lines(path: Path) -> Iterator[Line]:
    return (line for _, line in placed_lines(path))


def _parsed(raw: bytes, path: Path) -> Line | None:
    try:
        line: Line = json.loads(raw)
        line["question_id"], line["status"]
        version = line.get("batch", {}).get("version", VERSION)
        is_newer = version > VERSION
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    if is_newer:
        raise InputError(f"{path} was written by a newer tabwright. Upgrade to use it.")
    return line


def _is_torn(raw: bytes, is_ours: bool, is_last: bool) -> bool:
    try:
        json.loads(raw)
    except (ValueError, RecursionError):
        # After a power cut, the end of a file may be zeros.
        opening = raw.rstrip(b"\0")[: len(OPENING)]
        return is_last and (raw.startswith((b"{", b"\0")) if is_ours else _opens_a_line(opening))
    return False


def _opens_a_line(opening: bytes) -> bool:
    return bool(opening) and OPENING.startswith(opening)
