"""Each file in the cache has a seal beside it: the checksum by which damage is noticed."""

import contextlib
import functools
import os
import shutil
import time
import zlib
from pathlib import Path

from tabwright_common.files import atomic_write

# A smaller file is checked by every process. A larger one is spared while nothing has touched it.
ALWAYS_CHECK_BELOW = 32 << 20
BLOCK = 1 << 20
# A second write within one tick of the file system's clock would leave no trace.
SETTLED_SECONDS = 2.1


def seal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.seal")


def is_sound(path: Path) -> bool:
    """Tell whether the file is there, and as it was written."""
    try:
        expected, seen = _read_seal(path)
        stat = path.stat()
        if stat.st_size < ALWAYS_CHECK_BELOW:
            if stat.st_ctime > time.time() - SETTLED_SECONDS:
                return _checksum(path) == expected
            return _known_checksum(path, stat.st_ctime_ns, _state(stat)) == expected
        if seen != (state := _state(stat)):
            if _checksum(path) != expected:
                return False
            _seal(path, expected, state)
    except FileNotFoundError:
        return False
    return True


def is_damaged(path: Path) -> bool:
    """A file with no seal is the user's own or an older version's, and can only be missing."""
    return not is_sound(path) if seal_of(path).exists() else not path.exists()


def install(draft: Path, path: Path) -> None:
    """Give a finished draft its name and its seal."""
    checksum = _checksum(draft)
    is_same = path.exists() and _expected(path) == checksum
    # Whoever finished first wrote the same, and their file may be mapped or mounted.
    if is_same and is_sound(path):
        return
    if not (is_same and _mend(path, draft)):
        _seal(path, checksum)
        draft.chmod(0o444)
        with contextlib.suppress(OSError):
            if os.name == "nt":
                path.chmod(0o600)
        draft.replace(path)
    if (stat := path.stat()).st_size >= ALWAYS_CHECK_BELOW:
        _seal(path, checksum, _state(stat))


def _expected(path: Path) -> str:
    with contextlib.suppress(FileNotFoundError):
        return _read_seal(path)[0]
    return ""


def _read_seal(path: Path) -> tuple[str, str]:
    checksum, _, state = seal_of(path).read_bytes().decode("latin-1").partition("\n")
    return checksum, state


def _mend(path: Path, draft: Path) -> bool:
    """Write the same bytes over a damaged file, so that a kernel that maps it is mended too."""
    with contextlib.suppress(OSError):
        path.chmod(0o644)
        with draft.open("rb") as source, path.open("r+b") as file:
            shutil.copyfileobj(source, file, BLOCK)
            file.truncate()
        path.chmod(0o444)
        return True
    return False


def _seal(path: Path, checksum: str, state: str = "") -> None:
    with atomic_write(seal_of(path), durable=False) as draft:
        draft.write_bytes(f"{checksum}\n{state}".encode())


def _state(stat: os.stat_result) -> str:
    """A power cut or a failing disk changes no time, so a restart or a new day counts as a change.

    The time of the last change of status is left out, since linking a file for Docker sets it.
    """
    now, uptime = _moment()
    return str((stat.st_size, stat.st_mtime_ns, stat.st_ino, (now - uptime) // 60, now // 86_400))


def _moment() -> tuple[float, float]:
    return time.time(), time.monotonic()


@functools.lru_cache(4_096)
def _known_checksum(path: Path, *_state: object) -> str:
    return _checksum(path)


def _checksum(path: Path) -> str:
    value = size = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK):
            value, size = zlib.crc32(block, value), size + len(block)
    return f"{value:08x} {size}"
