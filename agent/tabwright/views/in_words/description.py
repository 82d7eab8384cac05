"""A description says what code computed, whether it was pandas or SQL: terms over rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Kind = Literal["", "bool", "integer", "number", "text", "date", "duration"]
StepName = Literal[
    "filter", "sort", "first", "last", "nth", "first_each", "last_each", "group", "split"
]
NUMERIC = ("bool", "integer", "number")
LARGEST_TERM = 400


class UnsayableError(Exception):
    """The code does something that a description cannot hold faithfully."""


def require(condition: object) -> None:
    if not condition:
        raise UnsayableError


@dataclass(frozen=True, slots=True)
class Term:
    """A term is a column, a literal, or an operation that in_words.toml words under its `op`.

    Three operations have `rows` of their own: "pick" gives its terms in those rows, "total" gives
    one measure of them all, and "within" a measure of those that share a row's keys.
    """

    op: str
    args: tuple["Term", ...] = ()
    kind: Kind = ""
    value: Any = None
    table: str = ""
    rows: "Rows | None" = None
    size: int = field(default=1, compare=False)

    def __post_init__(self) -> None:
        # Variables are written out in full, so a few lines could describe an enormous term.
        size = 1 + sum(arg.size for arg in self.args) + (self.rows.size if self.rows else 0)
        require(size <= LARGEST_TERM)
        object.__setattr__(self, "size", size)

    def walk(self) -> Iterator["Term"]:
        yield self
        for term in (*self.args, *(self.rows.terms() if self.rows else ())):
            yield from term.walk()


@dataclass(frozen=True, slots=True)
class Step:
    op: StepName
    terms: tuple[Term, ...] = ()
    n: int = 1
    descending: tuple[bool, ...] = ()
    quiet: bool = False
    """Nobody asked for this sort, so it is said only if a limit depends on it."""
    keeps_missing: bool = False
    """A missing key makes a group too."""
    only_distinct: bool = False
    """These groups only drop repeats, and nothing is measured in them."""


@dataclass(frozen=True, slots=True)
class Join:
    left: "Rows"
    right: "Rows"
    how: str
    on: tuple[tuple[Term, Term], ...]


@dataclass(frozen=True, slots=True)
class Rows:
    """These are the rows of a table or a join, after some steps."""

    source: str | Join
    columns: tuple[Term, ...] = field(default=(), compare=False)
    """The source has these."""
    steps: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> "Rows":
        earlier = self.steps
        if any(step.op == "group" for step in steps):
            earlier = tuple(Step("first_each", s.terms) if s.only_distinct else s for s in earlier)
        rows = replace(self, steps=earlier + steps)
        require(sum(step.op == "group" for step in rows.steps) < 2 and rows.size < LARGEST_TERM)
        require(self.source or not steps)
        return rows

    def before(self, place: int) -> "Rows":
        return replace(self, steps=self.steps[:place])

    def unsorted(self) -> "Rows":
        """Give the same rows without the sorts at the end, which no measure of them minds."""
        return self.before(-1).unsorted() if self.steps and self.steps[-1].op == "sort" else self

    @property
    def grouped_at(self) -> int | None:
        return next((n for n, step in enumerate(self.steps) if step.op == "group"), None)

    @property
    def is_one(self) -> bool:
        """A label may name several rows, unless it is a group's."""
        last = self.steps[-1] if self.steps else None
        picked = last and (last.op == "nth" or (last.op in ("first", "last") and last.n == 1))
        return bool(picked) or not self.source or self.grouped_at is not None

    @property
    def sides(self) -> tuple["Rows", ...]:
        return (self.source.left, self.source.right) if isinstance(self.source, Join) else ()

    @property
    def size(self) -> int:
        return len(self.steps) + sum(term.size for term in self.terms())

    def terms(self) -> Iterator[Term]:
        for side in self.sides:
            yield Term("pick", rows=side)
        for pair in self.source.on if isinstance(self.source, Join) else ():
            yield from pair
        for step in self.steps:
            yield from step.terms


UNKNOWN = Term("unknown")
"""It has no wording, so it costs the sentence only if the answer depends on it."""
EVERY_COLUMN = Term("every_column")
ROW_COUNT = Term("row_count", kind="integer")
ONE_ROW = Rows("")
"""This is the row that holds totals, whose terms have rows of their own."""
