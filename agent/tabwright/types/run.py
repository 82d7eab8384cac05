"""One logged question. The log stores these, so field names are a stored format."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from tabwright.types.model import Usage
from tabwright.types.receipt import receipt_lines
from tabwright.types.solution import Solution
from tabwright_datasets import Place
from tabwright_sandbox.value import Value

RunState = Literal["running", "finished", "interrupted", "unavailable", "killed"]


@dataclass(frozen=True, slots=True)
class TableRecord:
    """A table as it was when the question was asked."""

    name: str
    fingerprint: str
    rows: int
    columns: dict[str, str]
    paths: tuple[str, ...]
    arrow_path: str
    part: str | None = None
    """Its sheet, or its table within a database or an archive."""


@dataclass(frozen=True, slots=True)
class Inputs:
    """Enough to read the same data in the same way again."""

    fingerprint: str
    tables: tuple[TableRecord, ...]
    sources: tuple[str, ...] = ()
    """The files and folders as given. Empty when any data came as a DataFrame or a stream."""
    options: dict[str, Any] = field(default_factory=dict)
    """The options that were set and that shape the tables or what code may import."""

    @property
    def places(self) -> tuple[Place, ...]:
        """For other files to take."""
        return tuple(
            Place(table.name, Path(table.paths[0]).name if table.paths else None, table.part)
            for table in self.tables
        )


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    kind: str
    """ask, run, plan, notebook, explore, export, replay or rows."""
    question: str
    started: str
    inputs: Inputs
    solution: Solution
    state: RunState = "running"
    seconds: float = 0.0
    model: str | None = None
    sandbox: str | None = None
    usage: Usage = field(default_factory=Usage)
    charts: tuple[str, ...] = ()
    conversation: str | None = None
    follows: str | None = None
    """The turn before this one in its conversation."""
    privacy: dict[str, Any] = field(default_factory=dict)
    """`share` and `hide`, where they were set: they still hold when a conversation is resumed."""

    @property
    def options(self) -> dict[str, Any]:
        """Those that hold for any later work on this run."""
        return self.inputs.options | self.privacy

    def receipt_lines(self, solution: Solution | None = None) -> list[str]:
        """The receipt in words, of the whole answer or of one step's solution."""
        solution = solution or self.solution
        rows = {table.name: table.rows for table in self.inputs.tables}
        if not solution.steps:
            return receipt_lines(solution.receipt, rows)
        return [
            f"step {done.step.step}: {line}"
            for done in solution.steps
            for line in receipt_lines(done.solution.receipt, rows, prefix=f"{done.step.step}.")
        ]

    def to_json(self, max_rows: int | None = None) -> dict[str, Any]:
        """The form that `--json` prints. With `max_rows`, long values are cut for display."""
        return {
            "id": self.id,
            "question": self.question,
            **self._solution_json(self.solution, max_rows),
            "charts": list(self.charts),
            "sandbox": self.sandbox,
            "attempts": [asdict(attempt) for attempt in self.solution.attempts],
            "usage": asdict(self.usage),
            "model": self.model,
            "kind": self.kind,
            "state": self.state,
            "started": self.started,
            "seconds": self.seconds,
            "conversation": self.conversation,
            "fingerprint": self.inputs.fingerprint,
            "tables": [
                {"name": t.name, "rows": t.rows, "files": t.paths, "fingerprint": t.fingerprint}
                for t in self.inputs.tables
            ],
        }

    def _solution_json(self, solution: Solution, max_rows: int | None) -> dict[str, Any]:
        form: dict[str, Any] = {
            "status": solution.status,
            "type": solution.type,
            "value": value_json(solution.value, max_rows),
            "reason": solution.reason,
            "code": solution.code,
            "assumptions": solution.assumptions,
            "warnings": [
                {"kind": w.kind, "message": w.message, "line": w.line} for w in solution.warnings
            ],
            "receipt": {"lines": self.receipt_lines(solution), **asdict(solution.receipt)},
        }
        if solution.steps:
            form["steps"] = [
                {**asdict(done.step), **self._solution_json(done.solution, max_rows)}
                for done in solution.steps
            ]
        if ballot := solution.ballot:
            rivals = [
                {
                    "votes": rival.votes,
                    "value": value_json(rival.value, max_rows),
                    "code": rival.code,
                    "reason": rival.reason,
                }
                for rival in ballot.rivals
            ]
            form["votes"] = {"agreed": ballot.agreed, "total": ballot.total, "rivals": rivals}
        if solution.verdict:
            form["verdict"] = asdict(solution.verdict)
        if solution.explanation:
            form["explanation"] = solution.explanation
        return form


def value_json(value: Value | None, max_rows: int | None = None) -> Any:
    if value is None:
        return None
    return value.to_json() if max_rows is None else value.preview(max_rows)
