"""This module decides whether files are loaded or stay on disk, before any memory is spent."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright_common.parquet import parquet_files

from .cache import Cache, digest, reader_version, signature
from .catalog.name_parts import Parts
from .errors import DataError
from .meter import Meter, Progress
from .options import ReadOptions
from .readers import TEXT, reader_of
from .worker.calling import Task, in_worker

# Of a family: the sheet to take of each file, and the parts of their names.
Shape = tuple[list[str | None], Parts]

STREAMED = ("delimited", "parquet", "arrow")
# An empty cell is one byte of text, and eight once loaded.
MOST_GROWTH = 9
END_BYTES = 4_096


@dataclass(frozen=True, slots=True)
class Room:
    """This is how large a table may be once loaded."""

    table_bytes: int
    advice: Callable[[int], str] = "{:,} bytes once loaded, which is too much.".format
    """It completes "The table takes" for a size that is too large, and gives the way out."""


@dataclass(frozen=True, slots=True)
class Files:
    """These files are to be one table, or the tables of one file."""

    paths: list[Path]
    labels: list[str]
    options: ReadOptions
    rules: list[dict[str, Any]]
    shape: Shape | None
    cache: Cache
    room: Room

    def loaded_size(self) -> int:
        """Give an estimate, or 0 for text that is sure to fit."""
        if all(map(_is_plain_text, self.paths)):
            size = sum(path.stat().st_size for path in self.paths)
            if size * MOST_GROWTH <= self.room.table_bytes:
                return 0
        return int(self._estimate()[0])

    def task(self, loaded: int = 0) -> Task:
        return task_for(self.paths, self.labels, self.room, loaded)

    def can_stream(self) -> bool:
        return self._estimate()[1] in STREAMED

    def fingerprint(self) -> str:
        """Hashing all of a large file would take longer than a query, so its time stands in."""
        marks = []
        for path in self.paths:
            written, _, size, *_ = signature(path)
            # A file in the cache is named for its content, and is touched when it is used.
            is_cached = path.parent == self.cache.folder
            marks.append((path.name if is_cached else written, size, _ends(path, size)))
        return digest(marks, self.options, self.rules, self.shape)

    def on_disk(self, size: int, progress: Progress | None) -> dict[str, Any]:
        """Give the cache's entry for the table on disk. `size` is what it would take if loaded."""
        cache, before = self.cache, self._signatures()
        key = digest(reader_version(), before, self.fingerprint(), self.labels)
        stored: dict[str, Any] | None = cache.get(key)
        if stored and all(map(cache.holds, _files_of(stored))):
            return stored

        task = self.task(size)
        refusal = f"{task.label} would take about {self.room.advice(size)}"
        if not self.can_stream():
            choice = "choose a table with `sheet=`, or " * (self._estimate()[1] == "several tables")
            raise DataError(f"{refusal} Or {choice}save it as CSV or Parquet, which stay on disk.")
        work = self.paths, self.labels, self.options, self.rules, size, self.room.table_bytes
        parts = self.shape[1] if self.shape else None
        with (
            Meter(progress, f"Reading {task.label}", task.file_bytes) as meter,
            cache.for_worker() as lent,
        ):
            arguments = *work, parts, lent, key, refusal
            target = "streaming.storing:store_on_disk"
            stored = in_worker(task, target, *arguments, report=meter.profiled)
        if self._signatures() != before:
            raise DataError(f"{self.labels[0]} changed while it was read. Wait, and try again.")
        cache.put(key, stored := {**stored, "fingerprint": self.fingerprint()})
        cache.evict_now_and_then()
        return stored

    def _signatures(self) -> list[tuple[int, ...]]:
        return [
            (0, 0, path.stat().st_size) if path.parent == self.cache.folder else signature(path)
            for path in self.paths
        ]

    def _estimate(self) -> tuple[int, str]:
        key = digest(reader_version(), "size", self.paths, self._signatures(), self.options)
        if (known := self.cache.get(key)) is None:
            known = in_worker(self.task(), "streaming.sizes:estimated", self.paths, self.options)
            self.cache.put(key, known)
        return known[0], known[1]


def task_for(paths: list[Path], labels: list[str], room: Room | None, loaded: int = 0) -> Task:
    label = labels[0] if len(labels) == 1 else f"{len(labels)} files"
    size = sum(signature(path)[2] for path in paths)
    return Task(label, size, loaded, room.table_bytes if room else 0, more_seconds=len(paths) - 1)


def _files_of(stored: dict[str, Any]) -> list[str]:
    return [name for name in (stored["arrow"], stored["parquet"]) if name]


def _is_plain_text(path: Path) -> bool:
    if path.suffix.lower() not in TEXT.suffixes or path.is_dir():
        return False
    with path.open("rb") as file:
        return reader_of(path.suffix, file.read(16)) is TEXT


def _ends(path: Path, size: int) -> str:
    if path.is_dir():
        return digest([file.relative_to(path).parts for file in parquet_files(path)])
    with path.open("rb") as file:
        start = file.read(END_BYTES)
        file.seek(max(0, size - END_BYTES))
        return hashlib.sha256(start + file.read()).hexdigest()
