"""This module defines the local model as the core sees it."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from tabwright.errors import InputError, ModelSetupError
from tabwright.events import Progress
from tabwright.models.base import Model, Notify
from tabwright.records.calls import STATES_FOLDER, Prompt, Reply

if TYPE_CHECKING:
    from tabwright.models.local.writer import Writer

_THREADS_VARIABLE = "TABWRIGHT_LOCAL_THREADS"
_MOST_THREADS = 256
_EXTRA = ("xllamacpp", "gguf", "huggingface_hub")


class LocalModel(Model):
    is_local = True

    def __init__(self, source: str, variables: Mapping[str, str], home: Path) -> None:
        self.name = f"local:{source}"
        self._source = source
        self._home = home
        self._threads = _thread_count(variables.get(_THREADS_VARIABLE))
        self._writer: Writer | None = None
        self._busy = threading.Lock()
        self._progress: Progress | None = None

    def load(self, notify: Notify) -> None:
        if self._writer is None:
            with self._turn(notify):
                self._loaded(notify)

    def complete(self, prompt: Prompt, notify: Notify) -> Reply:
        with self._turn(notify):
            return self._loaded(notify).reply(prompt, notify)

    @contextmanager
    def _turn(self, notify: Notify) -> Iterator[None]:
        """Let in one caller at a time. Those who wait for a download see its progress too."""
        while not self._busy.acquire(timeout=0.25):
            if progress := self._progress:
                notify(progress)
        try:
            yield
        finally:
            self._progress = None
            self._busy.release()

    def _loaded(self, notify: Notify) -> "Writer":
        if self._writer is not None:
            return self._writer
        if not all(map(find_spec, _EXTRA)):
            raise ModelSetupError(
                'The local model needs an extra: pip install "tabwright[local]". '
                "Or set ANTHROPIC_API_KEY or OPENAI_API_KEY to use a hosted model."
            )
        from tabwright.models.local.engine import Engine, default_threads
        from tabwright.models.local.states import States
        from tabwright.models.local.weights import prepare_weights
        from tabwright.models.local.writer import Writer

        def share(event: object) -> None:
            if isinstance(event, Progress):
                self._progress = event
                notify(event)

        weights = prepare_weights(self._source, self._home / "models", share)
        share(Progress("Loading the local model"))
        folder = self._home / STATES_FOLDER
        engine = Engine(weights, self._threads or default_threads(), folder)
        self._writer = Writer(engine, States(folder, engine.identity))
        self._progress = None
        return self._writer


def _thread_count(text: str | None) -> int | None:
    if text is None:
        return None
    if not (text.isdecimal() and len(text) <= 3 and 0 < int(text) <= _MOST_THREADS):
        raise InputError(f"{_THREADS_VARIABLE} must be a number from 1 to {_MOST_THREADS}.")
    return int(text)
