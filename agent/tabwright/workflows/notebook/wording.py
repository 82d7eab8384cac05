"""A notebook's fixed wording, in English or Chinese."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

from tabwright.types.language import HAN, language_of

LANGUAGES = ("en", "zh")
HEADING_WIDTH = 80


@dataclass(frozen=True, slots=True)
class Words:
    language: str = "en"

    @classmethod
    def like(cls, text: str) -> Self:
        return cls(language_of(text))

    def __call__(self, key: str, /, **fields: object) -> str:
        text = _catalogue()[key][LANGUAGES.index(self.language)]
        # `row|rows` takes the form that suits the field `n`.
        text = re.sub(r"(\w+)\|(\w+)", r"\1" if fields.get("n") == 1 else r"\2", text)
        # Chinese sets Latin text and numbers off with a space, but not its own words.
        filled = text.replace(" ", "\0").format(**fields)
        return re.sub(f"(?<={HAN})\0(?={HAN})", "", filled).replace("\0", " ")

    def listed(self, items: Iterable[object], most: int = 8) -> str:
        names = list(map(str, items))
        text = self("comma").join(names[:most])
        return self("and_more", items=text, n=len(names) - most) if len(names) > most else text

    def sentences(self, *sentences: str) -> str:
        return ("" if self.language == "zh" else " ").join(filter(None, sentences))


def heading_and_rest(goal: str) -> tuple[str, str]:
    """A goal's first sentence, and what that leaves unsaid."""
    goal = " ".join(goal.split())
    stop = re.search(r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bNo)\.(?: |$)|。|(?<=\?) |(?<=？)", goal)
    first, rest = (goal[: stop.start()], goal[stop.end() :].strip()) if stop else (goal, "")
    limit = HEADING_WIDTH // 2 if Words.like(first).language == "zh" else HEADING_WIDTH
    if not first or len(first) <= limit:
        return (first, rest) if first else (goal[:limit], goal)
    if clause := re.match(rf"(.{{8,{limit}}}?)(?:[,;:] | \(|[，；：（])", first):
        return clause[1], goal
    return re.sub(r" \S{,20}$", "", first[:limit]) + "…", goal


@cache
def _catalogue() -> dict[str, list[str]]:
    return tomllib.loads((files(__package__) / "wording.toml").read_text("utf-8"))
