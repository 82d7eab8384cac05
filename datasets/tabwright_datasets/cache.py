"""The cache keeps tables as Arrow files, found again by content. Each name starts with a key."""

import contextlib
import copy
import functools
import hashlib
import importlib.util
import io
import json
import os
import re
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from stat import S_ISDIR
from typing import Any

import tabwright_common
from tabwright_common.files import DRAFT_PREFIX, atomic_write, draft_name
from tabwright_common.parquet import parquet_files

from . import limits
from .seals import SETTLED_SECONDS, install, is_sound, seal_of

KEY_LENGTH = 32
ALWAYS_HASH_BELOW = 1 << 20
# A session may mount a table long after loading it.
RECENT_SECONDS = 24 * 3600
EVICT_EVERY_SECONDS = 600


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:KEY_LENGTH]


@functools.cache
def reader_version() -> str:
    """The version changes when this package or a library under it is replaced."""
    folders = Path(__file__).parent, Path(tabwright_common.__file__).parent
    files = [f for top in folders for f in sorted(top.rglob("*.*")) if f.suffix in (".py", ".toml")]
    for library in ("pandas", "pyarrow", "python_calamine", "chardet"):
        if (spec := importlib.util.find_spec(library)) and spec.origin:
            files.append(Path(spec.origin))
    return digest([(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, files)])


def signature(path: Path) -> tuple[int, ...]:
    """Give the times of the last changes, the size, and what tells one file from another."""
    stat = path.stat()
    if S_ISDIR(stat.st_mode):
        parts = {str(file.relative_to(path)): signature(file) for file in parquet_files(path)}
        written, changed, sizes, *_ = zip((0,) * 5, *parts.values(), strict=True)
        return max(written), max(changed), sum(sizes), int(digest(parts), 16), stat.st_dev
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino, stat.st_dev


def _seconds_until_settled(changed_ns: int) -> float:
    """A second write within one tick of the file system's clock would leave no trace."""
    tick = SETTLED_SECONDS if changed_ns % 1_000_000_000 == 0 else 0.03
    return changed_ns / 1e9 + tick - time.time()


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = self.drafts = folder.absolute()
        self.make_folder()
        if self.folder.stat().st_mode & 0o077:
            self.folder.chmod(0o700)

    def make_folder(self) -> None:
        """The user may delete it at any time."""
        # Folders made as parents would not be private, and the one above holds the log too.
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextlib.contextmanager
    def for_worker(self) -> Iterator["Cache"]:
        """Yield this cache with a folder for drafts, which goes even if the worker is killed."""
        self.make_folder()
        lent = copy.copy(self)
        lent.drafts = self.folder / draft_name()
        lent.drafts.mkdir()
        try:
            yield lent
        finally:
            _remove(lent.drafts)

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a draft, which takes the name and gets its seal only once it is complete."""
        self.make_folder()
        draft = self.drafts / draft_name(Path(name).suffix)
        try:
            draft.touch()
            yield draft
            install(draft, self.folder / name)
        finally:
            _remove(draft)

    def get(self, key: str) -> Any:
        """Give None for a value that is missing or damaged."""
        path = self.folder / f"{key}.json"
        try:
            checksum, _, text = path.read_bytes()[1:-1].partition(b",")
            os.utime(path)
        except FileNotFoundError:
            return None
        return json.loads(text) if text and checksum == b"%d" % zlib.crc32(text) else None

    def put(self, key: str, value: object) -> None:
        text = json.dumps(value).encode()
        self.make_folder()
        path = self.folder / f"{key}.json"
        try:
            with atomic_write(path, durable=False) as draft:
                draft.write_bytes(b"[%d,%b]" % (zlib.crc32(text), text))
        except PermissionError:
            # Windows replaces no file that another process is reading.
            if not path.exists():
                raise

    def holds(self, name: str) -> bool:
        """Tell whether the file is there and undamaged. That counts as a use of it."""
        if not is_sound(path := self.folder / name):
            return False
        with contextlib.suppress(OSError):
            os.utime(seal_of(path))
        return True

    def drop(self, name: str) -> None:
        _remove(self.folder / name)

    def content_hash(self, path: Path, if_new: Callable[[], None] = lambda: None) -> str:
        """`if_new` runs during the hashing of a large file that cannot be in the cache."""
        if path.is_dir():
            files = parquet_files(path)
            return digest([(f.relative_to(path).parts, self.content_hash(f)) for f in files])
        before = signature(path)
        if before[2] < ALWAYS_HASH_BELOW:
            return hashlib.sha256(path.read_bytes()).hexdigest()
        with path.open("rb") as file:
            start = digest(before[2], hashlib.sha256(file.read(1 << 16)).digest())
            key = digest(str(path), before, start)
            if known := self.get(key):
                return str(known)
            wait = _seconds_until_settled(max(before[:2]))
            if 0 < wait < 0.05:
                time.sleep(wait)
            file.seek(0)
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(1) as pool:
                hashed = pool.submit(_hash, file)
                if not self.get(start):
                    if_new()
                    self.put(start, True)
                content = hashed.result()
        if wait < 0.05 and signature(path) == before:
            self.put(key, content)
        return content

    def evict_now_and_then(self) -> None:
        """Eviction looks at every entry, which is too slow to do for each new one."""
        stamp = self.folder / ".evicted"
        if not stamp.exists() or stamp.stat().st_mtime < time.time() - EVICT_EVERY_SECONDS:
            stamp.touch()
            self.evict()

    def evict(self) -> None:
        entries: dict[str, list[tuple[Path, os.stat_result]]] = {}
        for path in self.folder.iterdir():
            key = path.name[:KEY_LENGTH]
            if key.startswith(DRAFT_PREFIX) or re.fullmatch(f"[0-9a-f]{{{KEY_LENGTH}}}", key):
                with contextlib.suppress(OSError):
                    # First, so that a file that has just gone leaves no empty entry.
                    stat = path.stat()
                    entries.setdefault(key, []).append((path, stat))
        used = {key: max(stat.st_mtime for _, stat in files) for key, files in entries.items()}
        total = sum(max(stat.st_size, 4096) for files in entries.values() for _, stat in files)
        for key in sorted(used, key=used.__getitem__):
            if used[key] > time.time() - RECENT_SECONDS:
                break
            if total > limits.MAX_CACHE_BYTES or key.startswith(DRAFT_PREFIX):
                for path, stat in entries[key]:
                    _remove(path)
                    total -= max(stat.st_size, 4096)


def _hash(file: io.BufferedIOBase) -> str:
    # Large blocks, since each one waits its turn for the interpreter lock.
    content, block = hashlib.sha256(), memoryview(bytearray(16 << 20))
    while size := file.readinto(block):
        content.update(block[:size])
    return content.hexdigest()


def _remove(path: Path) -> None:
    if path.is_dir():  # A conversion that was killed left its scratch folder.
        shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        if os.name == "nt":
            path.chmod(0o600)
        path.unlink()
