"""This shelf also holds the tables of databases, and copies each when it is first needed."""

import threading
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..cache import Cache, digest
from ..catalog.families import catalogued
from ..catalog.sources import Source
from ..dataset import Dataset, fingerprint_of
from ..dictionary.declared import with_declared
from ..dictionary.reading import Dictionaries
from ..errors import DataError, TooManyRowsError, UnreachableError, as_data_error
from ..meter import Progress
from ..options import ReadOptions
from ..origins import MEANING, Origin
from ..placing import Room
from ..shelf import Shelf
from ..table import Column, Note, Table
from .copies import Copies, now
from .database import Copier, Database, Relation, Wanted

RETRY_SECONDS = 120


class _Rules(Dictionaries):
    """A copy is read by what its database declares, as a file is by its dictionary."""

    def __init__(self) -> None:
        super().__init__()
        self._of_copies: dict[Path, dict[str, Any]] = {}

    def declare(self, copy: Path, table: Table, texts: Sequence[str]) -> None:
        """The dictionary beside a DuckDB file has its say too, and wins."""
        own = self.reading_rules(table.files[0]) if table.files else {}
        part = own.get("parts", {}).get(table.part, {})
        columns = {**own.get("columns", {}), **part.get("columns", {})}
        columns |= {name: {"type": "text", **columns.get(name, {})} for name in texts}
        self._of_copies[copy] = {**own, **part, "columns": columns}

    def reading_rules(self, data: Path) -> dict[str, Any]:
        return self._of_copies.get(data) or super().reading_rules(data)


class CopyingShelf(Shelf):
    def __init__(
        self, cache: Cache, options: ReadOptions, progress: Progress | None, room: Room | None
    ) -> None:
        super().__init__(cache, options, progress, room)
        self.dictionaries = self._rules = _Rules()
        self.progress = progress
        self.notices: list[str] = []
        self._relations: dict[tuple[str, str | None], tuple[Database, Relation]] = {}
        # A conversation keeps the copies that it began with, whatever is refreshed elsewhere.
        self._records: dict[tuple[str, str | None], dict[str, Any]] = {}
        self._tables_read: dict[str, Table] = {}
        self._failures: dict[object, tuple[float, DataError]] = {}
        self._copying = threading.Lock()

    def catalog(self, database: Database, is_logged: bool = False, as_of: str = "") -> list[Table]:
        """Give an unread table for each query and each table. A query replaces one of its name."""
        queries, relations = self.options.queries, self._listed(database, is_logged)
        if self.options.sheet is not None:
            from ..reading.settings import FileSettings, choose_parts

            parts = [relation.part for relation in relations]
            (chosen,) = choose_parts(parts, FileSettings(self.options, {}), database.address)
            relations = [relation for relation in relations if relation.part == chosen]
        own = [Relation(name, query=sql) for name, sql in queries.items()]
        tables = []
        for relation in (*own, *(r for r in relations if r.part not in queries)):
            self._relations[database.address, relation.part] = database, relation
            tables.append(_entry(Origin(database.address, as_of), relation))
        if not tables:
            raise DataError(f"{database.address} has no table that you may read. Check its name.")
        return tables

    def read(self, dataset: Dataset, names: Collection[str]) -> Dataset:
        theirs = {table.name for table in dataset.tables if table.origin}
        entries = [t for t in dataset.tables if t.origin and not t.is_read and t.name in names]
        dataset = _with(dataset, self._copied(entries))
        return with_declared(super().read(dataset, set(names) - theirs))

    def glance(
        self, dataset: Dataset, name: str, rows: int, may_stop: bool
    ) -> tuple[Dataset, Table]:
        (table,) = self._copied([t for t in dataset.tables if t.name == name], rows, may_stop)
        return _with(dataset, [table] * table.is_read), table

    def _listed(self, database: Database, is_logged: bool) -> list[Relation]:
        copies, refresh = Copies(self.cache, database.address), self.options.refresh
        known = None if refresh or database.version else copies.recall("relations")
        if not (known and is_logged):
            try:
                relations = database.relations()
            except UnreachableError as error:
                if not known:
                    raise
                self.notices.append(f"{error} Until then, earlier copies are used.")
            else:
                copies.keep(list(map(asdict, relations)), "relations")
                if refresh:
                    copies.refresh()
                return relations
        return list(map(Relation.from_json, known))

    def _copied(
        self, entries: Sequence[Table], glance: int = 0, may_stop: bool = False
    ) -> list[Table]:
        with self._copying, as_data_error(self.cache.folder):
            with ExitStack() as stack:
                snapshots: dict[str, tuple[Copier, str]] = {}
                records = [
                    self._record(entry, glance, may_stop, snapshots, stack) for entry in entries
                ]
            # The transactions have ended, so no server waits while the copies are profiled.
            return list(map(self._table, entries, records))

    def _record(
        self,
        entry: Table,
        glance: int,
        may_stop: bool,
        snapshots: dict[str, tuple[Copier, str]],
        stack: ExitStack,
    ) -> dict[str, Any]:
        place = _place(entry)
        if place in self._records:
            return self._records[place]
        database, relation = self._relations[place]
        copies = Copies(self.cache, database.address)
        what = relation.part, relation.columns, relation.query, database.version
        found = [copies.latest(*what), copies.latest(*what, glance) if may_stop else None]
        old = max(filter(None, found), key=lambda record: record["as_of"], default=None)
        # A whole copy that is current is better than a later glance.
        record = next((r for r in found if r and r["as_of"] >= copies.refreshed), None)
        if record is None:
            wanted = Wanted(relation, glance or self.options.max_copy, bool(glance), may_stop)
            try:
                self._check_failures(place, wanted)
                if database.address not in snapshots:
                    snapshots[database.address] = stack.enter_context(database.snapshot()), now()
                record = self._copy(wanted, copies, what, *snapshots[database.address])
            except DataError as error:
                is_down = isinstance(error, UnreachableError)
                is_new = all(error is not known for _, known in self._failures.values())
                if is_new and not isinstance(error, TooManyRowsError):
                    self._failures[place[0] if is_down else place] = time.monotonic(), error
                # The answer will say how old it is.
                if old is None or self.options.refresh or not is_down:
                    raise
                record = old
        if record["is_whole"]:
            self._records[place] = record
        return record

    def _check_failures(self, place: tuple[str, str | None], wanted: Wanted) -> None:
        """A description tries ten tables, and must not wait out the same time-out for each."""
        for key in (place[0], place) if wanted.is_glance else ():
            when, error = self._failures.get(key, (0, None))
            if error and time.monotonic() < when + RETRY_SECONDS:
                raise error

    def _copy(
        self, wanted: Wanted, copies: Copies, what: tuple[object, ...], copy: Copier, as_of: str
    ) -> Any:
        def count(rows: int, total: int | None) -> None:
            if self.progress:
                self.progress(f"Copying {wanted.relation.part}", rows, total)

        file = copies.name_for(f"{wanted.relation.part}.parquet", as_of)
        with self.cache.writing(file) as draft:
            copied = copy(wanted, draft, count)
        is_whole = not wanted.may_stop or copied.rows <= wanted.most_rows
        details = {**asdict(copied), "is_whole": is_whole}
        return copies.record(file, as_of, details, *what, *[wanted.most_rows] * (not is_whole))

    def _table(self, entry: Table, record: dict[str, Any]) -> Table:
        path, database = self.cache.folder / record["file"], self._relations[_place(entry)][0]
        if path.name not in self._tables_read:
            self._rules.declare(path, entry, record["texts"])
            self._tables_read[path.name] = self.tables_of([Source("", path)])[0]
        table = self._tables_read[path.name]
        notes = [*entry.notes, *map(_kept_note, record["notes"]), *table.notes]
        table = replace(
            table,
            name=entry.name,
            part=entry.part,
            paths=(),
            copy_path=path,
            aliases=(entry.fingerprint, *table.aliases),
            notes=tuple(notes),
            is_new=entry.is_new,
            keys=entry.keys,
            origin=entry.origin if database.version else Origin(database.address, record["as_of"]),
        )
        if record["is_whole"]:
            return table
        notes.insert(0, Note.of(None, "glance", "first_rows_only", n=table.rows))
        return replace(table, is_read=False, notes=tuple(notes), sample=(), duplicate_rows=0)


