"""A solution is what a method made of a question. Its field names are a stored format."""

import math
from dataclasses import dataclass, field
from typing import Literal

from tabwright.records.attempt import Attempt
from tabwright.records.plan import PlanStep
from tabwright_sandbox.protocol.execution import Figure, Receipt
from tabwright_sandbox.protocol.warning import AnswerWarning
from tabwright_sandbox.values.value import Value

Status = Literal["answered", "failed", "cannot_answer", "needs_input", "interpreted"]
"""An `interpreted` question got checked prose about earlier answers, and has no value."""
REPLIED = ("answered", "interpreted")
Trust = Literal["verified", "confirmed", "unconfirmed", "doubtful"]
# These warnings are about prose, a chart's looks or the way to the value, and not the value itself.
BESIDE_THE_VALUE = frozenset(
    {
        *("not_checked", "not_verified", "not_confirmed", "no_explanation", "unproven_number"),
        *(
            "false_claim",
            "own_code",
            "replanned",
            "cut_axis",
            "missing_glyph",
            "outlier_scale",
            "unsorted_line",
        ),
    }
)


@dataclass(frozen=True, slots=True)
class GivenValue:
    """This is a value that is handed to a kernel as a variable, rather than computed there."""

    name: str
    value: Value


class AnswerCell(str):
    """This code gave an answer, which it should give again when its kernel is rebuilt."""

    solution: "Solution"


KernelState = tuple[str | GivenValue, ...]
"""This is all that a kernel has been through, in order. Equal states hold equal variables."""


@dataclass(frozen=True, slots=True)
class Rival:
    """This is what another solution gave, or some of the votes agreed on."""

    votes: int
    code: str
    value: Value | None
    reason: str = ""
    receipt: Receipt = field(default_factory=Receipt)

    def as_solution(self) -> "Solution":
        status: Status = "answered" if self.value else "failed"
        return Solution(status, self.reason, self.value, code=self.code, receipt=self.receipt)


@dataclass(frozen=True, slots=True)
class Confirmation:
    """This is how an independent solution compared. A model that saw both may settle a split."""

    outcome: Literal["agreed", "split", "settled"]
    other: Rival
    reason: str = ""
    """This is what that model held to be wrong."""


@dataclass(frozen=True, slots=True)
class VoteCount:
    agreed: int
    total: int
    rivals: tuple[Rival, ...] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool
    reason: str


@dataclass(frozen=True, slots=True)
class StatedUnit:
    """A file gives these columns in this unit or scale."""

    unit: str
    columns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class StatedTotal:
    """A file states a total in the cell at `address`, and the answer added up its parts."""

    column: str
    address: str
    stated: float
    added_up: float

    @property
    def agrees(self) -> bool:
        return math.isclose(self.stated, self.added_up, rel_tol=1e-9, abs_tol=0.005)


@dataclass(frozen=True, slots=True)
class Approval:
    """The code is that of this approved answer, with these values for its parameters."""

    name: str
    values: dict[str, str | int | float]
    path: str
    approved: str = ""
    known: tuple[str, ...] = ()
    """These warnings stood when it was approved, each as `warning_key` gives it."""


def warning_key(warning: AnswerWarning) -> str:
    return " ".join(filter(None, [warning.kind, str((warning.values or {}).get("column") or "")]))


@dataclass(frozen=True, slots=True)
class StepResult:
    step: PlanStep
    solution: "Solution"


@dataclass(frozen=True, slots=True)
class Solution:
    status: Status
    reason: str = ""
    """This says why there is no answer, or what the model asks the user."""
    value: Value | None = None
    is_chart: bool = False
    """The figures are the answer, and `value` holds the numbers drawn in them."""
    code: str = ""
    """This is the answer's code, after any looks whose variables it needs."""
    cells: tuple[str, ...] = ()
    """Replay reruns these accepted cells, looks included. A plan has none."""
    assumptions: str = ""
    attempts: tuple[Attempt, ...] = ()
    warnings: tuple[AnswerWarning, ...] = ()
    receipt: Receipt = field(default_factory=Receipt)
    figures: tuple[Figure, ...] = ()
    steps: tuple[StepResult, ...] = ()
    """These are a plan's steps, those that were not done included."""
    ballot: VoteCount | None = None
    verdict: Verdict | None = None
    explanation: str = ""
    confirmation: Confirmation | None = None
    units: tuple[StatedUnit, ...] = ()
    stated_totals: tuple[StatedTotal, ...] = ()
    approval: Approval | None = None
    builds_on: tuple[str, ...] = ()
    """Its code calls these approved answers, and does more."""
    dropped_goals: tuple[str, ...] = ()
    """The user took these sections out of a report, and other data must not bring them back."""

    @property
    def answered(self) -> bool:
        return self.status == "answered"

    @property
    def type(self) -> str | None:
        if self.is_chart:
            return "chart"
        return self.value.type if self.value else None

    @property
    def trust(self) -> Trust | None:
        if not self.answered:
            return "doubtful" if self.approval else None
        known = self.approval.known if self.approval else ()
        if any(
            w.kind not in BESIDE_THE_VALUE and warning_key(w) not in known for w in self.warnings
        ):
            return "doubtful"
        if self.approval:
            return "verified"
        checked = (s.solution for s in self.steps if s.solution.ballot or s.solution.confirmation)
        if any(step.trust == "unconfirmed" for step in checked):
            return "unconfirmed"
        if self.confirmation:
            return "confirmed" if self.confirmation.outcome == "agreed" else "unconfirmed"
        is_unanimous = self.ballot is not None and self.ballot.agreed == self.ballot.total
        return "confirmed" if is_unanimous else "unconfirmed"

    @property
    def whole_code(self) -> str:
        """A plan's listing names each step's value, but has to say which one is the answer."""
        if self.steps and self.answered and not self.is_chart:
            return f"{self.code.rstrip()}\n\nresult = {self.steps[-1].step.variable}"
        return self.code

    def state_left(self) -> KernelState:
        """Give what a follow-up question finds in its kernel because of this answer."""
        if not self.answered:
            return ()
        if not self.steps:
            last = [AnswerCell(code) for code in self.cells[-1:]]
            for cell in last:
                cell.solution = self
            return (*self.cells[:-1], *last)
        values = {done.step.variable: done.solution.value for done in self.steps}
        values["result"] = self.value
        return tuple(GivenValue(name, value) for name, value in values.items() if value)
