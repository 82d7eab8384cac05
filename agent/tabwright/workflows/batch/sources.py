"""This module finds the data of a question, and tells whether an earlier result still holds."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tabwright.core.data import SHAPING_TABLES, as_input_error, changed_options
from tabwright.errors import InputError
from tabwright.settings import OPTIONS, Settings
from tabwright.workflows.batch.questions import Question, locate
from tabwright_common.files import file_sha256, matching_paths
from tabwright_datasets import DataError
from tabwright_datasets.addresses import FILES, is_address, located, parse_address
from tabwright_datasets.cache import Cache
from tabwright_datasets.catalog.sources import looks_like_data, natural_order, unpacked_name
from tabwright_datasets.catalog.walking import walk
from tabwright_datasets.copying.copies import Copies
from tabwright_datasets.dictionary.reading import FILE_NAME, Dictionaries, read_dictionary

METHOD_OPTIONS = tuple(name for name, option in OPTIONS.items() if option.group == "method")
# Limits are left out: more time or more repairs would not change an answer that was found.
SHAPING_OPTIONS = (
    "share",
    "hide",
    "effort",
    "extra_body",
    *METHOD_OPTIONS,
    *(n for n in SHAPING_TABLES if n != "max_copy"),
)


@dataclass(frozen=True, slots=True)
class BatchData:
    paths: list[str]
    label: str
    file: str | None = None
    replaces: str | None = None
    """This is the variable name of the file that it stands in for."""


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def method_key(settings: Settings, model: str, reuse_code: bool) -> str:
    options = changed_options(settings, SHAPING_OPTIONS)
    return digest(model, {k: getattr(v, "name", v) for k, v in options.items()}, reuse_code)


def matching_files(patterns: Sequence[str], leave_out: Collection[Path]) -> list[str]:
    """A folder stands for the data files in it."""
    seen = {os.path.realpath(path) for path in leave_out}
    files: list[str] = []
    for pattern in map(os.path.expanduser, patterns):
        if is_address(pattern):
            with as_input_error():
                files = list(dict.fromkeys([*files, located(pattern)]))
            continue
        if os.path.isdir(pattern):
            found = [os.path.join(pattern, n) for n in os.listdir(pattern) if looks_like_data(n)]
        else:
            found = matching_paths(pattern)
        found = [f for f in found if os.path.isfile(f) and not Path(f).name.startswith(FILE_NAME)]
        for file in sorted(found, key=natural_order):
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                files.append(os.path.normpath(file))
        if not found or not files:
            raise InputError(f"No data file matches `data={pattern}`. Check the pattern.")
    return files


def sources_of(question: Question, folder: Path, files: Sequence[str]) -> Iterator[BatchData]:
    paths = [locate(name, folder) for name in question.files]
    if not files:
        yield BatchData(paths, ", ".join(question.files))
    for file in files:
        replaces = unpacked_name(Path(paths[0]).name).stem if paths else None
        yield BatchData([located(file), *paths[1:]], file, file, replaces)


class Contents:
    """It digests files by name, content and dictionary, so a moved folder keeps its results."""

    def __init__(self, home: Path = Path(), refresh: bool = False) -> None:
        self._home, self._refresh = home, refresh
        self._dictionaries = Dictionaries()
        self.of = cache(self._of)

    def _of(self, path: str) -> str:
        if is_address(path) and (address := parse_address(path)).scheme in FILES:
            path = address.path
        if is_address(path):
            # All the questions share one copy, so it is declared old here, and only once.
            copies = Copies(Cache(self._home / "cache"), path)
            if self._refresh:
                copies.refresh()
            return digest(path, copies.refreshed)
        try:
            if not os.path.isdir(path):
                return self._of_file(Path(path))
            files = sorted((label, file) for file, label in walk(Path(path), []))
            return digest([self._of_file(file) for _, file in files if looks_like_data(file.name)])
        except (OSError, DataError):
            return "unreadable"

    def _of_file(self, path: Path) -> str:
        # SQLite and DuckDB keep their latest changes in a second file.
        parts = [
            part for part in (path, Path(f"{path}-wal"), Path(f"{path}.wal")) if part.is_file()
        ]
        content = [file_sha256(part) for part in parts if part.stat().st_size]
        shared = read_dictionary(path.with_name(FILE_NAME))
        said = [self._dictionaries.entry(path), shared.get("terms"), shared.get("notes")]
        return digest(path.name, content, *([repr(said)] if any(said) else []))
