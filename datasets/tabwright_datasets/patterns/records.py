"""These records say what a pattern is about. They are plain data."""

from dataclasses import dataclass, field
from typing import Literal

from tabwright_common.roles import name_suggests

from ..table import CellValue, Column, Join, Table

Statistic = Literal["mean", "median", "rate", "sum", "count", "max"]
Kind = Literal["groups", "trend", "cycle", "mover", "across", "largest", "outliers", "skew"]

BANDS = 5
# Each cycle has the period that it is made of, and its length in those.
CYCLES = {"month": ("M", 12), "day_of_week": ("D", 7), "hour": ("h", 24)}


@dataclass(frozen=True, slots=True)
class Figure:
    """This is how some rows are summed up in one number. A count needs no column."""

    statistic: Statistic
    column: Column | None = None
    event: CellValue = None
    """A rate is the percentage of rows that hold this value."""

    @property
    def adds_up(self) -> bool:
        return self.statistic in ("sum", "count")

    @property
    def ranks(self) -> bool:
        """It is true if only the highest groups are of interest, and not the lowest too."""
        return self.adds_up or self.statistic == "max"


@dataclass(frozen=True, slots=True)
class Lookup:
    """This table has one row for each key that the searched table holds."""

    join: Join
    table: Table = field(compare=False)


@dataclass(frozen=True, slots=True)
class Split:
    """This is how a column divides rows into groups."""

    column: Column
    by: Literal["name", "level", "band", "hour", "item"]
    """A level is a number whose order means something, and a band holds a fifth of the rows."""
    separator: str = ""
    """It stands between the items, where each cell is a list."""
    lookup: Lookup | None = None
    """The column is one of this table, and reaches the rows through their key."""

    @property
    def is_ordered(self) -> bool:
        return self.by in ("level", "band", "hour")

    @property
    def is_calendar(self) -> bool:
        return self.by == "hour" or name_suggests("calendar", self.column.name)


@dataclass(frozen=True, slots=True)
class Timeline:
    column: Column
    period: str
    format: str = ""
    """Dates that are held as numbers have a format, or a unit such as "s"."""
    month: Column | None = None
    """This holds the month, where `column` holds the year."""


@dataclass(frozen=True, slots=True)
class Pattern:
    kind: Kind
    strength: float
    """It runs from 0, for what is only background, to 1."""
    figure: Figure
    split: Split | None = None
    timeline: Timeline | None = None
    least_rows: int = 1
    """Smaller groups are left out."""
    is_plain: bool = False
    """Each period has one row, so its figure is just that row's value."""
    cycle: str = ""
    window: int = 0
    """So many of the last periods are compared with as many before them."""
    columns: tuple[Column, ...] = ()
    """These hold the figure, one for each period."""
