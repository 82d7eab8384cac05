"""A conversation's turns run in a worker thread, whatever becomes of the request."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from starlette.exceptions import HTTPException

from tabwright import Options, Session
from tabwright.api.inputs import checked_question
from tabwright.errors import CancelledError, InputError, TabwrightError
from tabwright.events import Event, Notice
from tabwright.web.catalog import Catalog
from tabwright.web.schemas import NewTurn
from tabwright.web.turn import LiveTurn
from tabwright.web.views import forget_views

logger = logging.getLogger("tabwright")


class LiveConversation:
    def __init__(self, opener: Callable[..., Session]) -> None:
        self.turn: LiveTurn | None = None
        self.notices: list[str] = []
        self.resting = False
        self._lock = threading.Lock()
        self.talk = opener(listener=self._hear)
        self.used = time.monotonic()
        self._catalog: Catalog | None = None

    @property
    def busy(self) -> bool:
        return self.turn is not None and self.turn.ending is None

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None or self._catalog.dataset is not self.talk.dataset:
            self._catalog = Catalog(self.talk.dataset)
        return self._catalog

    @contextmanager
    def between_turns(self) -> Iterator[None]:
        with self._lock:
            if self.busy:
                raise HTTPException(409, "A question is under way. Wait for it, or cancel it.")
            yield

    def begin(self, asked: NewTurn, patience: float) -> LiveTurn:
        with self.between_turns():
            turn, work = self._prepare(asked, patience)
            self.turn, self.resting = turn, False
        threading.Thread(target=self._work, args=(turn, work), daemon=True).start()
        return turn

    def cancel(self) -> None:
        with self._lock:
            if self.turn and self.busy:
                self.turn.cancel()

    def rest(self) -> None:
        with self._lock:
            if not self.busy and not self.resting:
                self.talk.release()
                self.resting = True

    def close(self) -> None:
        self.cancel()
        self.talk.close()

    def _prepare(self, asked: NewTurn, patience: float) -> tuple[LiveTurn, Callable[[], object]]:
        talk = self.talk
        if asked.check is not None:
            turn = LiveTurn("", None, patience, checks=asked.check)
            check = partial(talk.confirm, asked.check, cancel=turn.cancellation)
            return turn, partial(_amend, check)
        if asked.why is not None:
            turn = LiveTurn("", None, patience)
            return turn, partial(talk.why, **asked.why.model_dump(), cancel=turn.cancellation)
        if asked.code is None:
            turn = LiveTurn(checked_question(asked.question), None, patience)
            options: Options = {"cancel": turn.cancellation}
            if asked.plan is not None:
                options["plan"] = asked.plan
            if asked.confirm is not None:
                options["confirm"] = asked.confirm
            if asked.interactive:
                options["user"] = turn
            return turn, partial(talk.ask, turn.question, **options)
        if not asked.code.strip():
            raise InputError("The code is empty.")
        replaced = next((answer for answer in talk.answers if answer.id == asked.replaces), None)
        if asked.replaces and replaced is None:
            raise HTTPException(409, "That run is no longer in this conversation. Reopen it.")
        turn = LiveTurn(replaced.question if replaced else "", asked.replaces, patience)
        work = partial(talk.run, replaces=asked.replaces or "", cancel=turn.cancellation)
        return turn, partial(work, asked.code)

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
        elif isinstance(event, Notice) and event.text not in self.notices:
            self.notices.append(event.text)


def _amend(check: Callable[[], object]) -> None:
    check()
    forget_views()
