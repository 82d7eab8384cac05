"""All of a turn under way is kept here, so a client may leave and come back."""

import os
import threading
from dataclasses import asdict, replace
from typing import Any, Literal

from starlette.exceptions import HTTPException

from tabwright import Cancellation, User
from tabwright.api.inputs import read_plan
from tabwright.errors import CancelledError, InputError
from tabwright.events import Attempted, Began, Event, Interpreting, Notice, Progress, Waiting
from tabwright.records.plan import Plan
from tabwright.views.wording import Words
from tabwright.web.schemas import Prompt, Reply, Turn

PRINTED_CHARACTERS = 2_000

Ending = Literal["finished", "cancelled", "error"]


class LiveTurn(User):
    """The worker thread adds events and asks; request threads read and reply."""

    def __init__(
        self, question: str, replaces: str | None, patience: float, checks: str | None = None
    ) -> None:
        self.question, self._replaces, self._patience = question, replaces, patience
        self._checks, self._words = checks, Words.like(question)
        self.version = 1
        self.cancellation = Cancellation()
        self.ending: Ending | None = None
        self.prompt: Prompt | None = None
        self._events: list[dict[str, Any]] = []
        self._run: str | None = None
        self._error: str | None = None
        self._given: Plan | str | None = None
        self._lock = threading.Condition()

    def snapshot(self) -> Turn:
        with self._lock:
            return Turn(
                version=self.version,
                state=self.ending or ("waiting" if self.prompt else "working"),
                question=self.question,
                replaces=self._replaces,
                checks=self._checks,
                events=list(self._events),
                prompt=self.prompt,
                run=self._run,
                error=self._error,
            )

    def note(self, event: Event) -> None:
        translated = self._words.translated
        match event:
            case Attempted(attempt):
                printed, reason = attempt.stdout[:PRINTED_CHARACTERS], translated(attempt.reason)
                event = Attempted(replace(attempt, reason=reason, stdout=printed, stderr=""))
            case Notice(text):
                event = Notice(translated(text))
            case Waiting(reason):
                event = replace(event, reason=translated(reason))
            case Progress(task):
                event = replace(event, task=translated(task, "task"))
        with self._lock:
            if isinstance(event, Began):
                self._run = event.run_id
            if isinstance(event, Progress):
                self._events = [e for e in self._events if e.get("task") != event.task]
            if isinstance(event, Interpreting):
                outdated = (event.event, event.lane)
                self._events = [e for e in self._events if (e["event"], e.get("lane")) != outdated]
            self._events.append(asdict(event))
            self.version += 1

    def end(self, ending: Ending, error: str | None = None) -> None:
        with self._lock:
            self.ending, self._error = ending, error and self._words.translated(error)
            self.version += 1

    def cancel(self) -> None:
        self.cancellation.cancel()
        with self._lock:
            self._settle(None)

    def take_reply(self, reply: Reply) -> None:
        with self._lock:
            if not self.prompt or self.prompt.id != reply.prompt:
                raise HTTPException(409, "That prompt no longer waits for a reply.")
            if reply.plan is None:
                self._settle((reply.text or "").strip() or None)
            elif self.prompt.kind == "plan":
                self._settle(read_plan(reply.plan))
            else:
                raise InputError("This prompt takes a text, not a plan.")

    def reply(self, question: str) -> str | None:
        given = self._ask(Prompt(id=os.urandom(6).hex(), kind="question", text=question))
        return given if isinstance(given, str) else None

    def hint(self, failure: str) -> str | None:
        text = self._words.translated(failure)
        given = self._ask(Prompt(id=os.urandom(6).hex(), kind="hint", text=text))
        return given if isinstance(given, str) else None

    def approve(self, plan: Plan) -> Plan | str | None:
        return self._ask(Prompt(id=os.urandom(6).hex(), kind="plan", plan=plan.to_json()))

    def _ask(self, prompt: Prompt) -> Plan | str | None:
        with self._lock:
            self.prompt = prompt
            self.version += 1
            # A closed tab must not hold a sandbox for ever.
            self._lock.wait_for(
                lambda: self.cancellation.cancelled or not self.prompt, self._patience
            )
            if self.prompt:
                self._settle(None)
            if self.cancellation.cancelled:
                raise CancelledError("The question was cancelled.")
            return self._given

    def _settle(self, given: Plan | str | None) -> None:
        self.prompt, self._given = None, given
        self.version += 1
        self._lock.notify_all()
