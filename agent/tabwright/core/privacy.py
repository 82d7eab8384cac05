"""This module decides what a model may see. Nothing from the data reaches a prompt but by here."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files

from tabwright.records.solution import Solution
from tabwright.settings import Share
from tabwright.values.format import format_value
from tabwright_datasets import Dataset, Outline, outline, profiles
from tabwright_sandbox.protocol.execution import Receipt
from tabwright_sandbox.protocol.warning import AnswerWarning
from tabwright_sandbox.values.value import Value

MAX_OUTPUT, MAX_LOOK = 2_000, 8_000
MASK = "…"
QUOTED_OR_WORD = re.compile(r"""(?<!\w)'[^'\n]*'|(?<!\w)"[^"\n]*"|\w+""")
FLOAT_NOISE = re.compile(r"(?<=[ \[-])\d+\.\d{9,}(?=[,\]}])")
TYPE_NAME = re.compile(
    r"(numpy\.)?(str|bool|u?int\d*|float\d*|list|dict|set|tuple|object|function|method|ndarray"
    r"|NoneType|NaTType|Series|DataFrame|Index|Timestamp|Timedelta|\w+GroupBy|datetime64.*)"
)


def excerpt(text: str, limit: int = MAX_OUTPUT) -> str:
    """Give the start and the end of a long text, with a mark where it was cut."""
    if len(text) <= limit:
        return text
    mark = f"\n[... cut: {len(text):,} characters in all ...]\n"
    room = max(limit - len(mark), 0)
    return text[: room - room // 4] + mark + text[len(text) - room // 4 :]


@dataclass(frozen=True)
class Disclosure:
    dataset: Dataset
    share: Share
    hidden: tuple[str, ...] = ()
    documents_shown: dict[str, None] = field(default_factory=dict)
    _outlines: dict[tuple[str, int], Outline] = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        """It is true if text made at run time may go out. Any could come from a hidden column."""
        return self.share == "samples" and not self.hidden

    @cached_property
    def column_names(self) -> frozenset[str]:
        return frozenset(name for t in self.dataset.tables if t.is_read for name in t.column_names)

    def outline(self, question: str, budget: int) -> Outline:
        if (question, budget) not in self._outlines:
            self._outlines[question, budget] = outline(
                self.dataset, question=question, share=self.share, hidden=self.hidden, budget=budget
            )
        found = self._outlines[question, budget]
        self.documents_shown.update(dict.fromkeys(found.documents))
        return found

    def profiles(self, names: Collection[str], budget: int) -> str:
        return profiles(self.dataset, names, share=self.share, hidden=self.hidden, budget=budget)

    def note_documents_read(self, code: str) -> None:
        """What this code printed is about to be sent."""
        if self.is_open and "read_document" in code:
            names = (d.name for d in self.dataset.documents if d.path.stem.lower() in code.lower())
            self.documents_shown.update(dict.fromkeys(names))

    def output(self, text: str, limit: int = MAX_OUTPUT) -> str | None:
        return excerpt(text.strip("\n"), limit) if self.is_open else None

    def error(self, message: str, code: str) -> str:
        """When values are private, keep only the code's words, column names and common words."""
        if self.is_open:
            return excerpt(message, MAX_OUTPUT // 2)
        known = _words_of(code) | self.column_names

        def mask(match: re.Match[str]) -> str:
            word = match.group()
            if word[0] in "'\"":
                inner = word[1:-1]
                safe = inner in known or TYPE_NAME.fullmatch(inner)
            else:
                safe = word in known or word.lower() in _error_words() or TYPE_NAME.fullmatch(word)
            return word if safe else MASK

        masked = QUOTED_OR_WORD.sub(mask, excerpt(message))
        masked = re.sub(rf"[^\x20-\x7e\w{MASK}]", " ", masked)
        return excerpt(re.sub(rf"{MASK}([^\w'\"]*{MASK})+", MASK, masked), MAX_OUTPUT // 2)

    def columns(self, names: tuple[str, ...], code: str) -> list[str]:
        """When values are private, leave out the names that a pivot made from cell values."""
        known = _words_of(code) | self.column_names
        listed = dict.fromkeys([*names, *sorted(self.column_names)])
        return [name for name in listed if self.is_open or name in known]

    def solution(self, solution: Solution) -> Solution:
        """A model may be shown what a model wrote. Approved code may quote any cell."""
        if self.is_open or not (solution.approval or solution.builds_on):
            return solution
        code = "result = ...  # From an approved answer, whose code is private."
        return replace(solution, code=code, assumptions="", receipt=Receipt(), warnings=())

    def warning(self, warning: AnswerWarning) -> str:
        return warning.message if self.is_open else warning.masked

    def value(self, value: Value | None, limit: int = 600, rows: int = 5) -> str:
        """Give its type and shape and, if values may be shared, how it begins."""
        if value is None:
            return "nothing"
        shape = " x ".join(map(str, value.shape))
        kind = f"{value.type} of {shape}" if shape else value.type
        if not self.is_open:
            return kind
        text = json.dumps(value.preview(rows), ensure_ascii=False)
        text = FLOAT_NOISE.sub(lambda match: format_value(float(match[0])), text)
        return f"{kind}{f', cut to {rows}' * (value.shape[:1] > (rows,))}: {excerpt(text, limit)}"

    def labels(self, value: Value, code: str) -> list[str | None]:
        """Give a table's column names or a record's keys, with None for each private one."""
        form = value.preview(50 if value.type == "record" else 1)
        names = list(map(str, form["columns"] if value.type == "table" else form))
        allowed = set(self.columns(tuple(names), code))
        return [name if name in allowed else None for name in names]


def _words_of(code: str) -> set[str]:
    """The model wrote these, so it knows them already."""
    return {word.strip("'\"") for word in QUOTED_OR_WORD.findall(code)} | set(
        re.findall(r"\w+", code)
    )


@cache
def _error_words() -> frozenset[str]:
    return frozenset((files("tabwright.core") / "error_words.txt").read_text("utf-8").split())
