"""File locks between the processes of one user. They end with the process, however it ends.

They only save work: where they cannot be had, as on Windows, builds run side by side and the
engine itself refuses to remove an image that a container uses.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

_leases: dict[str, int | None] = {}


def lease(tag: str) -> None:
    """Mark an image as needed for as long as this process lives."""
    if tag not in _leases:
        _leases[tag] = _acquire(tag, shared=True)


@contextlib.contextmanager
def exclusive(name: str, *, wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold `name` alone. When it is taken, call `wait` and wait, or raise BlockingIOError."""
    try:
        descriptor = _acquire(name, block=False)
    except BlockingIOError:
        if wait is None:
            raise
        wait()
        descriptor = _acquire(name)
    try:
        yield
    finally:
        if descriptor is not None:
            _path(name).unlink(missing_ok=True)
            os.close(descriptor)


def _path(name: str) -> Path:
    return Path(tempfile.gettempdir(), f"tabwright-locks-{os.getuid()}", name.replace(":", "-"))


def _acquire(name: str, *, shared: bool = False, block: bool = True) -> int | None:
    if sys.platform == "win32":
        return None
    import fcntl

    mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if block else fcntl.LOCK_NB)
    try:
        path = _path(name)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        if path.parent.lstat().st_uid != os.getuid():
            return None
        while True:
            with contextlib.ExitStack() as undo:
                descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
                undo.callback(os.close, descriptor)
                fcntl.flock(descriptor, mode)
                # The holder before us unlinks the file, and a lock on that one guards nothing.
                if os.fstat(descriptor).st_nlink:
                    undo.pop_all()
                    return descriptor
    except BlockingIOError:
        raise
    except OSError:
        return None
