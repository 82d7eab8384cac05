"""This module turns what the caller passed into a flat list of files and frames."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabwright_common.text import did_you_mean

from .. import limits
from ..addresses import FILES, Address, is_address, parse_address, redacted
from ..cache import KEY_LENGTH, Cache
from ..dataset import Skipped
from ..errors import DataError
from ..origins import Origin
from ..readers import reader_of_suffix
from .documents import PROSE_STEMS, holds_tables, is_document
from .walking import natural_order as natural_order, walk

PACKED_SUFFIXES = {".gz", ".bz2", ".xz"}
OWN_DESCRIPTOR = re.compile(r"/dev/(stdin$|fd/)|/proc/self/")


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    path: Path | None = None
    frame: Any = None
    named_by_caller: bool = False
    is_stdin: bool = False
    label: str = ""
    """A file that was found in a folder has its path within that folder."""
    address: Address | None = None
    origin: Origin | None = None
    """It is set once a file on the web has been copied to `path`."""


@dataclass(slots=True)
class Found:
    sources: list[Source] = field(default_factory=list)
    documents: list[tuple[Path, str]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)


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


def gather(sources: object, cache: Cache) -> Found:
    found = Found()
    for source in _expand(sources, None, cache, found):
        if source.path and not source.is_stdin and is_document(source.path):
            found.documents.append((source.path, source.label or source.path.name))
            if not holds_tables(source.path):
                continue
        found.sources.append(source)
    # The tables of a folder's pages come last, so that a README is never `df`.
    pages = {path for path, _ in found.documents}
    found.sources.sort(key=lambda source: bool(source.label) and source.path in pages)
    if not found.sources:
        if found.folders:
            raise DataError(
                f"The folder {found.folders[0]} holds no data files. Name a file or another folder."
            )
        if not found.documents:
            raise DataError("No data was given. Name at least one file, folder or DataFrame.")
        path, name = found.documents[0]
        if path.suffix.lower() != ".txt":
            raise DataError(f"{name} is a document, not a table. Name the data beside it too.")
        return Found([Source(path.stem, path) for path, _ in found.documents])
    if len(found.sources) > limits.MAX_FILES:
        raise DataError(f"More than {limits.MAX_FILES:,} files were given. Name fewer.")
    if sum(source.is_stdin for source in found.sources) > 1:
        raise DataError("Standard input can be read only once. Give '-' once.")
    return found


def _expand(source: object, name: str | None, cache: Cache, found: Found) -> Iterator[Source]:
    pandas = sys.modules.get("pandas")
    if isinstance(source, str) and is_address(source):
        address = parse_address(source)
        path = Path(address.path) if address.scheme in FILES else None
        if path and not path.is_file():
            raise DataError(f"{path} does not exist. An absolute path takes four slashes.")
        stem = unpacked_name(address.name).stem
        yield Source(name or stem, path, named_by_caller=name is not None, address=address)
    elif isinstance(source, str | os.PathLike):
        yield from _expand_path(os.fspath(source), name, cache, found)
    elif isinstance(source, Mapping):
        for key, item in source.items():
            yield from _expand(item, str(key), cache, found)
    elif isinstance(source, list | tuple):
        for item in source:
            yield from _expand(item, name, cache, found)
    elif pandas and isinstance(source, pandas.DataFrame | pandas.Series):
        yield Source(name or "df", None, pandas.DataFrame(source), name is not None)
    else:
        raise DataError(
            f"Cannot read a value of type {type(source).__name__}. "
            "Give a path, an address, a pandas DataFrame, or a list or dict of them."
        )


def _expand_path(given: str, name: str | None, cache: Cache, found: Found) -> Iterator[Source]:
    named = name is not None
    if given == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("Nothing is piped to standard input. Pipe a file in, or name one.")
        yield Source(name or "stdin", _spool(sys.stdin.buffer, cache), None, named, is_stdin=True)
        return
    if not given or "\0" in given:
        raise DataError(f"{redacted(given)!r} is not a file name. Check the path.")
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if path.is_dir():
        found.folders.append(path)
        for file, label in walk(path, found.skipped, whole=True):
            if looks_like_data(file.name) or is_document(file) or file.is_dir():
                yield Source(name or unpacked_name(file.name).stem, file, label=label)
            else:
                found.skipped.append(Skipped.of(label, "unknown_format"))
    # /dev/stdin and /dev/fd/3 mean something else in the process that reads files.
    elif path.is_file() and not OWN_DESCRIPTOR.match(path.as_posix()):
        yield Source(name or unpacked_name(path.name).stem, path, named_by_caller=named)
    elif path.is_fifo() or path.is_file():
        with path.open("rb") as pipe:
            yield Source(name or "piped", _spool(pipe, cache), None, named, is_stdin=True)
    elif path.exists():
        raise DataError(f"{given} is not a regular file. Name a data file or a folder.")
    else:
        near = did_you_mean(path.name, os.listdir(path.parent) if path.parent.is_dir() else (), 0.8)
        raise DataError(f"{redacted(given)} does not exist.{near or ' Check the path.'}")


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
