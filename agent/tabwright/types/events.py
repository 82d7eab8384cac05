"""What happens while a question is answered. Front ends render these."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Progress:
    """Slow preparation: a download, a build, a large file. `total` is None when unknown."""

    task: str
    done: float = 0
    total: float | None = None
    event: Literal["progress"] = "progress"


@dataclass(frozen=True, slots=True)
class Waiting:
    """A pause for a rate limit or an outage is about to begin."""

    reason: str
    seconds: float
    event: Literal["waiting"] = "waiting"
