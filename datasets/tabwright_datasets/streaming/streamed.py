"""These records say what is to be streamed, and what came of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..options import ReadOptions
from ..reading.settings import FileSettings
from ..sheet_layout import Layout
from ..table import Note


@dataclass(frozen=True, slots=True)
class Work:
    """These files are to become one table."""

    paths: list[Path]
    labels: list[str]
    options: ReadOptions
    rules: list[dict[str, Any]]
    loaded_bytes: int
    room: int

    def settings(self, index: int) -> FileSettings:
        return FileSettings(self.options, self.rules[index])


@dataclass(slots=True)
class Streamed:
    """This is a table as Parquet, with code that gives the same table as a DuckDB relation."""

    path: Path
    lines: list[str]
    notes: list[Note] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    helpers: set[str] = field(default_factory=set)
    part: str | None = None
    layout: Layout = field(default_factory=Layout)
    conventions: dict[str, Any] = field(default_factory=dict)

    @property
    def template(self) -> str:
        imports = "".join(f"import {module}\n" for module in sorted(self.imports))
        head = f"{imports}\nimport duckdb".lstrip()
        gap = "\n\n\n" if self.helpers else "\n\n"
        return gap.join([head, *sorted(self.helpers), "\n".join(self.lines)]) + "\n"


class CannotStreamError(DataError):
    """The file would have to be loaded. The message completes "It cannot stay on disk, as"."""


class NoRowsError(CannotStreamError):
    """The file has only a header, which is no fault in one of many."""
