"""A folder is uploaded as one body: for each file, a line of JSON and then its bytes."""

import errno
import re
from itertools import count
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from tabwright.errors import InputError
from tabwright.web.names import safe_name
from tabwright.web.schemas import FolderEntry
from tabwright_common.text import shorten
from tabwright_datasets.limits import MAX_FILES

MAX_LINE, MAX_DEPTH, BLOCK = 1 << 14, 200, 1 << 20


def unpack(body: BinaryIO, root: Path) -> None:
    """Write the files of `body` into a new folder, and nowhere else."""
    root.mkdir(mode=0o700)
    made = {root}
    while line := body.readline(MAX_LINE):
        entry = _entry(line)
        parts, is_folder = _safe_parts(entry.path), entry.path.endswith("/")
        try:
            folder = root
            for part in parts if is_folder else parts[:-1]:
                if (folder := folder / part) not in made:
                    folder.mkdir(mode=0o700, exist_ok=True)
                    made.add(folder)
            if not is_folder:
                made.add(path := _unused(folder / parts[-1]))
                _copy(body, path, entry)
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG):
                raise
            raise InputError(f"{shorten(entry.path, 200)}: {error.strerror}. Rename it.") from error
        if len(made) > MAX_FILES + 1:
            raise InputError(f"The folder holds over {MAX_FILES:,} files. Choose a folder in it.")


def _entry(line: bytes) -> FolderEntry:
    try:
        return FolderEntry.model_validate_json(line)
    except ValidationError as error:
        raise InputError(
            'Each file of a folder must follow a line such as {"path": "a/b.csv", "size": 12}.'
        ) from error


def _safe_parts(path: str) -> list[str]:
    parts = re.split(r"[/\\]", path.removesuffix("/"))
    if {"", ".", ".."} & set(parts):
        raise InputError(f"{shorten(path, 200)!r} is not a path within the folder.")
    if len(parts) > MAX_DEPTH:
        raise InputError(f"The folder is over {MAX_DEPTH} levels deep. Choose a folder in it.")
    # What is hidden stays hidden, so that it is left out as it would be on the user's disk.
    return ["." * part.startswith(".") + safe_name(part) for part in parts]


def _unused(path: Path) -> Path:
    """Two names may become one when they are made safe, and neither file may be lost."""
    if not path.exists():
        return path
    others = (path.with_stem(f"{path.stem}_{number}") for number in count(2))
    return next(other for other in others if not other.exists())


def _copy(body: BinaryIO, path: Path, entry: FolderEntry) -> None:
    left = entry.size
    with path.open("xb") as file:
        while left:
            if not (block := body.read(min(left, BLOCK))):
                raise InputError(f"The upload ends within {entry.path}. Send it again.")
            left -= file.write(block)
