"""This module makes large libraries quicker to import."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """An SDK's import makes thousands of classes and no garbage; collecting doubles its time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This moves the new objects to the oldest generation without visiting them.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
