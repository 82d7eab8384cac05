"""This module has the engine write a reply, and read as little of the prompt as it can."""

import re
from contextlib import closing
from typing import Any

from tabwright.events import Progress, Writing
from tabwright.models.base import Notify
from tabwright.models.failures import too_long
from tabwright.models.local.engine import Engine
from tabwright.models.local.states import States, shared_start
from tabwright.models.local.stopping import code_is_complete, is_looping
from tabwright.models.messages import chat_messages, sendable
from tabwright.records.calls import Prompt, Reply, Stop, Usage

_MAX_REPLY_TOKENS = 1024
_SAMPLING = {"temperature": 0.9, "top_k": 40, "top_p": 1, "min_p": 0.05}
# Fewer tokens than this are read in a moment, and are not worth a file.
_FEW_TOKENS = 16
# Some chat formats open with the date, which would outdate every state at midnight.
_OPENING_DATE = re.compile(r"\A(.{0,200}?)^Today Date: [^\n]*\n", re.DOTALL | re.MULTILINE)


class Writer:
    """It serves one caller at a time."""

    def __init__(self, engine: Engine, states: States) -> None:
        self.engine = engine
        self._states = states
        self._held: list[int] = []
        """The engine is known to have read these tokens."""

    def reply(self, prompt: Prompt, notify: Notify) -> Reply:
        plain = self.engine.without_controls
        messages = [turn | {"content": plain(turn["content"])} for turn in chat_messages(prompt)]
        text = _OPENING_DATE.sub(r"\1", self.engine.as_text(messages))
        tokens = self.engine.tokens(text)
        if len(tokens) >= (room := self.engine.context_tokens):
            raise too_long(f"({len(tokens):,} tokens, with room for {room:,})")
        last_to_keep = plain(sendable(prompt.lasting or prompt.system)).strip()
        before, lasting, _ = text.partition(last_to_keep)
        kept = shared_start(self.engine.tokens(before + lasting), tokens) if lasting else 0
        self._read_lasting(tokens[:kept], len(tokens), notify)
        return self._continue(tokens, prompt.seed, notify)

    def _read_lasting(self, tokens: list[int], total: int, notify: Notify) -> None:
        """Take what the disk has of these tokens, read the rest, and keep them for next time."""
        held = shared_start(self._held, tokens)
        self._held = []
        if state := self._states.nearest(tokens, better_than=held + _FEW_TOKENS):
            held = state.shared if self.engine.restore(state.path) else 0
        if len(tokens) - held >= _FEW_TOKENS:
            with closing(self.engine.stream(tokens, n_predict=0)) as chunks:
                for chunk in chunks:
                    _report_reading(chunk, total, notify)
            self._states.keep(tokens, self.engine.save)

    def _continue(self, tokens: list[int], seed: int | None, notify: Notify) -> Reply:
        text, written = "", 0
        stop: Stop = "cut_off"
        options = {"temperature": 0} if seed is None else {**_SAMPLING, "seed": seed}
        with closing(self.engine.stream(tokens, n_predict=_MAX_REPLY_TOKENS, **options)) as chunks:
            for chunk in chunks:
                if _report_reading(chunk, len(tokens), notify):
                    continue
                self._held = tokens
                text, written = text + chunk["content"], chunk["tokens_predicted"]
                notify(Progress("Writing the reply", written))
                notify(Writing(text))
                if chunk.get("stop_type") == "eos" or code_is_complete(text):
                    stop = "done"
                    break
                if is_looping(text):
                    break
        return Reply(text, stop, Usage(1, len(tokens), written))


def _report_reading(chunk: dict[str, Any], total: int, notify: Notify) -> bool:
    if reading := chunk.get("prompt_progress"):
        notify(Progress("Reading the prompt", reading["processed"], total))
    return bool(reading)
