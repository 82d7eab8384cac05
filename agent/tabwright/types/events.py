"""What happens while a question is answered. Front ends render these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from tabwright.types.attempt import Attempt
from tabwright.types.plan import Plan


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


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should know, and that is no part of the answer."""

    text: str
    event: Literal["notice"] = "notice"


@dataclass(frozen=True, slots=True)
class Began:
    run_id: str
    event: Literal["began"] = "began"


@dataclass(frozen=True, slots=True)
class Consulting:
    """A model call began. `lane` names the step or vote, where there are several."""

    model: str
    purpose: str
    lane: str = ""
    event: Literal["consulting"] = "consulting"


@dataclass(frozen=True, slots=True)
class Executing:
    code: str
    assumptions: str = ""
    lane: str = ""
    event: Literal["executing"] = "executing"


@dataclass(frozen=True, slots=True)
class Attempted:
    attempt: Attempt
    event: Literal["attempted"] = "attempted"


@dataclass(frozen=True, slots=True)
class Planned:
    """A plan, or what remains of one after a failed step, is about to run."""

    plan: Plan
    event: Literal["planned"] = "planned"


@dataclass(frozen=True, slots=True)
class StepEnded:
    step: int
    goal: str
    done: bool
    event: Literal["step_ended"] = "step_ended"


Event = (
    Progress | Waiting | Notice | Began | Consulting | Executing | Attempted | Planned | StepEnded
)
Listener = Callable[[Event], None]


def reporters(
    emit: Listener,
) -> tuple[Callable[[str, float, float | None], None], Callable[[str], None]]:
    """The plain `progress` and `notice` callbacks that the reader and the sandbox take."""
    return lambda *step: emit(Progress(*step)), lambda text: emit(Notice(text))
