"""These functions look at data. They call no model and run no code."""

from pathlib import Path
from typing import Unpack

from tabwright.api.options import Options, caller_for
from tabwright.core.data import Data, as_input_error, read_data
from tabwright.core.privacy import Disclosure
from tabwright.events import Notice
from tabwright.settings import Settings
from tabwright_datasets import DataError, Dataset
from tabwright_datasets.catalog.walking import walk
from tabwright_datasets.dictionary.reading import FILE_NAME

MOST_PROFILED = 1_000
SQLITE_COMPANIONS = ("-wal", "-shm", "-journal")


def describe(data: Data, **options: Unpack[Options]) -> Dataset:
    """Read data as a question would, and give its tables with their profiles and notes.

    Beyond 1,000 tables it gives only their catalog. `Dataset.read(names)` then profiles some.
    """
    caller = caller_for(options)
    dataset = read_data(data, caller.settings, caller.emit)
    files = [table.name for table in dataset.tables if not table.members]
    for name in files if len(files) <= MOST_PROFILED else ():
        try:
            dataset = dataset.read([name])
        except DataError as error:
            caller.emit(Notice(str(error)))
    return dataset


def outline_for_model(dataset: Dataset, settings: Settings, question: str, budget: int) -> str:
    """Give the profile as a model may see it under `share` and `hide`, in `budget` characters."""
    outline = Disclosure(dataset, settings.share, settings.hide).outline(question, budget)
    return f"{outline.tables}\n{outline.mentioned}".strip()


def files_behind(path: Path) -> list[Path]:
    with as_input_error():
        files = [file for file, _ in walk(path, [])] if path.is_dir() else [path]
    # SQLite looks for its companions beside the file that a link leads to.
    bases = [*files, *(file.resolve() for file in files)]
    companions = [Path(f"{base}{ending}") for base in bases for ending in SQLITE_COMPANIONS]
    return list(dict.fromkeys([*files, *(f.with_name(FILE_NAME) for f in files), *companions]))
