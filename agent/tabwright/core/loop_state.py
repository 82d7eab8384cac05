"""This module keeps the history of one loop, and decides what comes next. It does no I/O."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from tabwright.core.budget import MAX_LOOKS
from tabwright.core.execute import Tried
from tabwright.core.slicing import self_contained
from tabwright.records.attempt import Attempt
from tabwright.records.calls import Role
from tabwright.records.solution import KernelState, Solution
from tabwright.views.wording import Words
from tabwright_sandbox.protocol.execution import Execution
from tabwright_sandbox.protocol.warning import AnswerWarning

# A mended answer that brings one of these in is worse than the answer that it replaces.
GRAVE = frozenset({"not_from_data", "empty_or_nan"})
# Only the user can say whether the data is at fault, and a model would mend a tie into a list.
FOR_THE_USER = frozenset(
    {
        *("not_checked", "tie", "repeated_rows", "outlier", "mixed_units", "zero_for_missing"),
        *("stuck_value", "incomplete_period"),
    }
)
STUCK, GIVE_UP = 2, 3
MAX_DEFENCE = 400


@dataclass(frozen=True, slots=True)
class Task:
    """This is what one loop is to do."""

    question: str
    after: KernelState = ()
    history: tuple[tuple[str, Solution], ...] = ()
    """These are earlier questions of the conversation, with what became of them."""
    template: str = "question"
    variables: dict[str, object] = field(default_factory=dict)
    lane: str = ""
    role: Role = "coder"
    code: str | None = None
    """This is code to try before any model is asked. Its warnings are shown, not sent back."""
    check: Callable[[Solution], AnswerWarning | None] | None = None
    """An objection to an answer goes back to the model, like an error."""
    strict: bool = False
    """An objection that outlasts the repairs fails the task, rather than becoming a warning."""
    repairs: bool = True
    takes_replies: bool = True
    takes_hints: bool = True
    hears_prose: Callable[[str, bool], Solution | str | None] | None = None
    """It gets a reply with no code, and whether that is a second one. It may accept or fault it."""
    approved: str = ""
    """This tells the model of approved answers that it may call."""
    prepares: Callable[["Task", str], str | Solution] | None = None
    """It gives the model's code with what that needs of them, or answers in its place."""

    def variant(self, template: str, lane: str, **variables: object) -> "Task":
        """Give the same task, with a template that adds to its own."""
        variables |= self.variables | {"base": self.template}
        lane = ", ".join(filter(None, [self.lane, lane]))
        return replace(self, template=template, variables=variables, lane=lane)


@dataclass(frozen=True, slots=True)
class Round:
    """This is one reply, what became of it, and what the model is told about it."""

    result: Tried
    feedback: Literal["repair", "look", "review", "question", "none"]
    repeats: int = 1
    """This says how many times running this code, error or output has come."""
    warnings: tuple[AnswerWarning, ...] = ()
    user_text: str = ""


