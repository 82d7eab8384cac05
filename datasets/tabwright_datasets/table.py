"""These records say what is known of a table. They are plain data, and need no pandas."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from tabwright_common.wording import Wording

from .origins import Key, Origin
from .sheet_layout import Layout

CellValue = str | int | float | bool | None
ColumnType = Literal["number", "text", "date", "boolean", "other"]

# Slots in a recipe's template. A literal never holds a raw NUL, so no file can forge one.
TABLE_SLOT = "\0table\0"


def path_slot(index: int) -> str:
    return f"\0path{index}\0"


def fill_slots(template: str, name: str, path_expressions: Sequence[str]) -> str:
    slots = {path_slot(i): expression for i, expression in enumerate(path_expressions)}
    slots[TABLE_SLOT] = name
    parts = template.split("\0")
    parts[1::2] = [slots[f"\0{part}\0"] for part in parts[1::2]]
    return "".join(parts)


class NoteWording(Wording):
    folder = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class Note:
    """This is something to know about a column, or about the whole table if `column` is None.

    `message` may quote cells. `summary` says the same without any, or is empty if a model
    has no use for the note. Both are English, and `text` gives the note in any language.
    """

    column: str | None
    kind: str
    message: str
    summary: str = ""
    key: str = ""
    """It names the wording in notes.toml. A note that only passes on the file's words has none."""
    values: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """They fill in the wording. All that came from cells is under "cells"."""

    @classmethod
    def of(cls, column: str | None, kind: str, key: str, /, **values: Any) -> Self:
        values = json.loads(json.dumps(values, default=lambda number: number.item()))
        words = NoteWording()
        own = f"summary.{key}"
        summary = words(own if words.has(own) else f"note.{key}", hint=True, **values)
        if summary and values.get("sampled"):
            summary = f"{summary.rstrip('.')} (counted in a sample)."
        return cls(
            column, kind, cls(column, kind, "", "", key, values).text(), summary, key, values
        )

    def with_values(self, **changes: Any) -> Self:
        """Word it again. Any note can name the `files` that it holds for, or be `sampled`."""
        return (
            self.of(self.column, self.kind, self.key, **self.values | changes) if self.key else self
        )

    def text(self, language: str = "en", *, advice: bool = True) -> str:
        """Without `advice` it only states the fact, for a reader who cannot act on the file."""
        if not self.key:
            return self.message
        words, values = NoteWording(language), self.values | self.values.get("cells", {})
        text = words(f"note.{self.key}", advice=advice, hint=advice, **values)
        return words("whole", text=text, files=values.get("files"), sampled=values.get("sampled"))


