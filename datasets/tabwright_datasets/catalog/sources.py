"""This module turns what the caller passed into a flat list of files and frames."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright_common.text import did_you_mean

from .. import limits
from ..cache import KEY_LENGTH, Cache
from ..errors import DataError
from ..readers import reader_of_suffix
from ..table import Note

PACKED_SUFFIXES = {".gz", ".bz2", ".xz"}
PROSE_STEMS = {"readme", "license", "licence", "notes", "changelog", "requirements", "说明"}


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    path: Path | None = None
    frame: Any = None
    named_by_caller: bool = False
    in_folder: bool = False
    is_stdin: bool = False


def unpacked_name(name: str) -> Path:
    path = Path(name)
    return Path(path.stem) if path.suffix.lower() in PACKED_SUFFIXES else path


def looks_like_data(name: str) -> bool:
    path = unpacked_name(name)
    return (
        (path.suffix.lower() == ".zip" or reader_of_suffix(path.suffix) is not None)
        and not path.name.startswith((".", "~$"))
        and not (path.suffix.lower() == ".txt" and path.stem.lower() in PROSE_STEMS)
    )


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def gather(sources: object, cache: Cache, notes: list[Note]) -> list[Source]:
    found = list(_expand(sources, None, cache, notes))
    if not found:
        raise DataError("No data was given. Name at least one file, folder or DataFrame.")
    if len(found) > limits.MAX_FILES:
        raise DataError(f"More than {limits.MAX_FILES:,} files were given. Name fewer.")
    if sum(source.is_stdin for source in found) > 1:
        raise DataError("Standard input can be read only once. Give '-' once.")
    return found


def _expand(source: object, name: str | None, cache: Cache, notes: list[Note]) -> Iterator[Source]:
    named = name is not None
    pandas = sys.modules.get("pandas")
    if isinstance(source, str | os.PathLike):
        yield from _expand_path(os.fspath(source), name, cache, notes)
    elif isinstance(source, Mapping):
        for key, item in source.items():
            yield from _expand(item, str(key), cache, notes)
    elif isinstance(source, list | tuple):
        for item in source:
            yield from _expand(item, name, cache, notes)
    elif pandas and isinstance(source, pandas.DataFrame | pandas.Series):
        yield Source(name or "df", frame=pandas.DataFrame(source), named_by_caller=named)
    else:
        raise DataError(
            f"Cannot read a value of type {type(source).__name__}. "
            "Give a path, a pandas DataFrame, or a list or dict of them."
        )


def _expand_path(given: str, name: str | None, cache: Cache, notes: list[Note]) -> Iterator[Source]:
    named = name is not None
    if given == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("Nothing is piped to standard input. Pipe a file in, or name one.")
        yield Source(name or "stdin", _spool(sys.stdin.buffer, cache), None, named, is_stdin=True)
        return
    if not given or "\0" in given:
        raise DataError(f"{given!r} is not a file name. Check the path.")
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if path.is_dir():
        yield from _folder(path, name, notes)
    elif path.is_file():
        yield Source(name or unpacked_name(path.name).stem, path, named_by_caller=named)
    elif path.is_fifo():
        with path.open("rb") as pipe:
            yield Source(name or "piped", _spool(pipe, cache), None, named, is_stdin=True)
    elif path.exists():
        raise DataError(f"{given} is not a regular file. Name a data file or a folder.")
    elif "://" in given:
        raise DataError(f"{given} is an address, not a file. Download it first.")
    else:
        near = did_you_mean(path.name, os.listdir(path.parent) if path.parent.is_dir() else (), 0.8)
        raise DataError(f"{given} does not exist.{near or ' Check the path.'}")


def _folder(folder: Path, name: str | None, notes: list[Note]) -> Iterator[Source]:
    entries = sorted(folder.iterdir(), key=lambda path: natural_order(path.name))
    files = [path for path in entries if looks_like_data(path.name) and path.is_file()]
    if not files:
        raise DataError(f"The folder {folder} holds no data files. Name a file or another folder.")
    if inner := [p.name for p in entries if p.is_dir() and not p.name.startswith(".")]:
        notes.append(Note(None, "skipped", f"Subfolders were not read: {', '.join(inner[:10])}."))
    for path in files:
        yield Source(name or unpacked_name(path.name).stem, path, in_folder=True)


def _spool(stream: Any, cache: Cache) -> Path:
    import tempfile

    content, size = hashlib.sha256(), 0
    with tempfile.TemporaryFile(dir=cache.folder) as held:
        while block := stream.read(1 << 20):
            size += len(block)
            if size > limits.MAX_UNPACKED_BYTES:
                gib = limits.MAX_UNPACKED_BYTES // limits.GIB
                raise DataError(f"Standard input is longer than {gib} GiB. Pipe in less.")
            content.update(block)
            held.write(block)
        name = f"{content.hexdigest()[:KEY_LENGTH]}.stdin"
        held.seek(0)
        with cache.writing(name) as draft, draft.open("wb") as file:
            while block := held.read(1 << 20):
                file.write(block)
    os.utime(cache.folder / name)
    return cache.folder / name
