"""Who answers a batch's questions: this process, or a cluster."""

from collections.abc import Callable
from typing import Protocol

from tabwright.core.context import Context
from tabwright.core.job import choose_model
from tabwright.core.lease import Lease, sandbox_options
from tabwright.types.budget import Purse
from tabwright.types.events import Listener
from tabwright.types.settings import Settings
from tabwright.workflows.batch import asking

HOSTED_WORKERS = 4


class Crew(Protocol):
    model: str
    size: int
    """How many questions to ask at once, unless the user says."""

    def get_ready(self) -> None:
        """Raises when no question could be answered."""

    def ask(
        self, context: Context, request: asking.Request, purse: Purse, stopped: Callable[[], bool]
    ) -> asking.Outcome:
        """Called from many threads. The run is in the caller's log when it returns."""

    def cancel(self) -> None:
        """Stop what `Context.cancel` does not reach."""

    def close(self) -> None: ...


class LocalCrew:
    ask = staticmethod(asking.ask)

    def __init__(self, settings: Settings, emit: Listener) -> None:
        self._model, self._emit = choose_model(settings), emit
        choose_model(settings, planner=True)
        self.model, self.is_local = self._model.name, self._model.is_local
        # A model on this computer answers one at a time, and fastest when prompts start alike.
        self.size = 1 if self.is_local else HOSTED_WORKERS
        self._lease = Lease(sandbox_options(settings), emit)

    def get_ready(self) -> None:
        self._lease.opening()
        self._model.load(self._emit)
        self._lease.sandbox()

    def cancel(self) -> None:
        pass

    def close(self) -> None:
        self._lease.release()
