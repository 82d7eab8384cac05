"""The processes of one user take turns to build an image, and tell each other which they need."""

import contextlib
import getpass
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from tabwright_common.files import locked
from tabwright_common.processes import is_running


def mark_needed(tag: str) -> None:
    """Keep an image from being cleaned away for as long as this process lives."""
    with contextlib.suppress(OSError):
        Path(f"{_path(tag)}@{os.getpid()}").touch()


def is_needed(tag: str) -> bool:
    path = _path(tag)
    for mark in path.parent.glob("*@*"):
        with contextlib.suppress(OSError):
            if not is_running(int(mark.name.rpartition("@")[2]), mark.stat().st_mtime):
                mark.unlink()
    return any(path.parent.glob(f"{path.name}@*")) or any(path.parent.glob(f".{path.name}.lock"))


def building(tag: str, waiting: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
    return locked(_path(tag), waiting)


def _path(tag: str) -> Path:
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    folder = Path(tempfile.gettempdir(), f"tabwright-locks-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / tag.replace(":", "-")
