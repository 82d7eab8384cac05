"""The shelf reads files into tables through the cache, at once or when they are first needed."""

import os
import re
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from . import limits
from .cache import KEY_LENGTH, Cache, digest, reader_version, signature
from .catalog.families import Family
from .catalog.names import identifier
from .catalog.sources import Source
from .dataset import Dataset, Document
from .dictionary.borrowing import with_borrowed
from .dictionary.reading import Dictionaries
from .errors import DataError, as_data_error
from .meter import Meter, Progress
from .options import ReadOptions
from .placing import Files, Room, Shape, task_for
from .readers import plugin_versions
from .seals import is_sound
from .sheet_layout import Layout
from .table import Column, Join, Note, Table
from .worker.calling import Task, in_worker, warm_up


class Shelf:
    def __init__(
        self,
        cache: Cache,
        options: ReadOptions,
        progress: Progress | None,
        room: Room | None = None,
    ) -> None:
        """A table that needs more than `room` stays on disk."""
        self._room = room
        self.cache, self.options, self.dictionaries = cache, options, Dictionaries()
        self.families: dict[str, Family] = {}
        self._progress = progress
        self._read: dict[str, list[Table]] = {}
        # This says how to make each file of the cache again.
        self._makers: dict[Path, Callable[[], object]] = {}
        self._lock = threading.Lock()

    def read(self, dataset: Dataset, names: Collection[str]) -> Dataset:
        # A file may turn out to hold more tables, whose names start with its own.
        known = {table.name for table in dataset.tables}
        wanted = {*names, *(n[:i] for n in set(names) - known for i, c in enumerate(n) if c == "_")}
        tables: list[Table] = []
        for table in dataset.tables:
            if table.is_read or table.name not in wanted:
                tables.append(table)
                continue
            with self._lock, as_data_error(self.cache.folder):
                if table.name not in self._read:
                    self._read[table.name] = self._in_full(table)
            first, *further = self._read[table.name]
            tables += [first, *(other for other in further if other.name not in known)]
        return with_borrowed(replace(dataset, tables=tuple(tables)), self.cache)

    def tables_of(self, group: Sequence[Source], family: Family | None = None) -> list[Table]:
        """Read one source, or stack several. The tables have no names yet."""
        first, paths = group[0], [source.path for source in group if source.path]
        if paths:
            stored = self._stored_files(paths, first.is_stdin, family)
        else:
            from .storing import store_frame

            stored = [store_frame(first.frame, self.cache)]
        tables = self._tables(stored, first, () if first.is_stdin else tuple(paths))
        for table in tables:
            self._makers[table.profiled_path] = partial(self.tables_of, group, family)
        return tables

    def mend(self, tables: Iterable[Table]) -> None:
        with self._lock, as_data_error(self.cache.folder):
            for table in tables:
                if (make := self._makers.get(table.profiled_path)) and self._is_damaged(table):
                    with suppress(FileNotFoundError):
                        make()
                    # Other content gets another name, so a session never mixes old and new rows.
                    if self._is_damaged(table):
                        raise DataError(
                            f"The cached copy of {table.name} was deleted or damaged, and the "
                            "same rows cannot be had from its source now. Open the data again."
                        )

    def _is_damaged(self, table: Table) -> bool:
        files = {table.arrow_path, table.profiled_path}
        return any(not is_sound(file) for file in files if file.parent == self.cache.folder)

    def cells_of(self, table: Table) -> Table:
        """Give a table of the cells of the sheet or text file that `table` came from."""
        path, cache = table.paths[0], self.cache
        with self._lock, as_data_error(cache.folder):
            contents = [cache.content_hash(path, if_new=warm_up)]
            key = digest(reader_version(), "cells", contents, table.part, table.fingerprint)
            stored = cache.get(key)
            if not stored or not cache.holds(stored["arrow"]):
                task = task_for([path], [path.name], self._room, table.memory_bytes)
                sheet = path, table.part, table.layout
                how = self.options, self.dictionaries.reading_rules(path)
                stored = in_worker(task, "storing:store_cells", *sheet, *how, contents, cache, key)
                cache.put(key, stored)
        return self._tables([stored], Source("", path, label=table.label), table.paths)[0]

    def _tables(
        self, stored: list[dict[str, Any]], first: Source, originals: tuple[Path, ...]
    ) -> list[Table]:
        return [
            Table(
                name="",
                arrow_path=self._kernel_file(entry, first),
                on_disk="parquet" in entry,
                sample_path=self.cache.folder / entry["arrow"] if "parquet" in entry else None,
                fingerprint=entry["fingerprint"],
                paths=originals,
                rows=entry["rows"],
                memory_bytes=entry["memory_bytes"],
                columns=tuple(map(Column.from_json, entry["columns"])),
                notes=tuple(Note(**note) for note in entry["notes"]),
                part=entry["part"],
                duplicate_rows=entry["duplicate_rows"],
                sample=tuple(map(tuple, entry["sample"])),
                template=entry["template"],
                copy_path=None if originals else first.path or self.cache.folder / entry["arrow"],
                aliases=tuple(entry.get("aliases", ())),
                last_rows=tuple(map(tuple, entry["last_rows"])),
                label=first.label,
                layout=Layout.from_json(entry.get("layout")),
            )
            for entry in stored
        ]

    def _kernel_file(self, entry: dict[str, Any], source: Source) -> Path:
        name = entry.get("parquet", entry["arrow"])
        return self.cache.folder / str(name) if name or not source.path else source.path

    def stored_documents(self, documents: tuple[Document, ...]) -> Path:
        import pandas as pd

        from .storing import store_frame

        frame = pd.DataFrame([(d.name, d.text) for d in documents], columns=["name", "text"])
        return self.cache.folder / str(store_frame(frame, self.cache)["arrow"])

    def joins_among(self, tables: list[Table]) -> tuple[Join, ...]:
        if len(tables) < 2:
            return ()
        key = digest(reader_version(), [(table.name, table.fingerprint) for table in tables])
        stored = self.cache.get(key)
        if stored is None:
            size = sum(table.memory_bytes for table in tables)
            task = Task(f"{len(tables)} tables", 0, size, more_seconds=len(tables))
            stored = list(map(asdict, in_worker(task, "profile.joins:find_joins", tables)))
            self.cache.put(key, stored)
        return tuple(Join(**join) for join in stored)

    def _in_full(self, entry: Table) -> list[Table]:
        sources = [Source("", path, label=entry.label) for path in entry.paths]
        found = self.tables_of(sources, self.families.get(entry.name))
        own = next((table for table in found if table.part == entry.part), found[0])
        further = [
            replace(table, name=identifier(f"{entry.name}_{table.caption}"))
            for table in found
            if table is not own and str(table.part).startswith(f"{entry.part}/" * bool(entry.part))
        ]
        # It keeps the catalog's fingerprint, so that the data is the same whatever was read of it.
        kept = {key: getattr(entry, key) for key in ("name", "fingerprint", "members", "is_new")}
        aliases = (own.fingerprint, *own.aliases)
        return [replace(own, **kept, aliases=aliases, notes=(*entry.notes, *own.notes)), *further]

    def _stored_files(
        self, paths: list[Path], is_stdin: bool, family: Family | None
    ) -> list[dict[str, Any]]:
        rules = [{} if is_stdin else self.dictionaries.reading_rules(path) for path in paths]
        labels = ["Standard input"] if is_stdin else _labels(paths)
        shape = ([member.part for member in family.members], family.parts) if family else None
        if self._room is None:
            return self._loaded(paths, labels, rules, shape)
        files = Files(paths, labels, self.options, rules, shape, self.cache, self._room)
        if (size := files.loaded_size()) <= self._room.table_bytes:
            stored = self._loaded(paths, labels, rules, shape, size)
            size = stored[0]["memory_bytes"]
            if len(stored) > 1:
                return stored
            if size <= self._room.table_bytes or not files.can_stream():
                # With less memory, the same file has this fingerprint.
                return [{**stored[0], "aliases": [*stored[0]["aliases"], files.fingerprint()]}]
        return [files.on_disk(size, self._progress)]

    def _loaded(
        self,
        paths: list[Path],
        labels: list[str],
        rules: list[dict[str, Any]],
        shape: Shape | None,
        size: int = 0,
    ) -> list[dict[str, Any]]:
        cache = self.cache
        for path in paths:
            if path.stat().st_size > limits.MAX_FILE_BYTES:
                gib = limits.MAX_FILE_BYTES // limits.GIB
                raise DataError(f"{path.name} is larger than {gib} GiB. Split it, or export less.")
        # SQLite keeps its latest changes in a second file.
        logs = [Path(f"{path}-wal") for path in paths]
        watched = [*paths, *(log for log in logs if os.path.isfile(log) and log.stat().st_size)]
        before = [signature(path) for path in watched]
        contents = [cache.content_hash(path, if_new=warm_up) for path in watched]
        key = digest(
            reader_version(), plugin_versions(paths), contents, labels, self.options, rules, shape
        )
        stored: list[dict[str, Any]] | None = cache.get(key)
        if stored and all(cache.holds(e["arrow"]) for e in stored):
            return stored

        task = task_for(paths, labels, self._room, size)
        with (
            Meter(self._progress, f"Reading {task.label}", task.file_bytes) as meter,
            cache.for_worker() as lent,
        ):
            arguments = paths, labels, self.options, rules, shape, contents, lent, key
            stored = list(in_worker(task, "storing:store_files", *arguments, report=meter.profiled))
            if [signature(path) for path in watched] != before:
                for entry in stored:
                    cache.drop(entry["arrow"])
                raise DataError(f"{labels[0]} changed while it was read. Wait, and try again.")
        cache.put(key, stored)
        cache.evict_now_and_then()
        return stored


def _labels(paths: list[Path]) -> list[str]:
    """Give each name with as many of its folders as it takes to tell them apart."""
    for depth in range(1, max(len(path.parts) for path in paths)):
        labels = ["/".join(path.parts[-depth:]) for path in paths]
        if len(set(labels)) == len(set(paths)):
            break
    # A copy in the cache is known by the name that follows its key.
    return [re.sub(rf"^[0-9a-f]{{{KEY_LENGTH}}}\.(?=.+\.)", "", label) for label in labels]
