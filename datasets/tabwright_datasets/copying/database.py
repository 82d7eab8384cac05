"""This module says what a database has to offer: a list of its tables, and copies of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

from ..origins import Key
from ..table import Note

# A glance is for a description, which no one should have to wait long for.
GLANCE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Relation:
    """This is a table or a view, or a query of the user's own."""

    name: str
    schema: str | None = None
    """It is None for the default schema."""
    columns: dict[str, str] = field(default_factory=dict)
    """Each name has its declared type."""
    comments: dict[str, str] = field(default_factory=dict)
    """They go by column. The table's own is under the empty name."""
    keys: tuple[Key, ...] = ()
    is_view: bool = False
    query: str = ""

    @property
    def part(self) -> str:
        return part_name(self.schema, self.name)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Relation":
        keys = tuple(
            Key(tuple(key["columns"]), key["target"], tuple(key["target_columns"]))
            for key in data["keys"]
        )
        return cls(**{**data, "keys": keys})


@dataclass(frozen=True, slots=True)
class Wanted:
    relation: Relation
    most_rows: int
    is_glance: bool = False
    """A glance has little time and room."""
    may_stop: bool = False
    """The first `most_rows` will do. Otherwise it is an error that there are more."""


@dataclass(slots=True)
class Copied:
    rows: int = 0
    notes: list[Note] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    """The database declares these columns as text, so they stay text whatever they look like."""


Rows = Iterable[Sequence[Any]]
# It is told the rows so far, and their total if that is known.
Counter = Callable[[int, int | None], None]
# It writes a Parquet file.
Copier = Callable[[Wanted, Path, Counter], Copied]


class Database(Protocol):
    @property
    def address(self) -> str:
        """It holds no secret."""

    @property
    def version(self) -> object:
        """It changes when a file does. It is None for a server, whose changes cannot be seen."""

    def relations(self) -> list[Relation]: ...

    def snapshot(self) -> AbstractContextManager[Copier]:
        """Open a read-only transaction. All its copies are of the same moment."""


def assembled(tables: Rows, columns: Rows, keys: Rows) -> list[Relation]:
    """Make relations of three listings, whose rows all start with a schema and a table.

    `tables` goes on with a comment and whether it is a view; `columns` with a name, a type and a
    comment; and `keys` with an id, a column, and the schema, table and column that it refers to.
    """
    types: dict[Any, dict[str, str]] = defaultdict(dict)
    comments: dict[Any, dict[str, str]] = defaultdict(dict)
    for schema, table, name, declared, comment in columns:
        types[schema, table][name], comments[schema, table][name] = declared, comment
    found: dict[Any, list[Key]] = defaultdict(list)
    for (schema, table, _), rows in groupby(keys, lambda row: tuple(row[:3])):
        own, (where, *_), (target, *_), theirs = list(zip(*rows, strict=True))[3:]
        key = Key(own, part_name(where, target), theirs) if target else Key(own)
        found[schema, table].append(key)
    relations = [
        Relation(
            table,
            schema,
            types[schema, table],
            {name: text for name, text in {**comments[schema, table], "": about}.items() if text},
            tuple(found[schema, table]),
            bool(is_view),
        )
        for schema, table, about, is_view in tables
        if types[schema, table]
    ]
    return sorted(relations, key=lambda each: (each.is_view, each.schema or "", each.name))


def part_name(schema: str | None, name: str) -> str:
    return f"{schema}.{name}" if schema else name


def select(relation: Relation, values: str = "", mark: str = '"') -> str:
    """The columns are named, since a user may have the right to only some of them."""
    values = values or ", ".join(quoted(name, mark) for name in relation.columns)
    table = ".".join(quoted(name, mark) for name in (relation.schema, relation.name) if name)
    return relation.query or f"SELECT {values} FROM {table}"


def quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, 2 * mark) + mark
