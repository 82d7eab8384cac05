"""Every model, ours or a user's, is a subclass of `Model`."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from tabwright.events import Progress, Waiting
from tabwright.records.calls import Prompt, Reply

Notify = Callable[[Progress | Waiting], None]


class Model(ABC):
    """This is a language model. Making one is instant, and several threads may call it at once."""

    name = "custom"
    """The log shows this name."""
    is_local = False
    """A slow model on this computer gets a short prompt and no time limit."""

    @property
    def has_price(self) -> bool:
        """Its replies carry a cost, which `max_cost` needs."""
        return False

    def load(self, notify: Notify) -> None:
        """Do any slow preparation. This is called before each request, outside the time limit."""
        return

    @abstractmethod
    def complete(self, prompt: Prompt, notify: Notify) -> Reply:
        """Answer one request. Raise `UnavailableError` when waiting would not help."""
