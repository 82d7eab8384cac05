"""One reason to reject code."""

from dataclasses import dataclass
from typing import Literal

Rule = Literal[
    "syntax", "size", "magic", "import", "file", "network", "process", "dynamic-code", "internals"
]


@dataclass(frozen=True, slots=True)
class Finding:
    line: int
    rule: str
    """A `Rule`, or "bandit-" and the number of one of bandit's tests."""
    message: str
    """What is wrong, and what to do instead."""

    def __str__(self) -> str:
        return f"line {self.line} [{self.rule}]: {self.message}"


def one_line(text: str, limit: int = 80) -> str:
    """Text from the code, made fit to quote in a message."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:limit])
    return shown + "..." * (len(text) > limit)
