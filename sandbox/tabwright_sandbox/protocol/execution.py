"""This module holds what one execution gave, after the host has checked it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tabwright_sandbox.protocol.warning import AnswerWarning
from tabwright_sandbox.values.value import Value

Outcome = Literal["ok", "looked", "error", "timeout", "memory", "crashed"]
Mishap = Literal["", "lost", "crowded"]
"""A kernel was `lost` through no fault of the code, or `crowded` out by the memory of others."""

DOCUMENTS = "<documents>"
"""The documents reach a kernel as a table of this name, which no variable can have."""


def stays_on_disk(table: Path) -> bool:
    """A table that is to be a DataFrame comes as an Arrow file, and any other as Parquet."""
    return table.suffix != ".arrow" or table.is_dir()


def cells_name(table: str) -> str:
    """The cells of a table's sheet reach a kernel, and stand in a receipt, under this name."""
    return f"sheet_cells({table!r})"


@dataclass(frozen=True, slots=True)
class CodeError:
    """This is an exception that the code raised."""

    type: str
    message: str
    line: int | None
    columns: tuple[str, ...] = ()
    """These are column names of the frames that the code had in hand, for suggesting near ones."""


@dataclass(frozen=True, slots=True)
class RowCount:
    """These are rows entering and leaving one filter, join, drop or grouping."""

    number: int
    line: int
    kind: str
    label: str
    """It holds code and names only, never cell values: "status == 'paid'", "merge customers"."""
    table: str
    rows_in: int
    rows_out: int
    after: int | None = None
    """This is the step whose output this one took, or None when it took the table itself."""
    estimated: bool = False
    """`rows_out` was scaled up from a sample, since counting would repeat a slow query."""


@dataclass(frozen=True, slots=True)
class Leader:
    """This is the winner of a ranking, or its runner-up."""

    label: str
    score: float
    measure: str = ""


@dataclass(frozen=True, slots=True)
class Receipt:
    """This is what happened to the data, as observed in the kernel."""

    columns: dict[str, list[str]] = field(default_factory=dict)
    steps: tuple[RowCount, ...] = ()
    sampled: tuple[str, ...] = ()
    """Of these large tables, the checks of a query saw only a sample."""
    leaders: tuple[Leader, ...] = ()
    """The value is the first of these, which won a ranking."""


@dataclass(frozen=True, slots=True)
class PlainChart:
    """These are a chart's bars or lines, where it has nothing that a spreadsheet could not draw."""

    kind: Literal["columns", "bars", "lines"]
    categories: tuple[str, ...]
    names: tuple[str, ...]
    series: tuple[tuple[float | None, ...], ...]
    value_title: str = ""
    unit: str = ""
    """The host knows this, from the table behind the chart."""


@dataclass(frozen=True, slots=True)
class Figure:
    png: bytes
    svg: bytes | None = None
    title: str = ""
    plain: PlainChart | None = None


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
    """These are the numbers drawn in the figures, as a table (a list of tables for several)."""
    stop: Stop | None = None
    error: CodeError | None = None
    receipt: Receipt = field(default_factory=Receipt)
    warnings: tuple[AnswerWarning, ...] = ()
    mishap: Mishap = ""
    """With one, the failure says nothing about the code, which deserves another try."""
