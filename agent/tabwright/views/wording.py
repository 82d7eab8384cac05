"""All fixed wording is in this folder's TOML files. `tabwright_common.wording` explains them."""

import re
from functools import cache, partial
from pathlib import Path
from typing import Self

from tabwright.views.language import language_of
from tabwright_common.wording import FIELD, Wording


class Words(Wording):
    folder = Path(__file__).parent

    @classmethod
    def like(cls, text: str) -> Self:
        return cls(language_of(text))

    def translated(self, text: str, group: str = "message") -> str:
        """Put a lower layer's English into this language, as far as messages.toml knows it."""
        for key, pattern in _patterns(group) if self.language != "en" else ():
            text = pattern.sub(partial(self._reworded, key), text)
        return text

    def _reworded(self, key: str, found: re.Match[str]) -> str:
        fields = found.groupdict()
        text = self(key, **fields)
        return text.removesuffix("。") if fields.get("stop") == "" else text


ENGLISH = Words()


@cache
def _patterns(group: str) -> list[tuple[str, re.Pattern[str]]]:
    """A message may have lost its full stop to a sentence that quotes it."""
    patterns = []
    for key in (key for key in ENGLISH.entries if key.startswith(f"{group}.")):
        english = ENGLISH.entries[key][0]
        body = english.removesuffix(".")
        pieces = FIELD.split(body)
        pattern = re.escape(pieces[0])
        for name, after in zip(pieces[1::4], pieces[4::4], strict=True):
            field = r"\d(?:[\d,.]*\d)?" if name == "n" else ".+?" if after else ".+"
            pattern += f"(?P<{name}>{field}){re.escape(after)}"
        patterns.append((key, re.compile(pattern + r"(?P<stop>\.?)" * (body != english))))
    return patterns