@dataclass(frozen=True, slots=True)
class Column:
    """This is the profile of one column. Dates are ISO strings."""

    name: str
    type: ColumnType
    dtype: str
    missing: int = 0
    # None where a large column has too many values to count cheaply.
    distinct: int | None = None
    unique: bool = False
    minimum: CellValue = None
    maximum: CellValue = None
    median: float | None = None
    mean: float | None = None
    std: float | None = None
    frequent: tuple[tuple[CellValue, int], ...] = ()
    # Counts in equal bins from minimum to maximum.
    histogram: tuple[int, ...] = ()
    sentinels: tuple[tuple[CellValue, int], ...] = ()
    longest: int | None = None
    # These fields were estimated from a sample, as the table stays on disk.
    estimated: tuple[str, ...] = ()

    def about(self, name: str) -> str:
        """Give the mark that goes before the figure in this field, if it is an estimate."""
        return "~" if name in self.estimated else ""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Column":
        pairs: dict[str, Any] = {
            key: tuple(map(tuple, data[key])) for key in ("frequent", "sentinels")
        }
        lists: dict[str, Any] = {key: tuple(data[key]) for key in ("histogram", "estimated")}
        return cls(**{**data, **pairs, **lists})


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    # This is what a kernel is given: an Arrow file, or with `on_disk` a Parquet file or folder.
    arrow_path: Path
    fingerprint: str
    paths: tuple[Path, ...]
    rows: int
    memory_bytes: int
    columns: tuple[Column, ...] = field(repr=False)
    notes: tuple[Note, ...]
    # The sheet, SQLite table, JSON key or archive member, where the file has such parts.
    part: str | None
    duplicate_rows: int
    sample: tuple[tuple[CellValue, ...], ...] = field(repr=False)
    template: str = field(repr=False)
    # What the code reads when there are no `paths`: a copy in the cache.
    copy_path: Path | None = None
    # These are the fingerprints of other recipes that give the same table.
    aliases: tuple[str, ...] = field(default=(), repr=False)
    # These are all the rows of a small table, or the last row of another.
    last_rows: tuple[tuple[CellValue, ...], ...] = field(default=(), repr=False)
    # A table that is only catalogued has no profile yet, and its columns are a quick guess.
    is_read: bool = True
    # A table of a database or from the web has no `paths`, and says here where it came from.
    origin: Origin | None = None
    keys: tuple[Key, ...] = field(default=(), repr=False)
    # This is its file's path within the folder that was given.
    label: str = ""
    # A family lists the tables that it stacks.
    members: tuple[str, ...] = field(default=(), repr=False)
    # It was not among the tables that the code being rerun was written for.
    is_new: bool = False
    layout: Layout = field(default_factory=Layout, repr=False, compare=False)
    # Only a table on disk has one. It is an Arrow file in the cache.
    sample_path: Path | None = field(default=None, repr=False)
    # It is too large to load, so code reads it with SQL. `memory_bytes` is then an estimate.
    on_disk: bool = False

    @property
    def profiled_path(self) -> Path:
        """This is the Arrow file of the rows that were profiled: all of them, or a sample."""
        return self.sample_path or self.arrow_path

    @property
    def caption(self) -> str | None:
        """This tells it from the other tables of its sheet, or else of its file."""
        return str(self.part).rpartition("/")[2] if self.layout.is_further else self.part

    def has_note(self, kind: str) -> bool:
        return any(note.kind == kind for note in self.notes)

    @property
    def paths_to_reread(self) -> tuple[Path, ...]:
        """These are its `paths`, unless its code needs a library that a notebook may not have."""
        return () if "import pyreadstat\n" in self.template else self.paths

    @property
    def files(self) -> tuple[Path, ...]:
        """These are its `paths`, or else the DuckDB file that it is copied from."""
        is_file = self.origin and "://" not in self.origin.address
        return (Path(self.origin.address),) if self.origin and is_file else self.paths

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def code(self) -> str:
        """This is stand-alone code that gives its variable a DataFrame, or a DuckDB relation."""
        return self.code_from([repr(str(path)) for path in self.paths])

    def code_from(self, path_expressions: Sequence[str]) -> str:
        """Give `code` with an expression for each of `paths`, or else one for `copy_path`."""
        if not self.paths and not path_expressions:
            path_expressions = [repr(str(self.copy_path))]
        if len(path_expressions) != max(1, len(self.paths)):
            raise ValueError(f"{self.name} is read from {len(self.paths)} paths")
        return fill_slots(self.template, self.name, path_expressions)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "rows": self.rows if self.is_read else None,
            "columns": [
                {
                    **asdict(column),
                    "frequent": [{"value": v, "count": n} for v, n in column.frequent],
                    "sentinels": [{"value": v, "count": n} for v, n in column.sentinels],
                    "histogram": list(column.histogram),
                    "estimated": list(column.estimated),
                    "unit": self.layout.units.get(column.name),
                }
                for column in self.columns
            ],
            "code": self.code,
            "notes": [
                {"column": note.column, "kind": note.kind, "message": note.message}
                for note in self.notes
            ],
            "paths": [str(path) for path in self.paths],
            "part": self.part,
            "origin": asdict(self.origin) if self.origin else None,
            "range": self.layout.range,
            "title": self.layout.title,
            "unit": self.layout.unit,
            "footnotes": list(self.layout.footnotes),
            "members": list(self.members),
            "fingerprint": self.fingerprint,
            "memory_bytes": self.memory_bytes,
            "on_disk": self.on_disk,
            "duplicate_rows": None if self.on_disk else self.duplicate_rows,
            "sample": [list(row) for row in self.sample],
        }


@dataclass(frozen=True, slots=True)
class Join:
    """These are two columns that likely link their tables."""

    left: str
    left_column: str
    right: str
    right_column: str
    cardinality: Literal["one-to-one", "many-to-one", "many-to-many"]
    # Rows on the left that find no partner, those with a missing key included.
    unmatched_rows: int
    same_type: bool = True
    # It was judged from a sample, as one of the tables stays on disk.
    estimated: bool = False


@dataclass(frozen=True, slots=True)
class Dictionary:
    """This says what users wrote down about the data."""

    # By table name and column; the column is None for the table itself.
    meanings: dict[tuple[str, str | None], str] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()
    # These meanings are cells of another table, which is named here. They are as private as it is.
    borrowed: dict[tuple[str, str | None], str] = field(default_factory=dict)
    # These meanings are a database's comments or a file's labels, and not the user's words.
    declared: frozenset[tuple[str, str | None]] = frozenset()