def _kept_note(stored: dict[str, Any]) -> Note:
    """A copy outlives the version that made it, so its notes are worded anew."""
    note = Note(**stored)
    if note.key:
        return note.with_values()
    # Before notes had keys, a copy had at most these three.
    if note.kind == "missing":
        count = int("".join(filter(str.isdigit, note.message)))
        return Note.of(note.column, note.kind, "times_lost", n=count)
    key = "in_utc" if note.kind == "zone" else "in_seconds"
    return Note.of(note.column, note.kind, key)


def _entry(origin: Origin, relation: Relation) -> Table:
    notes = [Note(column or None, MEANING, text) for column, text in relation.comments.items()]
    if relation.query:
        notes.append(Note.of(None, "query", "query", cells={"query": relation.query}))
    if relation.is_view:
        notes.append(Note.of(None, "view", "view"))
    return replace(
        catalogued(relation.part, (), relation.part, []),
        columns=tuple(Column(name, "other", kind) for name, kind in relation.columns.items()),
        fingerprint=digest(origin.address, relation.part, relation.columns, relation.query),
        notes=tuple(notes),
        keys=relation.keys,
        origin=origin,
    )


def _place(table: Table) -> tuple[str, str | None]:
    assert table.origin
    return table.origin.address, table.part


def _with(dataset: Dataset, tables: Sequence[Table]) -> Dataset:
    by_name = {table.name: table for table in tables}
    if not by_name:
        return dataset
    together = tuple(by_name.get(table.name, table) for table in dataset.tables)
    # Only now is it known what these tables hold.
    return replace(dataset, tables=together, fingerprint=fingerprint_of(together))
