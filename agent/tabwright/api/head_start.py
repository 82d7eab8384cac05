"""Read small files in a second process, while this one imports the model's SDK.

Both are mostly imports, which in one process would take turns at the interpreter lock.
"""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from tabwright.core.background import in_background
from tabwright.core.data import read_data
from tabwright.core.job import choose_model
from tabwright.types.settings import Settings

# A larger file is read in the open, with its progress bar.
MOST_BYTES = 2 << 20


def read_ahead(files: Sequence[str], settings: Settings) -> Callable[[], None] | None:
    """Start filling the cache, and give the function that waits for it.

    Nothing depends on it: what the other process could not read is read again, with its error.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if not can_fork or "pandas" in sys.modules or not _are_small(files):
        return None
    try:
        reader = os.fork()
    except OSError:
        return None
    if reader == 0:
        try:
            read_data(files, settings, lambda event: None)
        finally:
            os._exit(0)

    def wait() -> None:
        in_background(lambda: _load_sdk(settings))
        with suppress(ChildProcessError):
            os.waitpid(reader, 0)

    return wait


def _are_small(files: Sequence[str]) -> bool:
    plain = all(name != "-" and os.path.isfile(name) for name in files)
    return plain and sum(map(os.path.getsize, files)) <= MOST_BYTES


def _load_sdk(settings: Settings) -> None:
    model = choose_model(settings)
    if not model.is_local:
        model.load(lambda event: None)
