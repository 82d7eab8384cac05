"""Look at data and mend how it is read. No model is called and no code is run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright.core.data import Data, read_data
from tabwright.types.errors import InputError
from tabwright.types.events import Listener
from tabwright.types.settings import Settings
from tabwright_datasets import (
    Column,
    DataError,
    Dataset,
    Fix,
    Join,
    Table,
    accept_fixes,
    init_dictionary,
    propose_fixes,
)
from tabwright_datasets.dictionary import FILE_NAME
from tabwright_datasets.sources import looks_like_data

__all__ = [
    "Column",
    "Dataset",
    "Join",
    "Proposal",
    "Table",
    "accept",
    "describe",
    "files_behind",
    "outline_for_model",
    "propose",
    "start_dictionary",
]

SQLITE_COMPANIONS = ("-wal", "-shm", "-journal")


@dataclass(frozen=True, slots=True)
class Proposal:
    """A fix on offer. Numbers start at 1 and run on through a file's tables."""

    number: int
    table: Table
    fix: Fix

    def to_json(self) -> dict[str, Any]:
        fields = ("kind", "column", "description", "rows", "row_numbers", "examples")
        details = {name: getattr(self.fix, name) for name in fields}
        return {"number": self.number, "table": self.table.name, **details}


def describe(data: Data, settings: Settings, emit: Listener) -> Dataset:
    return read_data(data, settings, emit)


def outline_for_model(dataset: Dataset, settings: Settings, question: str, budget: int) -> str:
    """The profile as a model may see it under `share` and `hide`, in `budget` characters."""
    from tabwright.core.privacy import Disclosure

    outline = Disclosure(dataset, settings.share, settings.hide).outline(question, budget)
    return f"{outline.tables}\n{outline.mentioned}".strip()


def files_behind(path: Path) -> list[Path]:
    """Every file that reading a file or a folder may open."""
    if path.is_dir():
        files = [item for item in path.iterdir() if looks_like_data(item.name) and item.is_file()]
    else:
        files = [path]
    # SQLite looks for its companions beside the file that a link leads to.
    bases = [*files, *(file.resolve() for file in files)]
    companions = [Path(f"{base}{ending}") for base in bases for ending in SQLITE_COMPANIONS]
    return list(dict.fromkeys([*files, *(f.with_name(FILE_NAME) for f in files), *companions]))


def start_dictionary(dataset: Dataset) -> Path:
    with _as_input_error():
        return init_dictionary(dataset)


def propose(dataset: Dataset) -> list[Proposal]:
    offers = [(table, fix) for table in dataset.tables for fix in propose_fixes(table)]
    return [Proposal(number, *offer) for number, offer in enumerate(offers, 1)]


def accept(proposals: Sequence[Proposal]) -> list[Path]:
    """Write the fixes into the dictionaries, and give their paths."""
    tables = {proposal.table.name: proposal.table for proposal in proposals}
    with _as_input_error():
        paths = [
            accept_fixes(table, [p.fix for p in proposals if p.table is table])
            for table in tables.values()
        ]
    return list(dict.fromkeys(paths))


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise InputError(str(error)) from error
