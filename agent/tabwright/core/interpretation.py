"""This module picks the model's reading of the question out of a reply that is being written."""

import re

from tabwright.core.reply import END_OF_REASONING, opening_prose, without_reasoning
from tabwright_common.text import printable, shorten

LONGEST = 600
_LOOKED_AT = 4 * LONGEST
_FENCE = re.compile(r"```|~~~")
_BEGUN_MARK = re.compile(r"(</?\w*|[`~]+)$")
# What follows a tag tells whether it is only being quoted.
_AFTER_TAG = len("```")
_LONGEST_TAG = len("</reasoning>") + _AFTER_TAG
# The chat templates of these models open the reasoning, so the reply only closes it.
_STARTS_IN_REASONING = re.compile(r"\br1\b|qwq|thinking", re.IGNORECASE)
_seen_starting_in_reasoning: set[str] = set()


def interpretation(text: str) -> str:
    """Give the prose before the code, without reasoning, as one line that is safe to show."""
    prose = _FENCE.split(opening_prose(printable(text)))[0]
    return shorten(" ".join(_BEGUN_MARK.sub("", prose).split()), LONGEST)


class Interpreter:
    """It follows one reply. Each piece takes the same time, however long the reply has grown."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._read = self._start = 0
        self._opening = self._shown = ""

    def update(self, text: str, *, is_whole: bool = False) -> str | None:
        """Take all the text so far, and give what to show if that has changed."""
        if len(text) < self._read:
            self._read = self._start = 0
        for end in END_OF_REASONING.finditer(text, max(self._read - _LONGEST_TAG, self._start)):
            is_settled = is_whole or end.end() + _AFTER_TAG <= len(text)
            if not is_settled or without_reasoning(text[self._start : end.end()]):
                continue
            if end[0].replace("/", "") not in text[: end.start()]:
                _seen_starting_in_reasoning.add(self._model)
            self._start = end.end()
        self._read = len(text)
        is_unsure = not (self._start or is_whole) and self._may_start_in_reasoning
        opening = "" if is_unsure else text[self._start : self._start + _LOOKED_AT]
        if opening == self._opening:
            return None
        before, self._opening, self._shown = self._shown, opening, interpretation(opening)
        return None if self._shown == before else self._shown

    @property
    def _may_start_in_reasoning(self) -> bool:
        model = self._model
        return model in _seen_starting_in_reasoning or bool(_STARTS_IN_REASONING.search(model))
