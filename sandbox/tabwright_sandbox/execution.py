"""What one execution gave, after the host has checked it."""

from dataclasses import dataclass, field
from typing import Literal

from tabwright_sandbox.value import Value

Outcome = Literal["ok", "looked", "error", "timeout", "memory", "crashed"]


@dataclass(frozen=True, slots=True)
class CodeError:
    """An exception that the code raised."""

    type: str
    message: str
    line: int | None
    columns: tuple[str, ...] = ()
    """Column names of the frames that the code had in hand, for suggesting near ones."""


@dataclass(frozen=True, slots=True)
class Step:
    """Rows entering and leaving one filter, join, drop or grouping."""

    number: int
    line: int
    kind: str
    label: str
    """Made of code and names only, never of cell values: "status == 'paid'", "merge customers"."""
    table: str
    """The loaded table that the rows descend from."""
    rows_in: int
    rows_out: int
    after: int | None = None
    """The step whose output this one took, or None when it took the table itself."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """What happened to the data, as observed in the kernel."""

    columns: dict[str, list[str]] = field(default_factory=dict)
    """The loaded tables that were used, each with its columns that were used."""
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, slots=True)
class Concern:
    """A likely mistake that raised no error."""

    kind: str
    message: str
    masked: str
    """The same sentence without any cell value: only code, loaded column names and row counts."""
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Figure:
    png: bytes
    svg: bytes | None = None
    title: str = ""


@dataclass(frozen=True, slots=True)
class Stop:
    """The code called `cannot_answer(text)` or `ask_user(text)`. Its outcome is `ok`."""

    status: Literal["cannot_answer", "needs_input"]
    text: str


@dataclass(frozen=True, slots=True)
class Execution:
    """`ok` has a value, figures or a stop; `looked` ran well and has none of them."""

    outcome: Outcome
    reason: str = ""
    stdout: str = ""
    stderr: str = ""
    seconds: float = 0.0
    value: Value | None = None
    figures: tuple[Figure, ...] = ()
    chart_data: Value | None = None
    """The numbers drawn in the figures, as a table (a list of tables for several)."""
    stop: Stop | None = None
    error: CodeError | None = None
    receipt: Receipt = field(default_factory=Receipt)
    concerns: tuple[Concern, ...] = ()
