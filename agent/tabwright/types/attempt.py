"""One try at running code."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["ok", "looked", "rejected", "error", "timeout", "memory", "crashed", "no_code"]


@dataclass(frozen=True, slots=True)
class Attempt:
    code: str
    outcome: Outcome
    reason: str = ""
    stdout: str = ""
    stderr: str = ""
    seconds: float = 0.0
    assumptions: str = ""
    """What the model wrote before the code: its reading of the question, or what it mends."""
    lane: str = ""
    """The plan step or vote that it belongs to, such as "step 2"."""

    @property
    def failed(self) -> bool:
        return self.outcome not in ("ok", "looked")
