"""This module holds one reason to reject code."""

from dataclasses import dataclass
from typing import Literal

Rule = Literal[
    "syntax",
    "size",
    "magic",
    "import",
    "file",
    "network",
    "process",
    "dynamic-code",
    "internals",
    "extension",
    "setting",
]


@dataclass(frozen=True, slots=True)
class Violation:
    line: int
    rule: str
    """This is a `Rule`, or "bandit-" and the number of one of bandit's tests."""
    message: str

    def __str__(self) -> str:
        return f"line {self.line} [{self.rule}]: {self.message}"


def one_line(text: str, limit: int = 80) -> str:
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:limit])
    return shown + "..." * (len(text) > limit)
