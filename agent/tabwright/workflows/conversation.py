"""Questions that build on each other, in one kernel."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

from tabwright.core.context import Context
from tabwright.core.execute import Cell, Workspace
from tabwright.core.job import Job
from tabwright.core.prompts.history import correction_strength, rule_of
from tabwright.core.trail import Task
from tabwright.types.events import Listener
from tabwright.types.plan import Plan
from tabwright.types.run import Run
from tabwright.types.settings import Settings
from tabwright.types.solution import Solution, State
from tabwright.types.user import User
from tabwright.workflows.answering import answer
from tabwright.workflows.script import run_code


class Conversation:
    """Its state is the code of its answered turns, so a turn that fails leaves no trace."""

    def __init__(
        self, context: Context, turns: Sequence[Run] = (), *, resumable: bool = True
    ) -> None:
        self.context = context
        self.turns = list(turns)
        self.id = (turns[-1].conversation if turns else None) or os.urandom(6).hex()
        self._resumable = resumable
        self._workspace = Workspace()
        self._one_at_a_time = threading.RLock()

    @property
    def state(self) -> State:
        return tuple(cell for turn in self.turns for cell in turn.solution.handed_on())

    def ask(
        self,
        question: str,
        *,
        plan: Plan | None = None,
        settings: Settings | None = None,
        user: User | None = None,
        emit: Listener | None = None,
        svg: bool = False,
    ) -> Run:
        def work(job: Job) -> Solution:
            job.wants_svg = svg
            history = tuple((turn.question, turn.solution) for turn in self.turns)
            return answer(job, self._workspace, Task(question, self.state, history), plan)

        return self._turn("ask", question, work, settings, user, emit)

    def run(
        self, code: str, question: str = "", *, emit: Listener | None = None, svg: bool = False
    ) -> Run:
        """A turn whose code the user wrote."""

        def work(job: Job) -> Solution:
            job.wants_svg = svg
            return run_code(job, self._workspace, Cell(code, question=question), self.state)

        return self._turn("run", question, work, None, None, emit)

    def redo(self, turn: Run, code: str) -> Run:
        """Run other code from the state before a turn.

        An answer takes the place of that turn and of those after it. A failure changes nothing.
        """
        with self._one_at_a_time:
            turns, answered = self.turns, False
            self.turns = turns[: [earlier.id for earlier in turns].index(turn.id)]
            try:
                run = self.run(code, turn.question)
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
        """The last turn as a rule worth remembering, if it corrected an earlier one."""
        if len(self.turns) < 2 or not self.turns[-1].solution.answered:
            return None
        turn = (self.turns[-1].question, self.turns[-1].solution)
        return rule_of(*turn) if correction_strength(*turn) == 2 else None

    def rest(self) -> None:
        """Give the kernel and the sandbox back. The next turn rebuilds the state."""
        with self._one_at_a_time:
            self._workspace.close()
            self.context.lease.release()

    def close(self) -> None:
        self.context.cancel()
        self.rest()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _turn(
        self,
        kind: str,
        question: str,
        work: Callable[[Job], Solution],
        settings: Settings | None,
        user: User | None,
        emit: Listener | None,
    ) -> Run:
        with self._one_at_a_time:
            run = self.context.perform(
                kind,
                question,
                work,
                settings=settings,
                user=user,
                emit=emit,
                conversation=self.id if self._resumable else None,
                follows=self.turns[-1].id if self.turns else None,
            )
            # What was printed is in the log; a long conversation need not hold it too.
            self.turns.append(replace(run, solution=replace(run.solution, attempts=())))
            self._save_head()
            return run

    def _save_head(self) -> None:
        if self._resumable:
            self.context.store.set_head(self.id, self.turns[-1].id if self.turns else None)
