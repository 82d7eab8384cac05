"""The data panel is served a page at a time, since a folder may hold 20,000 tables."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from tabwright.api.tables import profile_json, read_table
from tabwright.views.suggestions import suggest_questions
from tabwright.web.views import profile_texts
from tabwright_common.spelling import fold
from tabwright_datasets import Dataset, Note, Table
from tabwright_datasets.catalog.name_parts import series_pattern
from tabwright_datasets.dataset import Skipped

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
            {**_note(note), "table": table.name if len(self._tables) > 1 else None}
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
        if kind == "skipped":
            skipped = [item for item in self.dataset.skipped if _holds(fold(item.file), words)]
            skipped.sort(key=lambda item: not item.is_data)
            return {"total": len(skipped), "entries": list(map(_skipped, skipped[wanted]))}
        found = (d for d in self.dataset.documents if _holds(fold(d.name), words))
        entries = [{"name": document.name, "length": len(document.text)} for document in found]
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
    keys = ("name", "rows", "code", "sample", "range", "title", "footnotes")
    files = series_pattern(table.paths[0].name) if len(table.paths) == 1 else None
    return {key: profile[key] for key in keys} | {
        "columns": columns,
        "notes": list(map(_note, table.notes)),
        "texts": texts["rows"],
        "files": files,
    }


def _note(note: Note) -> Json:
    """The page chooses its language, and so gets both."""
    own = {key: getattr(note, key) for key in ("column", "kind", "message", "summary")}
    return own | {"chinese": {"message": note.text("zh")}}


def _skipped(item: Skipped) -> Json:
    # An error has no Chinese, and may name folders that only `reason` is cleared of.
    chinese = item.text("zh") if item.key else None
    return {"name": item.file, "reason": item.reason, "is_data": item.is_data, "chinese": chinese}


def _file_of(table: Table) -> str:
    if table.origin:
        return table.files[0].name if table.files else table.origin.address
    return "" if table.members or not table.paths else table.label or table.paths[0].name


def _holds(text: str, words: Sequence[str]) -> bool:
    return all(word in text for word in words)
