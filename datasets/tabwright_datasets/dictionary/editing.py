"""This module writes to the dictionary, keeping all that its users wrote, comments included."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabwright_common.files import atomic_write, locked

from ..dataset import Dataset
from ..errors import DataError
from ..table import Table
from .fixes import Fix
from .reading import FILE_NAME, VERSION, folder_of, parse_dictionary, read_text

SKELETON = f"""\
# What you know about the data in this folder. tabwright reads it with every question.
#
# A file may have:    meaning, encoding, sep, decimal, dayfirst, header_row, sheet,
#                     unique = ["id", ["store", "day"]], drop_duplicates = true
# A column may have:  meaning, type = "text", decimal, dayfirst, format = "%d/%m/%Y",
#                     min, max, missing = [-999], strip = true, replace = {{ "NY" = "New York" }}
version = {VERSION}
notes = []

[terms]
# revenue = "quantity * unit_price, without cancelled orders"
# "fiscal year" = "starts on 1 April"
"""


def init_dictionary(dataset: Dataset) -> Path:
    """Add an empty meaning for each file and column that has none. Returns the first file."""
    tables = _from_files(dataset.tables)
    for folder in dict.fromkeys(folder_of(table.paths[0]) for table in tables):
        with _editing(folder / FILE_NAME) as document:
            for table in (table for table in tables if folder_of(table.paths[0]) == folder):
                entry = _entry(document, table.paths[0].name, table.part)
                entry.setdefault("meaning", "")
                for column in table.columns:
                    _section(entry, "columns", column.name).setdefault("meaning", "")
    return folder_of(tables[0].paths[0]) / FILE_NAME


def remember(dataset: Dataset, text: str) -> Path:
    """Keep a note for every later question about the files in this folder."""
    text = text.strip().encode("utf-8", "replace").decode()
    if not text:
        raise DataError("There is nothing to remember. Give the note's text.")
    path = folder_of(_from_files(dataset.tables)[0].paths[0]) / FILE_NAME
    with _editing(path) as document:
        _extend(document, "notes", [text])
        document["notes"].multiline(True)
    return path


def accept_fixes(table: Table, fixes: Sequence[Fix]) -> Path:
    """Make the fixes part of the table's recipe. The data file is never changed."""
    (table,) = _from_files([table])
    for data in table.paths if fixes else ():
        with _editing(folder_of(data) / FILE_NAME) as document:
            entry = _entry(document, data.name, table.part)
            for fix in fixes:
                _record(fix, entry)
    return folder_of(table.paths[0]) / FILE_NAME


def keep_layout(folder: Path, files: str, part: str | None, layout: dict[str, Any]) -> Path:
    """Keep a range and header rows for the files that match. A value of None is removed."""
    with _editing(folder / FILE_NAME) as document:
        entry = _entry(document, files, part)
        for key, value in layout.items():
            if value is None:
                entry.pop(key, None)
            else:
                entry[key] = value
    return folder / FILE_NAME


def _record(fix: Fix, entry: Any) -> None:
    if fix.column is None:
        entry["drop_duplicates"] = True
        return
    column = _section(entry, "columns", fix.column)
    if fix.kind == "spaces":
        column["strip"] = True
    elif fix.kind == "sentinel":
        _extend(column, "missing", list(fix.codes))
    else:
        _section(column, "replace").update(fix.replacements)


def _extend(owner: Any, key: str, items: list[Any]) -> None:
    if key not in owner:
        owner[key] = []
    owner[key].extend(item for item in items if item not in owner[key])


def _from_files(tables: Sequence[Table]) -> list[Table]:
    if found := [replace(table, paths=table.files) for table in tables if table.files]:
        return found
    if any(table.origin and table.part for table in tables):
        raise DataError("A dictionary lives beside a file. In a database, write comments instead.")
    raise DataError("A dictionary lives beside a data file, and this data has none. Save it first.")


def _entry(document: Any, name: str, part: str | None) -> Any:
    return _section(document, "files", name, *(() if part is None else ("parts", part)))


def _section(owner: Any, *keys: str) -> Any:
    import tomlkit
    from tomlkit.items import InlineTable

    for key in keys:
        if key not in owner:
            owner[key] = (
                tomlkit.inline_table() if isinstance(owner, InlineTable) else tomlkit.table()
            )
        owner = owner[key]
    return owner


@contextlib.contextmanager
def _editing(path: Path) -> Iterator[Any]:
    import tomlkit

    try:
        with locked(path):
            text = read_text(path) or SKELETON
            parse_dictionary(text, path)
            document = tomlkit.parse(text)
            yield document
            text = tomlkit.dumps(document)
            parse_dictionary(text, path)
            with atomic_write(path) as draft:
                draft.write_bytes(text.encode())
    except OSError as error:
        raise DataError(
            f"Cannot write {path}: {error.strerror}. Copy the data to a folder that you can change."
        ) from error
