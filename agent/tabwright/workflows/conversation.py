"""The questions of a conversation build on each other, in one kernel."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tabwright.core.caller import Caller
from tabwright.core.context import DataContext
from tabwright.core.data import Data
from tabwright.core.execute import Cell, KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.prompts.history import correction_strength, rule_of
from tabwright.core.sql import as_code
from tabwright.errors import InputError
from tabwright.methods.confirm import confirmed
from tabwright.records.plan import Plan
from tabwright.records.run import Run
from tabwright.records.solution import KernelState, Solution
from tabwright.workflows.approved.answering import answer_with_approved
from tabwright.workflows.replay import same_data, with_changed_answers
from tabwright.workflows.script import run_code

if TYPE_CHECKING:
    from tabwright.workflows.why.comparison import Request


class Conversation:
    """Its state is the code of its answered turns, so a turn that fails leaves no trace."""

    def __init__(
        self,
        context: DataContext,
        turns: Sequence[Run] = (),
        *,
        resumable: bool = True,
        branch: bool = False,
    ) -> None:
        self.context = context
        self.turns = list(turns)
        self.id = (turns[-1].conversation if turns and not branch else None) or os.urandom(6).hex()
        self._resumable = resumable
        self._slot = KernelSlot()
        self._one_at_a_time = threading.RLock()

    @property
    def state(self) -> KernelState:
        return _task_after(self.turns, "").after

    def ask(self, question: str, caller: Caller, plan: Plan | None = None) -> Run:
        def work(job: Job) -> Solution:
            return answer_with_approved(job, self._slot, _task_after(self.turns, question), plan)

        return self._turn("ask", question, work, caller)

    def confirm(self, run_id: str, caller: Caller) -> Run:
        """Get a second solution for a turn, or else the last answer. Its value stays as it is."""
        with self._one_at_a_time:
            found = [t for t in self.turns if t.solution.answered and run_id in ("", t.id)]
            if not found or not found[-1].question:
                raise InputError("There is no answer to a question here that could be checked.")
            place, run = self.turns.index(found[-1]), self.context.store.run(found[-1].id)
            if not same_data(run.inputs, self.context.dataset):
                raise InputError("The data has changed since that answer. Ask again instead.")

            def work(job: Job) -> Solution:
                task = _task_after(self.turns[:place], run.question)
                return confirmed(job, task, lambda: run.solution, may_change=False)

            check = self.context.perform("confirm", run.question, work, caller=caller)
            run = replace(run, solution=check.solution)
            self.context.store.end_run(run)
            self.turns[place] = _without_attempts(run)
            return run

    def run(self, code: str, question: str, caller: Caller) -> Run:
        """Take a turn whose code the user wrote, in Python or in SQL."""

        def work(job: Job) -> Solution:
            cell = Cell(as_code(code, [t.name for t in job.dataset.tables]), question=question)
            return run_code(job, self._slot, cell, self.state)

        return self._turn("run", question, work, caller)

    def why(self, request: "Request", language: str, caller: Caller) -> Run:
        from tabwright.workflows.why.answering import explain, explaining

        cell = explaining(self.context, request, language)
        return self._turn(
            "why", cell.question, lambda job: explain(job, self._slot, cell, self.state), caller
        )

    def redo(self, run_id: str, code: str, caller: Caller) -> Run:
        """Run other code from the state before a turn.

        An answer takes the place of that turn and of those after it. A failure changes nothing.
        """
        with self._one_at_a_time:
            turns, answered = self.turns, False
            turn = next((turn for turn in turns if turn.id == run_id), None)
            if turn is None:
                raise InputError(f"The answer {run_id} is not in this conversation.")
            self.turns = turns[: turns.index(turn)]
            try:
                run = self.run(code, turn.question, caller)
                answered = run.solution.answered
                return run
            finally:
                if not answered:
                    self.turns = turns
                    self._save_head()

    def undo(self) -> Run | None:
        """Take back the last answer, and the turns after it that found none."""
        with self._one_at_a_time:
            answered = [n for n, turn in enumerate(self.turns) if turn.solution.answered]
            if not answered:
                return None
            undone = self.turns[answered[-1]]
            del self.turns[answered[-1] :]
            self._save_head()
            return undone

    def last_correction(self) -> str | None:
        """Give the last turn as a rule worth remembering, if it corrected an earlier one."""
        if len(self.turns) < 2 or not self.turns[-1].solution.answered:
            return None
        turn = (self.turns[-1].question, self.turns[-1].solution)
        return rule_of(*turn) if correction_strength(*turn) == 2 else None

    def add(self, data: Data) -> None:
        with self._one_at_a_time:
            self.context.add(data)
            self._slot.close()

    def rest(self) -> None:
        """Give the kernel and the sandbox back. The next turn rebuilds the state."""
        with self._one_at_a_time:
            self._slot.close()
            self.context.lease.release()

    def close(self) -> None:
        self.context.cancel()
        self.rest()

    def _turn(
        self, kind: str, question: str, work: Callable[[Job], Solution], caller: Caller
    ) -> Run:
        with self._one_at_a_time:
            run = self.context.perform(
                kind,
                question,
                lambda job: with_changed_answers(job, self.turns, work(job)),
                caller=caller,
                conversation=self.id if self._resumable else None,
                follows=self.turns,
            )
            self.turns.append(_without_attempts(run))
            self._save_head()
            return run

    def _save_head(self) -> None:
        if self._resumable:
            self.context.store.set_head(self.id, self.turns[-1].id if self.turns else None)


def _task_after(turns: Sequence[Run], question: str) -> Task:
    state = tuple(cell for turn in turns for cell in turn.solution.state_left())
    return Task(question, state, tuple((turn.question, turn.solution) for turn in turns))


def _without_attempts(run: Run) -> Run:
    """What was printed is in the log, and a long conversation need not hold it too."""
    return replace(run, solution=replace(run.solution, attempts=()))
