"""This module defines an answer, as programs see it."""

from functools import cached_property
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from tabwright.export.answers import save_answer
from tabwright.records.attempt import Attempt
from tabwright.records.calls import Usage
from tabwright.records.run import Run
from tabwright.records.solution import Status, Trust
from tabwright.views.answer_json import run_json
from tabwright.views.in_words import in_words
from tabwright.views.receipt import receipt_lines
from tabwright.views.warnings import worded
from tabwright.views.wording import Words
from tabwright_common.text import shorten
from tabwright_sandbox.protocol.warning import AnswerWarning


class Answer:
    """This is the value that the kernel computed, and all that it takes to defend it."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def value(self) -> Any:
        """It is a number, text, boolean, date, list, dict or DataFrame, or else None."""
        value = self._run.solution.value
        return value.to_python() if value else None

    @property
    def id(self) -> str:
        """This is what `tabwright log` and `tabwright replay` take."""
        return self._run.id

    @property
    def question(self) -> str:
        """This is the question as it was asked."""
        return self._run.question

    @property
    def status(self) -> Status:
        """It is answered, failed, cannot_answer, needs_input, or interpreted for checked prose."""
        return self._run.solution.status

    @property
    def reason(self) -> str:
        """This says why there is no answer, or the model's question to you."""
        return self._run.solution.reason

    @property
    def type(self) -> str | None:
        """It is number, text, boolean, date, list, record, table or chart."""
        return self._run.solution.type

    @property
    def trust(self) -> Trust | None:
        """It is verified, confirmed, unconfirmed or doubtful, or None if there is no answer."""
        return self._run.solution.trust

    @property
    def in_words(self) -> str | None:
        """This says what the code did, or is None where that cannot be said faithfully."""
        return in_words(self._run, self._run.solution, Words.like(self.question)) or None

    @property
    def code(self) -> str:
        """This is the code that computed the value."""
        return self._run.solution.code

    @property
    def assumptions(self) -> str:
        """This says how the model read the question."""
        return self._run.solution.assumptions

    @property
    def explanation(self) -> str:
        """This is the prose of an interpretation, or a few sentences with `explain=True`."""
        return self._run.solution.explanation

    @property
    def warnings(self) -> list[AnswerWarning]:
        """These are likely mistakes, each with a `kind` and a `message`."""
        words = Words.like(self.question)
        return [worded(warning, words) for warning in self._run.solution.warnings]

    @property
    def receipt(self) -> list[str]:
        """These are the rows in and out of each step, and the columns used."""
        return receipt_lines(self._run, self._run.solution, Words.like(self.question))

    @property
    def charts(self) -> list[str]:
        """These are the paths of its pictures, as PNG."""
        return list(self._run.charts)

    @property
    def attempts(self) -> list[Attempt]:
        """This lists all that was tried, each with its `code`, `outcome` and `reason`."""
        return list(self._run.solution.attempts)

    @property
    def sandbox(self) -> str | None:
        """It is docker or local."""
        return self._run.sandbox

    @property
    def usage(self) -> Usage:
        """These are the model's `calls`, `input_tokens`, `output_tokens` and `cost_usd`."""
        return self._run.usage

    def to_json(self) -> dict[str, Any]:
        """Give the object that the command line prints as JSON."""
        return run_json(self._run)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> list[Path]:
        """Save the value as .csv, .xlsx or .parquet, or the charts as .png. Gives the paths."""
        return save_answer(self._run, Path(path), force=force)

    def approve(self, name: str = "", *, question: str = "", force: bool = False) -> Path:
        """Keep its code beside the data, so that the question is `verified` from now on.

        It is saved for `question`, if that is given. Its warnings are logged first. Gives the path.
        """
        path = import_module("tabwright.api.approved").approve(self, name, question, force)
        return Path(path)

    def _repr_html_(self) -> str:
        from tabwright.views.html import answer_html

        return answer_html(self._run)

    def __repr__(self) -> str:
        solution = self._run.solution
        shown = shorten(repr(solution.value.preview(3)) if solution.value else solution.reason, 200)
        warned = f", {len(solution.warnings)} warning(s)" if solution.warnings else ""
        return f"<Answer {self.id} {self.status}: {shown}{warned}>"


def record_of(answer: Answer) -> Run:
    """Give a front end the record to render. Its fields are no part of the public API."""
    return answer._run
