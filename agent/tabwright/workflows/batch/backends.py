"""A backend answers a batch's questions, in this process or on a cluster."""

from collections.abc import Callable
from typing import Protocol

from tabwright.core.budget import CostLimit
from tabwright.core.context import DataContext
from tabwright.core.lease import SandboxLease, sandbox_options
from tabwright.core.model_choice import choose_model
from tabwright.events import Listener
from tabwright.settings import Settings
from tabwright.workflows.batch import asking

HOSTED_WORKERS = 4


class Backend(Protocol):
    model: str
    size: int
    """This says how many questions to ask at once, unless the user says."""

    def get_ready(self) -> None:
        """Raise when no question could be answered."""

    def ask(
        self,
        context: DataContext,
        request: asking.BatchRequest,
        cost_limit: CostLimit,
        stopped: Callable[[], bool],
    ) -> asking.BatchOutcome:
        """Many threads call this. The run is in the caller's log when it returns."""

    def cancel(self) -> None:
        """Stop what `DataContext.cancel` does not reach."""

    def close(self) -> None: ...


class LocalBackend:
    ask = staticmethod(asking.ask)

    def __init__(self, settings: Settings, emit: Listener) -> None:
        self._model, self._emit = choose_model(settings), emit
        choose_model(settings, "planner")
        choose_model(settings, "confirmer")
        self.model, self.is_local = self._model.name, self._model.is_local
        # A model on this computer answers one at a time, and fastest when prompts start alike.
        self.size = 1 if self.is_local else HOSTED_WORKERS
        self._lease = SandboxLease(sandbox_options(settings), emit)

    def get_ready(self) -> None:
        self._lease.opening()
        self._model.load(self._emit)
        self._lease.sandbox()

    def cancel(self) -> None:
        pass

    def close(self) -> None:
        self._lease.release()
