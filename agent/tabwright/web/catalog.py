"""The data panel is served a page at a time, since a folder may hold 20,000 tables."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from tabwright.api.tables import profile_json, read_table
from tabwright.views.suggestions import suggest_questions
from tabwright.web.views import profile_texts
from tabwright_common.spelling import fold
from tabwright_datasets import Dataset, Table
from tabwright_datasets.catalog.name_parts import series_pattern

PAGE_ENTRIES, SAMPLES, DOUBTS, COLUMNS_NAMED = 50, 3, 5, 4

Json = dict[str, Any]
Kind = Literal["tables", "documents", "skipped"]


class Catalog:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._tables = {table.name: table for table in dataset.tables}
        # A family stands for many files, so it must not be pages down.
        self._listed = sorted(dataset.without_members(), key=lambda table: not table.members)

    @cached_property
    def suggestions(self) -> list[str]:
        return suggest_questions(self.dataset)

    def overview(self) -> Json:
        """Give what the page shows before the first question."""
        doubts = (
            {**asdict(note), "table": table.name if len(self._tables) > 1 else None}
            for table in self.dataset.tables
            for note in table.notes
            if note.kind == "ambiguous"
        )
        read = (table for table in self._listed if table.is_read)
        return {
            "tables": len(self._listed),
            "documents": len(self.dataset.documents),
            "skipped": len(self.dataset.skipped),
            "skipped_data": sum(item.is_data for item in self.dataset.skipped),
            "doubts": list(islice(doubts, DOUBTS)),
            "samples": [_profile(self.dataset, table) for table in islice(read, SAMPLES)],
        }

    def profiles(self, name: str) -> list[Json]:
        """Read a table in full. Any others that its file turns out to hold come after it."""
        dataset, tables = read_table(self.dataset, name)
        return [_profile(dataset, table) for table in tables]

    def page(self, kind: Kind, search: str, family: str | None, offset: int) -> Json:
        words, wanted = fold(search).split(), slice(offset, offset + PAGE_ENTRIES)
        if kind == "tables":
            tables = self._members(family, words) if family else self._found(words)
            return {"total": len(tables), "entries": [_entry(t, words) for t in tables[wanted]]}
        entries: list[Json]
        if kind == "documents":
            entries = [{"name": d.name, "length": len(d.text)} for d in self.dataset.documents]
        else:
            skipped = sorted(self.dataset.skipped, key=lambda item: not item.is_data)
            entries = [{"name": s.file, "reason": s.reason, "is_data": s.is_data} for s in skipped]
        entries = [entry for entry in entries if _holds(fold(entry["name"]), words)]
        return {"total": len(entries), "entries": entries[wanted]}

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {
            name: fold("\n".join([name, _file_of(table), table.part or "", *table.column_names]))
            for name, table in self._tables.items()
        }

    def _found(self, words: Sequence[str]) -> list[Table]:
        if not words:
            return self._listed
        hits = {name for name, text in self._texts.items() if _holds(text, words)}
        found = [t for t in self._listed if t.name in hits or not hits.isdisjoint(t.members)]
        return sorted(found, key=lambda table: not _holds(fold(table.name), words))

    def _members(self, family: str, words: Sequence[str]) -> list[Table]:
        names = self._tables[family].members if family in self._tables else ()
        hits = [name for name in names if _holds(self._texts[name], words)] if words else []
        # Where only the family itself was found, all its members are of interest.
        return [self._tables[name] for name in hits or names]


def _entry(table: Table, words: Sequence[str]) -> Json:
    matches = (n for n in table.column_names if any(word in fold(n) for word in words))
    return {
        "name": table.name,
        "file": _file_of(table),
        "rows": table.rows if table.is_read else None,
        "columns": len(table.columns),
        "members": len(table.members),
        "doubtful": any(note.kind == "ambiguous" for note in table.notes),
        "matches": list(islice(matches, COLUMNS_NAMED)),
    }


def _profile(dataset: Dataset, table: Table) -> Json:
    profile, texts = profile_json(dataset, table), profile_texts(table)
    columns = [a | b for a, b in zip(profile["columns"], texts["columns"], strict=True)]
    keys = ("name", "rows", "notes", "code", "sample", "range", "title", "footnotes")
    files = series_pattern(table.paths[0].name) if len(table.paths) == 1 else None
    return {key: profile[key] for key in keys} | {
        "columns": columns,
        "texts": texts["rows"],
        "files": files,
    }


def _file_of(table: Table) -> str:
    if table.origin:
        return table.files[0].name if table.files else table.origin.address
    return "" if table.members or not table.paths else table.label or table.paths[0].name


def _holds(text: str, words: Sequence[str]) -> bool:
    return all(word in text for word in words)
