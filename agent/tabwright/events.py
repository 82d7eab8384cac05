"""These events tell what happens while a question is answered. Front ends render them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tabwright.records.attempt import Attempt

if TYPE_CHECKING:
    # It brings in the readers, which a command imports only once its sandbox is under way.
    from tabwright.records.plan import Plan


@dataclass(frozen=True, slots=True)
class Progress:
    """Something slow is being prepared, such as a download. `total` is None when unknown."""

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
    """This is something that the user should know, and that is no part of the answer."""

    text: str
    event: Literal["notice"] = "notice"


@dataclass(frozen=True, slots=True)
class Writing:
    """A `Model` reports all its text so far with this. Listeners get `Interpreting` instead."""

    text: str
    event: Literal["writing"] = "writing"


@dataclass(frozen=True, slots=True)
class Began:
    run_id: str
    event: Literal["began"] = "began"


@dataclass(frozen=True, slots=True)
class CallingModel:
    """A model call began. `lane` names the step or vote, where there are several."""

    model: str
    purpose: str
    lane: str = ""
    event: Literal["consulting"] = "consulting"
    sends_to: str = ""
    """This is the host that gets the prompt, if it leaves this computer."""


@dataclass(frozen=True, slots=True)
class Interpreting:
    """This is the model's reading of the question so far. It replaces the lane's earlier text."""

    text: str
    lane: str = ""
    event: Literal["interpreting"] = "interpreting"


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

    plan: "Plan"
    event: Literal["planned"] = "planned"


@dataclass(frozen=True, slots=True)
class StepEnded:
    step: int
    goal: str
    done: bool
    event: Literal["step_ended"] = "step_ended"


@dataclass(frozen=True, slots=True)
class BatchProgress:
    """This says how far a batch has come."""

    total: int
    done: int
    resumed: int
    scored: int
    correct: int
    cost: float | None
    seconds_left: float | None
    event: Literal["batch_progress"] = "batch_progress"


Event = (
    Progress
    | Waiting
    | Notice
    | Writing
    | Began
    | CallingModel
    | Interpreting
    | Executing
    | Attempted
    | Planned
    | StepEnded
    | BatchProgress
)
Listener = Callable[[Event], None]


def reporters(
    emit: Listener,
) -> tuple[Callable[[str, float, float | None], None], Callable[[str], None]]:
    return lambda *step: emit(Progress(*step)), lambda text: emit(Notice(text))
