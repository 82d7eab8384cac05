"""This module keeps on disk what the engine computed from the start of a prompt.

A state is named after its own checksum, and listed by a file of its tokens that is written last.
So processes need no lock, and a damaged state never reaches llama.cpp, which it could crash.
The list only helps to choose: llama.cpp uses a state as far as its tokens equal the prompt's.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tabwright_common.files import DRAFT_PREFIX, atomic_write, draft_name, file_sha256
from tabwright_common.private import make_private_folder

MOST_BYTES = 2 << 30
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class State:
    path: Path
    shared: int
    """This many of its first tokens are those that were asked for."""


class States:
    """These are the states of one model on one engine. A fault of the disk only costs time."""

    def __init__(self, folder: Path, maker: str, most_bytes: int = MOST_BYTES) -> None:
        self._folder = folder
        self._maker = hashlib.sha256(ascii(maker).encode()).hexdigest()[:16]
        self._most_bytes = most_bytes

    def nearest(self, tokens: Sequence[int], better_than: int = 0) -> State | None:
        """Give the whole, undamaged state that shares the longest start with `tokens`."""
        found = [State(path, shared_start(held, tokens)) for path, held in self._listed()]
        for state in sorted(found, key=lambda state: -state.shared):
            if state.shared <= better_than:
                break
            with suppress(OSError):
                if state.path.name == self._name_of(state.path):
                    os.utime(state.path)
                    return state
            _remove(state.path)
        return None

    def keep(self, tokens: Sequence[int], write: Callable[[Path], bool]) -> None:
        """`write` puts the state of `tokens` in a file, and tells whether all of it was written."""
        draft = self._folder / draft_name(".state")
        with suppress(OSError):
            make_private_folder(self._folder)
            try:
                draft.touch(0o600)
                if write(draft):
                    path = draft.replace(self._folder / self._name_of(draft))
                    with atomic_write(path.with_suffix(".tokens"), durable=False) as listing:
                        listing.write_text(json.dumps(tokens))
            finally:
                draft.unlink(missing_ok=True)
        self._trim()

    def _name_of(self, path: Path) -> str:
        return f"{self._maker}-{file_sha256(path)[:32]}.state"

    def _listed(self) -> Iterator[tuple[Path, list[int]]]:
        for listing in self._folder.glob(f"{self._maker}-*.tokens"):
            with suppress(OSError, ValueError, TypeError):
                yield listing.with_suffix(".state"), list(json.loads(listing.read_bytes()))

    def _trim(self) -> None:
        """Drop the states used longest ago, of any model, and drafts that a killed process left."""
        files = []
        for path in self._folder.glob("*.state"):
            with suppress(OSError):
                files.append((path.stat(), path))
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            is_old = status.st_mtime < time.time() - _ABANDONED_SECONDS
            is_abandoned = is_old and path.name.startswith(DRAFT_PREFIX)
            total += 0 if is_abandoned else status.st_size
            if is_abandoned or total > self._most_bytes:
                _remove(path)


def shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _remove(state: Path) -> None:
    for path in (state.with_suffix(".tokens"), state):
        with suppress(OSError):
            path.unlink()
