"""This module reads the dictionary, which holds values only and never code."""

import fnmatch
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import DataError
from ..table import Dictionary, Table

FILE_NAME = "tabwright-dictionary.toml"
VERSION = 1


def folder_of(data: Path) -> Path:
    """Give the folder of a table's dictionary. A folder of Parquet files holds its own."""
    return data if data.is_dir() else data.parent


class Dictionaries:
    """These are the dictionaries of the folders that one load touches, each read once."""

    def __init__(self) -> None:
        self._read: dict[Path, dict[str, Any]] = {}
        self._tops: list[Path] = []

    def cover(self, folder: Path) -> None:
        """The dictionary of a folder that was given speaks for its subfolders too."""
        self._tops.append(folder)
        self._document(folder)

    def _document(self, folder: Path) -> dict[str, Any]:
        if (path := folder / FILE_NAME) not in self._read:
            self._read[path] = read_dictionary(path)
        return self._read[path]

    def entry(self, data: Path) -> dict[str, Any]:
        """Give all that is said of a file. Its own name wins over patterns such as sales-*.csv."""
        own = folder_of(data)
        tops = [top for top in self._tops if self._document(top) and top in own.parents]
        merged: dict[str, Any] = {}
        for folder in (*tops, own):
            files = self._document(folder).get("files", {})
            names = {data.name, data.relative_to(folder).as_posix()} if files else set()
            for pattern in sorted(files, key=names.__contains__):
                if pattern in names or any(is_pattern_for(pattern, name) for name in names):
                    merged = _merged(merged, files[pattern])
        return merged

    def reading_rules(self, data: Path) -> dict[str, Any]:
        """Meanings are left out, so that writing one does not cause the file to be read again."""
        return _rules(self.entry(data))

    def merged(self, tables: Sequence[Table]) -> Dictionary:
        meanings: dict[tuple[str, str | None], str] = {}
        for table in tables:
            for path in table.files:
                entry = self.entry(path)
                entry = _merged(entry, entry.get("parts", {}).get(table.part, {}))
                columns = entry.get("columns", {})
                owners = [
                    (None, entry),
                    *((c.name, columns.get(c.name, {})) for c in table.columns),
                ]
                meanings |= {(table.name, n): o["meaning"] for n, o in owners if o.get("meaning")}
        documents = self._read.values()
        return Dictionary(
            meanings,
            {k: v for document in documents for k, v in document.get("terms", {}).items() if v},
            tuple(dict.fromkeys(n for document in documents for n in document.get("notes", []))),
            tuple(path for path, document in self._read.items() if document),
        )


def is_pattern_for(pattern: str, name: str) -> bool:
    return "*" in pattern and fnmatch.fnmatchcase(name, pattern)


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        if isinstance(value, dict) and key in base:
            merged[key] = _merged(base[key], value)
        elif value != "" or key != "meaning":
            merged[key] = value
    return merged


def _rules(entry: dict[str, Any]) -> dict[str, Any]:
    rules = {key: value for key, value in entry.items() if key != "meaning"}
    for key in ("columns", "parts"):
        inner = {name: _rules(value) for name, value in rules.pop(key, {}).items()}
        if inner := {name: value for name, value in inner.items() if value}:
            rules[key] = inner
    return rules


def read_text(path: Path) -> str:
    if not path.is_file():
        return ""
    if path.stat().st_size > limits.MAX_DICTIONARY_BYTES:
        raise DataError(f"{path} is over {limits.MAX_DICTIONARY_BYTES >> 20} MiB. Shorten it.")
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_dictionary(path: Path) -> dict[str, Any]:
    text = read_text(path)
    return parse_dictionary(text, path) if text else {}


def parse_dictionary(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    from .schema import first_fault

    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"{path} is not valid TOML: {error}. Correct it.") from None
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise DataError(f"{path} is of version {version}. Upgrade tabwright to read it.")
    if fault := first_fault(document):
        raise DataError(f"{path}: {fault}")
    return document
