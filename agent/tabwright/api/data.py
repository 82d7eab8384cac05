"""These functions look at data. They call no model and run no code."""

from pathlib import Path
from typing import Unpack

from tabwright.api.options import Options, caller_for
from tabwright.core.data import Data, read_data
from tabwright.core.privacy import Disclosure
from tabwright.settings import Settings
from tabwright_datasets import Dataset
from tabwright_datasets.catalog.sources import looks_like_data
from tabwright_datasets.dictionary.reading import FILE_NAME

SQLITE_COMPANIONS = ("-wal", "-shm", "-journal")


def describe(data: Data, **options: Unpack[Options]) -> Dataset:
    """Read data as a question would, and give its tables with their profiles and notes."""
    caller = caller_for(options)
    return read_data(data, caller.settings, caller.emit)


def outline_for_model(dataset: Dataset, settings: Settings, question: str, budget: int) -> str:
    """Give the profile as a model may see it under `share` and `hide`, in `budget` characters."""
    outline = Disclosure(dataset, settings.share, settings.hide).outline(question, budget)
    return f"{outline.tables}\n{outline.mentioned}".strip()


def files_behind(path: Path) -> list[Path]:
    if path.is_dir():
        files = [item for item in path.iterdir() if looks_like_data(item.name) and item.is_file()]
    else:
        files = [path]
    # SQLite looks for its companions beside the file that a link leads to.
    bases = [*files, *(file.resolve() for file in files)]
    companions = [Path(f"{base}{ending}") for base in bases for ending in SQLITE_COMPANIONS]
    return list(dict.fromkeys([*files, *(f.with_name(FILE_NAME) for f in files), *companions]))
