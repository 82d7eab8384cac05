"""A conversation whose turns run in a worker thread, whatever becomes of the request."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from starlette.exceptions import HTTPException

from tabwright.api.conversations import Conversation
from tabwright.api.questions import checked_question
from tabwright.api.settings import override
from tabwright.types.errors import CancelledError, InputError, TabwrightError
from tabwright.types.events import Began, Event, Listener, Notice
from tabwright.web.schemas import NewTurn
from tabwright.web.turn import LiveTurn

logger = logging.getLogger("tabwright")


class LiveConversation:
    def __init__(self, opener: Callable[[Listener], Conversation]) -> None:
        self.turn: LiveTurn | None = None
        self.notices: list[str] = []
        self.resting = False
        self._lock = threading.Lock()
        self.talk = opener(self._hear)
        self.used = time.monotonic()

    @property
    def busy(self) -> bool:
        return self.turn is not None and self.turn.ending is None

    def begin(self, asked: NewTurn, patience: float) -> LiveTurn:
        with self._lock:
            if self.busy:
                raise HTTPException(409, "A question is under way. Wait for it, or cancel it.")
            turn, work = self._prepare(asked, patience)
            self.turn, self.resting = turn, False
        threading.Thread(target=self._work, args=(turn, work), daemon=True).start()
        return turn

    def cancel(self) -> None:
        with self._lock:
            if self.turn and self.busy:
                self.turn.cancel()
                self.talk.context.cancel()

    def rest(self) -> None:
        with self._lock:
            if not self.busy and not self.resting:
                self.talk.rest()
                self.resting = True

    def close(self) -> None:
        self.cancel()
        self.talk.close()

    def _prepare(self, asked: NewTurn, patience: float) -> tuple[LiveTurn, Callable[[], object]]:
        talk = self.talk
        if asked.code is None:
            turn = LiveTurn(checked_question(asked.question), None, patience)
            settings = override(talk.context.settings, {"plan": asked.plan})
            user = turn if asked.interactive else None
            return turn, partial(talk.ask, turn.question, settings=settings, user=user)
        if not asked.code.strip():
            raise InputError("The code is empty.")
        if asked.replaces is None:
            return LiveTurn("", None, patience), partial(talk.run, asked.code)
        replaced = next((run for run in talk.turns if run.id == asked.replaces), None)
        if replaced is None:
            raise HTTPException(409, "That run is no longer in this conversation. Reopen it.")
        turn = LiveTurn(replaced.question, replaced.id, patience)
        return turn, partial(talk.redo, replaced, asked.code)

    def _work(self, turn: LiveTurn, work: Callable[[], object]) -> None:
        try:
            try:
                work()
            finally:
                self.used = time.monotonic()
        except CancelledError:
            turn.end("cancelled")
        except TabwrightError as error:
            turn.end("error", str(error))
        except Exception as error:
            logger.exception("A question ended unexpectedly.")
            turn.end("error", f"tabwright failed with {error!r}. Its terminal has the details.")
        else:
            turn.end("finished")

    def _hear(self, event: Event) -> None:
        if (turn := self.turn) and self.busy:
            turn.note(event)
            # A cancel that came before the work began had nothing to stop.
            if isinstance(event, Began) and turn.cancelled:
                self.talk.context.cancel()
        elif isinstance(event, Notice) and event.text not in self.notices:
            self.notices.append(event.text)
