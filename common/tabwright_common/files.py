"""These functions find files by a pattern, write one whole or not at all, lock it, and hash it."""

import contextlib
import errno
import glob
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

DRAFT_PREFIX = ".tabwright-"
_IN_USE_PAUSES = (0.02, 0.08, 0.2, 0.7)


def matching_paths(pattern: str) -> list[str]:
    """A bracket is part of a name, as in "sales[1].csv", and only failing that a set of signs."""
    pattern = os.path.expanduser(pattern)
    found = [pattern] if os.path.exists(pattern) else []
    found = found or glob.glob(pattern.replace("[", "[[]"), recursive=True)
    found = found or glob.glob(pattern, recursive=True)
    # Excel keeps a lock file beside an open workbook.
    return [path for path in found if not Path(path).name.startswith("~$")]


def draft_name(suffix: str = "") -> str:
    return f"{DRAFT_PREFIX}{os.urandom(8).hex()}{suffix}"


@contextlib.contextmanager
def atomic_write(path: Path, *, replace: bool = True, durable: bool = True) -> Iterator[Path]:
    """Yield a draft with the same suffix, which takes the name only once it is complete.

    Without `replace`, a file that is there by then raises `FileExistsError`.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(draft_name(path.suffix))
    try:
        # A private file's successor is never readable by others, not even while it is written.
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        if replace:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
        else:
            # Unlike a rename, a link fails if the file has appeared. FAT has no links.
            with contextlib.suppress(OSError):
                os.link(draft, target)
                return
            if target.exists():
                raise FileExistsError(target)
        _replace(draft, target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    """Windows replaces no file that is open. A virus scanner or another reader soon lets go."""
    for pause in (*_IN_USE_PAUSES, None):
        try:
            draft.replace(target)
            return
        except PermissionError as error:
            if os.name != "nt":
                raise
            if pause is None:
                why = "It is read-only, or open in another program such as Excel"
                raise PermissionError(errno.EACCES, why, str(target)) from error
            time.sleep(pause)


@contextlib.contextmanager
def locked(path: Path, waiting: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Keep other processes from `path`. `waiting` is called while one has it, and may raise."""
    from filelock import FileLock, Timeout

    lock, patience = FileLock(path.with_name(f".{path.name}.lock")), 0.0
    while not lock.is_locked:
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            waiting()
            patience = 0.5
    try:
        yield
    finally:
        # Windows deletes no open file, so there the lock removes its own once it is released.
        if os.name != "nt":
            with contextlib.suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()


def file_sha256(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
