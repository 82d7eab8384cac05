"""An answer, as programs see it."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from tabwright.api.saving import save_answer
from tabwright.types.attempt import Attempt
from tabwright.types.model import Usage
from tabwright.types.run import Run
from tabwright.types.solution import Status
from tabwright_sandbox.execution import Concern


class Answer:
    """The value that the kernel computed, and all that it takes to defend it."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def value(self) -> Any:
        """A number, text, boolean, date, list, dict or DataFrame. None without an answer."""
        value = self._run.solution.value
        return value.to_python() if value else None

    @property
    def id(self) -> str:
        """What `tabwright log` and `tabwright replay` take."""
        return self._run.id

    @property
    def status(self) -> Status:
        """answered, failed, cannot_answer or needs_input."""
        return self._run.solution.status

    @property
    def reason(self) -> str:
        """Why there is no answer, or the model's question to you."""
        return self._run.solution.reason

    @property
    def type(self) -> str | None:
        """number, text, boolean, date, list, record, table or chart."""
        return self._run.solution.type

    @property
    def code(self) -> str:
        """The code that computed the value."""
        return self._run.solution.code

    @property
    def assumptions(self) -> str:
        """How the model read the question."""
        return self._run.solution.assumptions

    @property
    def explanation(self) -> str:
        """A few sentences about the answer, with `explain=True`."""
        return self._run.solution.explanation

    @property
    def warnings(self) -> list[Concern]:
        """Likely mistakes, each with a `kind` and a `message`."""
        return list(self._run.solution.warnings)

    @property
    def receipt(self) -> list[str]:
        """The rows in and out of each step, and the columns used."""
        return self._run.receipt_lines()

    @property
    def charts(self) -> list[str]:
        """The paths of its pictures, as PNG."""
        return list(self._run.charts)

    @property
    def attempts(self) -> list[Attempt]:
        """All that was tried, each with its `code`, `outcome` and `reason`."""
        return list(self._run.solution.attempts)

    @property
    def sandbox(self) -> str | None:
        """docker or local."""
        return self._run.sandbox

    @property
    def usage(self) -> Usage:
        """The model's `calls`, `input_tokens`, `output_tokens` and `cost_usd`."""
        return self._run.usage

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return self._run.to_json()

    def save(self, path: str | PathLike[str], *, force: bool = False) -> list[Path]:
        """Save the value as .csv, .xlsx or .parquet, or the charts as .png. Gives the paths."""
        return save_answer(self._run, Path(path), force=force)

    def _repr_html_(self) -> str:
        from tabwright.api.display import answer_html

        return answer_html(self._run)

    def __repr__(self) -> str:
        solution = self._run.solution
        shown = repr(solution.value.preview(3)) if solution.value else solution.reason
        shown = shown if len(shown) <= 200 else f"{shown[:200]}..."
        warned = f", {len(solution.warnings)} warning(s)" if solution.warnings else ""
        return f"<Answer {self.id} {self.status}: {shown}{warned}>"
