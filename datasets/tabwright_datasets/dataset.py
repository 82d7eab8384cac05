"""A dataset is all that the user gave: tables, documents, and what had to be left out."""

import re
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

from . import limits
from .cache import digest
from .table import Dictionary, Join, NoteWording, Table

# So many are listed for code that names no table.
MOST_SHEETS = 30


@dataclass(frozen=True, slots=True)
class Document:
    """This is a text about the data, such as a README or a manual."""

    name: str
    path: Path
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Skipped:
    file: str
    reason: str
    is_data: bool = False
    """It is of a format that we read, so an answer may lack its rows."""
    key: str = ""
    """It names the reason's wording in notes.toml. A reason that is an error has none."""

    @classmethod
    def of(cls, file: str, key: str) -> Self:
        return cls(file, NoteWording()(f"skipped.{key}"), key=key)

    def text(self, language: str) -> str:
        return NoteWording(language)(f"skipped.{self.key}") if self.key else self.reason


def fingerprint_of(tables: Iterable[Table]) -> str:
    return digest([(table.name, table.fingerprint) for table in tables if not table.members])


class TableSource(Protocol):
    def read(self, dataset: "Dataset", names: Collection[str]) -> "Dataset": ...

    def glance(
        self, dataset: "Dataset", name: str, rows: int, may_stop: bool
    ) -> tuple["Dataset", Table]: ...

    def mend(self, tables: Iterable[Table]) -> None: ...

    def stored_documents(self, documents: tuple[Document, ...]) -> Path: ...

    def cells_of(self, table: Table) -> Table: ...

    def joins_among(self, tables: list[Table]) -> tuple[Join, ...]: ...


@dataclass(frozen=True, slots=True)
class Dataset:
    """A dataset has `tables`, each with `name`, `rows`, `columns` and `notes`, and `documents`."""

    tables: tuple[Table, ...]
    fingerprint: str
    dictionary: Dictionary = field(default_factory=Dictionary)
    joins: tuple[Join, ...] = ()
    documents: tuple[Document, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    shelf: TableSource | None = field(default=None, repr=False, compare=False)
    notices: tuple[str, ...] = ()

    def read(self, names: Collection[str] | None = None) -> "Dataset":
        """Give it with these tables, or all, read in full. A large folder starts as a catalog."""
        if self.shelf is None or all(table.is_read for table in self.tables):
            return self
        return self.shelf.read(self, [t.name for t in self.tables] if names is None else names)

    def mend(self, tables: Iterable[Table] | None = None) -> None:
        """Read these tables, or all, again where the cache's copy was deleted or damaged."""
        if self.shelf:
            self.shelf.mend(self.tables if tables is None else tables)

    def glance(self, table: Table, rows: int, may_stop: bool = True) -> tuple["Dataset", Table]:
        """Read a database's table if it has so few rows. Of a larger one, if it `may_stop`, give
        the profile of the first rows, and leave it unread in the dataset."""
        if self.shelf is None or table.is_read or not table.origin:
            return self, table
        return self.shelf.glance(self, table.name, rows, may_stop)

    def documents_file(self) -> Path | None:
        """Give an Arrow file with the `name` and `text` of each document, for a kernel."""
        return self.shelf.stored_documents(self.documents) if self.shelf else None

    def cells_for(self, code: str) -> dict[str, Table]:
        """Give the cells that this code may ask `sheet_cells` for, by the name of their table."""
        if self.shelf is None or not re.search(r"\bsheet_cells\b", code):
            return {}
        words = set(re.findall(r"\w+", code))
        words |= {self.tables[0].name} if "df" in words else set()
        quoted = re.findall(r"""sheet_cells\(\s*(?:["'](\w+)["']\s*\))?""", code)
        if quoted and all(quoted) and "df" not in quoted:
            words = set(quoted)
        tables = [t for t in self.read(words).tables if t.layout.range and len(t.paths) == 1]
        return {
            table.name: self.shelf.cells_of(table)
            for table in [t for t in tables if t.name in words] or tables[:MOST_SHEETS]
            if table.rows * len(table.columns) <= limits.MAX_LISTED_CELLS
        }

    def without_members(self) -> list[Table]:
        """Give its tables, with each family in place of its members."""
        members = {name for table in self.tables for name in table.members}
        return [table for table in self.tables if table.name not in members]

    def to_json(self) -> dict[str, Any]:
        """Give the object that the command `describe` prints as JSON."""
        tables = [table.to_json() for table in self.tables]
        for table in tables:
            table["meaning"] = self.dictionary.meanings.get((table["name"], None))
            for column in table["columns"]:
                column["meaning"] = self.dictionary.meanings.get((table["name"], column["name"]))
        return {
            "tables": tables,
            "joins": [asdict(join) for join in self.joins],
            "terms": self.dictionary.terms,
            "remembered": list(self.dictionary.notes),
            "documents": [
                {"name": document.name, "path": str(document.path), "length": len(document.text)}
                for document in self.documents
            ],
            "skipped": [{"file": item.file, "reason": item.reason} for item in self.skipped],
        }
