"""This module finds the approved answers that lie beside some data."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright.errors import InputError
from tabwright.version import VERSION
from tabwright.workflows.approved.file import FOLDER, ApprovedAnswer, read_answer
from tabwright.workflows.approved.slots import Template
from tabwright_common.files import atomic_write
from tabwright_datasets.addresses import is_address
from tabwright_datasets.dictionary.reading import folder_of


@dataclass(frozen=True, slots=True)
class Entry:
    """This is enough of a file to tell whether it is worth reading."""

    folder: Path
    file: str
    question: str
    pieces: list[str]
    problem: str

    def read(self) -> ApprovedAnswer:
        return read_answer(self.folder / self.file)


def folder_for(source: str) -> Path:
    """Nothing can lie beside a server, so its answers are in the folder that one works in."""
    return (Path.cwd() if is_address(source) else folder_of(Path(source))) / FOLDER


def entries_for(sources: Sequence[str], home: Path) -> list[Entry]:
    folders = [
        folder for folder in dict.fromkeys(map(folder_for, sources)) if not folder.is_symlink()
    ]
    return [entry for folder in folders if folder.is_dir() for entry in _entries(folder, home)]


def _entries(folder: Path, home: Path) -> Iterator[Entry]:
    """An index in the cache spares parsing a file that has not changed."""
    name = hashlib.sha256(os.fsencode(f"{VERSION} {folder}")).hexdigest()[:24]
    path = home / "cache" / f"{name}.answers.json"
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        known = json.loads(path.read_bytes())
    index = {}
    with suppress(OSError), os.scandir(folder) as files:
        for file in (file for file in files if file.name.endswith(".py") and file.name[0] != "."):
            status = file.stat(follow_symlinks=False)
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
            is_current = known.get(file.name, [None])[0] == stamp
            index[file.name] = known[file.name] if is_current else [stamp, *_summary(Path(file))]
    if index != known:
        with suppress(OSError), atomic_write(path, durable=False) as draft:
            draft.write_text(json.dumps(index))
    return (Entry(folder, name, *index[name][1:]) for name in sorted(index))


def _summary(path: Path) -> tuple[str, list[str], str]:
    try:
        answer = read_answer(path)
    except InputError as error:
        return "", [], str(error)
    return answer.question, Template.of(answer).pieces, ""
