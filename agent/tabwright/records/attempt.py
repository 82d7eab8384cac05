"""This module holds one try at running code."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["ok", "looked", "rejected", "error", "timeout", "memory", "crashed", "no_code"]


@dataclass(frozen=True, slots=True)
class Attempt:
    """An attempt is one piece of code, and how it ended."""

    code: str
    outcome: Outcome
    reason: str = ""
    stdout: str = ""
    stderr: str = ""
    seconds: float = 0.0
    assumptions: str = ""
    """The model wrote this before the code: its reading of the question, or what it mends."""
    lane: str = ""
    """This is the plan step or vote that it belongs to, such as "step 2"."""

    @property
    def failed(self) -> bool:
        return self.outcome not in ("ok", "looked")