class LoopState:
    def __init__(self, task: Task, max_failures: int) -> None:
        self.task, self.words = task, Words.like(task.question)
        self.rounds: list[Round] = []
        self.cells: tuple[str, ...] = ()
        self.looks = 0
        self.ending: Solution | None = None
        self.standing: Solution | None = None
        """This is an answer that was sent back, and that stands unless a better one comes."""
        self._max_failures = max_failures
        self._failures = 0
        self._reviewed = False
        self._in_review = False

    @property
    def kernel_state(self) -> KernelState:
        return self.task.after + self.cells

    def is_stood_by(self, code: str | None) -> bool:
        """Tell whether a reply to a warning defends the answer instead of mending it."""
        if not self.rounds or self.rounds[-1].feedback != "review":
            return False
        assert self.standing
        return code is None or _same_code(code, self.standing.cells[-1])

    def record(self, result: Tried) -> None:
        attempt, execution = result.attempt, result.execution
        if execution is None or attempt.failed:
            self._fail(Round(result, "repair", self._repeats(result)), attempt.reason)
        elif attempt.outcome == "looked":
            self._look(result)
        elif execution.stop:
            self.rounds.append(Round(result, "question"))
            self.ending = self._solution(attempt, status=execution.stop.status)
            self.ending = replace(self.ending, reason=execution.stop.text)
        else:
            self._judge(
                result, answer_of(execution, self.cells, attempt.code, self._assumptions(attempt))
            )

    def stop(self, reason: str) -> None:
        last = self.rounds[-1].result.attempt if self.rounds else Attempt("", "no_code")
        failure = replace(self._solution(last, status="failed"), reason=reason)
        self.ending = failure if self.task.strict else self.standing or failure

    def stand_by(self, defence: str = "") -> None:
        """Keep the answer that was sent back. It has no verdict yet if warnings sent it back."""
        assert self.standing
        said = dict.fromkeys([self.standing.assumptions, defence[:MAX_DEFENCE]])
        self.standing = replace(self.standing, assumptions="\n".join(filter(None, said)))
        if self._in_review:
            self._in_review = False
            self._settle(self.standing)
        else:
            self.ending = self.standing

    def hear(self, text: str) -> None:
        """Go on with the user's reply or hint, and a new allowance of repairs."""
        self.rounds[-1] = replace(self.rounds[-1], user_text=text, repeats=0)
        self.ending, self._failures, self._in_review = None, 0, False

    def solution(self) -> Solution:
        assert self.ending
        attempts = tuple(round.result.attempt for round in self.rounds)
        return replace(self.ending, attempts=attempts + self.ending.attempts)

    def _fail(self, round: Round, reason: str) -> None:
        self.rounds.append(round)
        self._failures += 1
        if self._in_review:
            self.stand_by()
        elif round.repeats >= GIVE_UP:
            self.stop(self.words("same_failure", reason=reason))
        elif self._failures >= self._max_failures:
            self.stop(self.words("no_answer_after", n=self._failures, reason=reason))

    def _look(self, result: Tried) -> None:
        if self.looks >= MAX_LOOKS:
            reason = f"The code only printed, and all {MAX_LOOKS} looks are used."
            self.record(Tried(replace(result.attempt, outcome="error", reason=reason)))
            return
        self.rounds.append(Round(result, "look", self._repeats(result)))
        self.cells += (result.attempt.code,)
        self.looks += 1
        self._failures = 0
        codes = [round.result.attempt.code for round in self.rounds[-GIVE_UP:]]
        if self.rounds[-1].repeats >= GIVE_UP and all(_same_code(c, codes[0]) for c in codes):
            self.stop(self.words("only_printed"))

    def _judge(self, result: Tried, answer: Solution) -> None:
        given = self.task.code is not None and not self.rounds
        mendable = tuple(filter(_is_mendable, answer.warnings))
        if self._in_review and self.standing and _graver(answer, self.standing):
            answer = self.standing
        elif mendable and not (self._reviewed or given) and self._max_failures > 1:
            self.rounds.append(Round(result, "review", warnings=mendable))
            self.standing, self._reviewed, self._in_review = answer, True, True
            return
        self._in_review = False
        self.rounds.append(Round(result, "none"))
        self._settle(answer)

    def _settle(self, answer: Solution) -> None:
        """Accept an answer, unless the task's own check objects to it."""
        self.standing = answer
        objection = self.task.check(answer) if self.task.check else None
        if objection is None:
            self.ending = answer
            return
        self.standing = replace(answer, warnings=(*answer.warnings, objection))
        round = replace(self.rounds.pop(), feedback="review", warnings=(objection,), repeats=1)
        self._fail(round, objection.message)

    def _solution(
        self, attempt: Attempt, status: Literal["failed", "cannot_answer", "needs_input"]
    ) -> Solution:
        return Solution(status, code=attempt.code, assumptions=self._assumptions(attempt))

    def _assumptions(self, attempt: Attempt) -> str:
        earlier = [round.result.attempt for round in self.rounds]
        first = next((a.assumptions for a in earlier if a.code and a.assumptions), "")
        return "\nRevised: ".join(filter(None, dict.fromkeys([first, attempt.assumptions])))

    def _repeats(self, result: Tried) -> int:
        if not self.rounds or self.rounds[-1].feedback not in ("repair", "look"):
            return 1
        last = self.rounds[-1]
        return last.repeats + 1 if _same_again(last.result, result) else 1


def answer_of(
    execution: Execution, looks: tuple[str, ...], code: str, assumptions: str
) -> Solution:
    is_chart = execution.value is None
    return Solution(
        "answered",
        value=execution.chart_data if is_chart else execution.value,
        is_chart=is_chart,
        code=self_contained(looks, code),
        cells=(*looks, code),
        assumptions=assumptions,
        warnings=execution.warnings,
        receipt=execution.receipt,
        figures=execution.figures,
    )


def _is_mendable(warning: AnswerWarning) -> bool:
    return warning.kind not in FOR_THE_USER or bool((warning.values or {}).get("mendable"))


def _graver(new: Solution, old: Solution) -> bool:
    return bool(GRAVE & ({w.kind for w in new.warnings} - {w.kind for w in old.warnings}))


def _same_code(one: str, other: str) -> bool:
    return one.strip() == other.strip()


def _same_again(last: Tried, new: Tried) -> bool:
    before, now = last.attempt, new.attempt
    if before.outcome != now.outcome:
        return False
    if now.outcome == "no_code":
        return before.assumptions == now.assumptions
    if _same_code(before.code, now.code):
        return True
    if now.outcome == "looked":
        return before.stdout == now.stdout
    errors = [result.execution and result.execution.error for result in (last, new)]
    if errors[0] and errors[1]:
        return (errors[0].type, errors[0].message) == (errors[1].type, errors[1].message)
    # Every time-out reads the same, whatever the code did.
    return now.outcome in ("rejected", "error") and before.reason == now.reason
