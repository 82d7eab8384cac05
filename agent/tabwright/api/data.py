"""These functions look at data. They call no model and run no code."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from tabwright.api.options import Options, caller_for
from tabwright.core.data import Data, as_input_error, read_data
from tabwright.core.privacy import Disclosure
from tabwright.errors import InputError
from tabwright.events import Listener, Notice
from tabwright.settings import Settings
from tabwright_datasets import DataError, Dataset
from tabwright_datasets.catalog.walking import walk
from tabwright_datasets.dictionary.reading import FILE_NAME
from tabwright_datasets.errors import TooManyRowsError, UnreachableError
from tabwright_datasets.loading import MOST_JOINED

__all__ = ["as_input_error", "describe", "files_behind", "outline_for_model"]

MOST_PROFILED, COPIED_ROWS = 1_000, 250_000
COMPANIONS = ("-wal", "-shm", "-journal", ".wal")


def describe(data: Data, **options: Unpack[Options]) -> Dataset:
    """Read data as a question would, and give its tables with their profiles and notes.

    Beyond 1,000 tables, or 30 of a database, it gives only their catalog. `Dataset.read(names)`
    then profiles some.
    """
    caller = caller_for(options)
    dataset = read_data(data, caller.settings, caller.emit)
    files = [table.name for table in dataset.tables if not table.members and not table.origin]
    for name in files if len(files) <= MOST_PROFILED else ():
        try:
            dataset = dataset.read([name])
        except DataError as error:
            caller.emit(Notice(str(error)))
    return _with_small_copies(dataset, caller.emit)


def _with_small_copies(dataset: Dataset, emit: Listener) -> Dataset:
    """A database of many tables, and a large table, are shown by their schema alone."""
    shelf = dataset.shelf
    waiting = [table for table in dataset.tables if table.origin and not table.is_read]
    if not waiting or len(waiting) > MOST_JOINED or shelf is None:
        return dataset
    for table in waiting:
        try:
            dataset = dataset.glance(table, COPIED_ROWS, may_stop=False)[0]
        except TooManyRowsError:
            continue
        except UnreachableError as error:
            raise InputError(str(error)) from error
        except DataError as error:
            emit(Notice(str(error)))
    read = [table for table in dataset.without_members() if table.is_read]
    return replace(dataset, joins=shelf.joins_among(read[:MOST_JOINED]))


def outline_for_model(dataset: Dataset, settings: Settings, question: str, budget: int) -> str:
    """Give the profile as a model may see it under `share` and `hide`, in `budget` characters."""
    outline = Disclosure(dataset, settings.share, settings.hide).outline(question, budget)
    return f"{outline.tables}\n{outline.mentioned}".strip()


def files_behind(path: Path) -> list[Path]:
    with as_input_error():
        files = [file for file, _ in walk(path, [])] if path.is_dir() else [path]
    # SQLite and DuckDB look for their companions beside the file that a link leads to.
    bases = [*files, *(file.resolve() for file in files)]
    companions = [Path(f"{base}{ending}") for base in bases for ending in COMPANIONS]
    folders = [*[path] * path.is_dir(), *(file.parent for file in files)]
    return list(dict.fromkeys([*files, *(folder / FILE_NAME for folder in folders), *companions]))
