"""This module defines the local model as the core sees it."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tabwright.errors import InputError, ModelSetupError
from tabwright.events import Progress
from tabwright.models.base import Model, Notify
from tabwright.models.local.stopping import code_is_complete, is_looping
from tabwright.models.messages import chat_messages
from tabwright.records.calls import Prompt, Reply, Usage

if TYPE_CHECKING:
    from tabwright.models.local.engine import Engine

_THREADS_VARIABLE = "TABWRIGHT_LOCAL_THREADS"
_MOST_THREADS = 256
_MAX_REPLY_TOKENS = 1024
_EXTRA = ("xllamacpp", "gguf", "huggingface_hub")


class LocalModel(Model):
    is_local = True

    def __init__(self, source: str, variables: Mapping[str, str], cache: Path) -> None:
        self.name = f"local:{source}"
        self._source = source
        self._cache = cache
        self._threads = _thread_count(variables.get(_THREADS_VARIABLE))
        self._engine: Engine | None = None
        self._busy = threading.Lock()
        self._progress: Progress | None = None

    def load(self, notify: Notify) -> None:
        if self._engine is None:
            with self._turn(notify):
                self._loaded_engine(notify)

    def complete(self, prompt: Prompt, notify: Notify) -> Reply:
        with self._turn(notify):
            return _generate(self._loaded_engine(notify), prompt, notify)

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

    def _loaded_engine(self, notify: Notify) -> "Engine":
        if self._engine is not None:
            return self._engine
        if not all(map(find_spec, _EXTRA)):
            raise ModelSetupError(
                'The local model needs an extra: pip install "tabwright[local]". '
                "Or set ANTHROPIC_API_KEY or OPENAI_API_KEY to use a hosted model."
            )
        from tabwright.models.local.engine import Engine, default_threads
        from tabwright.models.local.weights import prepare_weights

        def share(event: object) -> None:
            if isinstance(event, Progress):
                self._progress = event
                notify(event)

        weights = prepare_weights(self._source, self._cache, share)
        share(Progress("Loading the local model"))
        self._engine = Engine(weights, self._threads or default_threads())
        self._progress = None
        return self._engine


def _generate(engine: "Engine", prompt: Prompt, notify: Notify) -> Reply:
    request = {
        "messages": chat_messages(prompt),
        "max_tokens": _MAX_REPLY_TOKENS,
        "temperature": 0,
        "cache_prompt": True,
        "return_progress": True,
        # A reply that is stopped early never reaches the chunk that holds the usage.
        "timings_per_token": True,
    }
    text, usage = "", Usage(calls=1)
    stop: Literal["done", "cut_off"] = "cut_off"
    with closing(engine.stream(request)) as chunks:
        for chunk in chunks:
            if reading := chunk.get("prompt_progress"):
                notify(Progress("Reading the prompt", reading["processed"], reading["total"]))
                continue
            if counts := chunk.get("timings"):
                usage = Usage(1, counts["cache_n"] + counts["prompt_n"], counts["predicted_n"])
                notify(Progress("Writing the reply", usage.output_tokens))
            choice = chunk["choices"][0]
            text += choice["delta"].get("content") or ""
            if choice.get("finish_reason") == "stop" or code_is_complete(text):
                stop = "done"
                break
            if is_looping(text):
                break
    return Reply(text, stop, usage)


def _thread_count(text: str | None) -> int | None:
    if text is None:
        return None
    if not (text.isdecimal() and len(text) <= 3 and 0 < int(text) <= _MOST_THREADS):
        raise InputError(f"{_THREADS_VARIABLE} must be a number from 1 to {_MOST_THREADS}.")
    return int(text)
