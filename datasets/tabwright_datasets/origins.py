"""These records say where a copied table came from, and what its database declares about it."""

from dataclasses import dataclass

# A reader hands on a comment or a label as a note of this kind.
MEANING = "meaning"


@dataclass(frozen=True, slots=True)
class Origin:
    """A table of a database or from the web is read from a copy in the cache."""

    address: str
    """It is the address without its secrets, or the path of a DuckDB file."""
    as_of: str = ""
    """The copy was begun at this time, in ISO form. A copy of a file follows it, and has none."""


@dataclass(frozen=True, slots=True)
class Key:
    """This is a table's primary key or, with a `target`, a reference to the table of that name."""

    columns: tuple[str, ...]
    target: str | None = None
    target_columns: tuple[str, ...] = ()
