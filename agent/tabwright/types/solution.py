"""What a method made of a question. The log stores these, so field names are a stored format."""

from dataclasses import dataclass, field
from typing import Literal

from tabwright.types.attempt import Attempt
from tabwright.types.plan import PlanStep
from tabwright_sandbox.execution import Concern, Figure, Receipt
from tabwright_sandbox.value import Value

Status = Literal["answered", "failed", "cannot_answer", "needs_input"]


@dataclass(frozen=True, slots=True)
class Given:
    """A value that is handed to a kernel as a variable, rather than computed there."""

    name: str
    value: Value


State = tuple[str | Given, ...]
"""All that a kernel has been through, in order. Equal states hold equal variables."""


@dataclass(frozen=True, slots=True)
class Rival:
    """A value on which some of the votes agreed, other than the winning one."""

    votes: int
    code: str
    value: Value | None
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Ballot:
    agreed: int
    total: int
    rivals: tuple[Rival, ...] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool
    reason: str


@dataclass(frozen=True, slots=True)
class StepResult:
    step: PlanStep
    solution: "Solution"


@dataclass(frozen=True, slots=True)
class Solution:
    status: Status
    reason: str = ""
    """Why there is no answer, or what the model asks the user."""
    value: Value | None = None
    is_chart: bool = False
    """The figures are the answer, and `value` holds the numbers drawn in them."""
    code: str = ""
    """The answer's code, after any looks whose variables it needs."""
    cells: tuple[str, ...] = ()
    """Every accepted cell, looks included, as replay reruns them. Empty for a plan."""
    assumptions: str = ""
    attempts: tuple[Attempt, ...] = ()
    warnings: tuple[Concern, ...] = ()
    receipt: Receipt = field(default_factory=Receipt)
    figures: tuple[Figure, ...] = ()
    steps: tuple[StepResult, ...] = ()
    """A plan's steps, those that were not done included."""
    ballot: Ballot | None = None
    verdict: Verdict | None = None
    explanation: str = ""

    @property
    def answered(self) -> bool:
        return self.status == "answered"

    @property
    def type(self) -> str | None:
        if self.is_chart:
            return "chart"
        return self.value.type if self.value else None

    def handed_on(self) -> State:
        """What a follow-up question finds in its kernel because of this answer."""
        if not self.answered:
            return ()
        if not self.steps:
            return self.cells
        values = {done.step.variable: done.solution.value for done in self.steps}
        values["result"] = self.value
        return tuple(Given(name, value) for name, value in values.items() if value)


def plain_concern(kind: str, message: str) -> Concern:
    """A warning raised on the host, whose masked form says no more than its kind."""
    return Concern(kind, message, masked=kind)
