"""A run is one logged question. The log stores it, so its field names are a stored format."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from tabwright.records.calls import Usage
from tabwright.records.plan import Plan
from tabwright.records.solution import Solution
from tabwright_datasets import Place
from tabwright_sandbox.values.value import Value

# Runs of these kinds serve another run, and answer no question of their own.
BY_PRODUCTS = ("rows", "export", "confirm")
RunState = Literal["running", "finished", "interrupted", "unavailable", "killed"]


@dataclass(frozen=True, slots=True)
class TableRecord:
    """This is a table as it was when the question was asked."""

    name: str
    fingerprint: str
    rows: int
    columns: dict[str, str]
    paths: tuple[str, ...]
    arrow_path: str
    """It is empty for a table that was catalogued, and never read."""
    part: str | None = None
    """This is its sheet, or its table within a database or an archive."""
    members: tuple[str, ...] = ()
    """A family lists the tables that it stacks."""
    origin: str = ""
    """It was copied from this address, which holds no secret, or from this DuckDB file."""
    as_of: str = ""
    """Its copy is of this time."""


@dataclass(frozen=True, slots=True)
class Inputs:
    """These inputs are enough to read the same data in the same way again."""

    fingerprint: str
    tables: tuple[TableRecord, ...]
    sources: tuple[str, ...] = ()
    """These files, folders and addresses were given; none if any data was a DataFrame or stream."""
    options: dict[str, Any] = field(default_factory=dict)
    """These are the options that were set and that shape the tables or what code may import."""

    @property
    def places(self) -> tuple[Place, ...]:
        """Other files can take these places, and with them the names of the variables."""
        return tuple(
            Place(
                table.name,
                Path(table.paths[0]).name if table.paths and not table.members else None,
                table.part,
                tuple(table.columns) or None,
                bool(table.members) or None,
            )
            for table in self.tables
        )


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    kind: str
    """This is the job, such as ask, run, batch, why, notebook, explore, replay or approve."""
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
    """This is the turn before this one in its conversation."""
    privacy: dict[str, Any] = field(default_factory=dict)
    """It holds `share` and `hide` where they were set, so they outlast a resume."""
    documents: tuple[str, ...] = ()
    """The model was shown some text of each of these."""
    earlier_cells: tuple[str, ...] | None = None
    """The turns that it follows ran these, and may have changed the tables. Old logs have None."""

    @property
    def options(self) -> dict[str, Any]:
        """These are those that hold for any later work on this run."""
        return self.inputs.options | self.privacy


def cells_of(turns: Sequence[Run]) -> tuple[str, ...]:
    """Give the code that these turns ran. A value that a plan handed on is written as `...`."""
    state = (item for turn in turns for item in turn.solution.state_left())
    return tuple(item if isinstance(item, str) else f"{item.name} = ..." for item in state)


def plan_of(run: Run) -> Plan | None:
    """Give the plan that a run followed, with the code that worked, so that it needs no model."""
    steps = tuple(
        replace(done.step, code=done.solution.code) if done.solution.answered else done.step
        for done in run.solution.steps
    )
    return Plan(run.question, steps, run.inputs.places) if steps else None


def value_json(value: Value | None, max_rows: int | None = None) -> Any:
    if value is None:
        return None
    return value.to_json() if max_rows is None else value.preview(max_rows)
