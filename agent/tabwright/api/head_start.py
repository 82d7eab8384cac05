"""Start the slow parts of one command before the rest of tabwright is imported.

Start-up is mostly imports, and those of one process take turns at the interpreter lock.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager

from tabwright.core.lease import SandboxLease, sandbox_options
from tabwright.events import Listener
from tabwright.settings import Settings
from tabwright_common.threads import in_background

# A larger file is read in the open, with its progress bar.
MOST_BYTES = 2 << 20
# Enough to import Docker's SDK. A build or a slow engine goes on in the background.
LAUNCH_SECONDS = 0.3


@contextmanager
def early_sandbox(settings: Settings, emit: Listener, files: Sequence[str] = ()) -> Iterator[None]:
    """A context that is opened inside finds this sandbox under way, and reports its faults."""
    lease = SandboxLease(sandbox_options(settings, files), emit)
    try:
        wait([lease.opening()], LAUNCH_SECONDS)
        yield
    finally:
        lease.release()


def read_ahead(files: Sequence[str], settings: Settings, for_model: bool) -> Callable[[], None]:
    """Have a worker fill the cache. The function given back waits for it, and `for_model` loads
    the model's SDK meanwhile.

    Nothing depends on it: what could not be read is read again, with its error.
    """
    if not _are_small(files):
        return lambda: None
    from tabwright.core.data import read_data

    reading = in_background(lambda: read_data(files, settings, lambda event: None))

    def finish() -> None:
        from tabwright.core.model_choice import choose_model

        if for_model and not (model := choose_model(settings)).is_local:
            in_background(lambda: model.load(lambda event: None))
        wait([reading])

    return finish


def _are_small(files: Sequence[str]) -> bool:
    plain = bool(files) and all(name != "-" and os.path.isfile(name) for name in files)
    return plain and sum(map(os.path.getsize, files)) <= MOST_BYTES
