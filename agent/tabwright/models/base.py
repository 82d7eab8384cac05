"""Every model, ours or a user's, is a subclass of `Model`."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from tabwright.events import Notice, Progress, Waiting, Writing
from tabwright.records.calls import Prompt, Reply

ModelEvent = Progress | Waiting | Notice | Writing
Notify = Callable[[ModelEvent], None]


class Model(ABC):
    """This is a language model. Making one is instant, and several threads may call it at once."""

    name = "custom"
    """The log shows this name."""
    is_local = False
    """A slow model on this computer gets a short prompt and no time limit."""
    sends_to = ""
    """If prompts leave this computer, this is the host that gets them, and the user is told."""

    @property
    def has_price(self) -> bool:
        """Its replies carry a cost, which `max_cost` needs."""
        return False

    def load(self, notify: Notify) -> None:
        """Do any slow preparation. This is called before each request, outside the time limit."""
        return

    @abstractmethod
    def complete(self, prompt: Prompt, notify: Notify) -> Reply:
        """Answer one request. Raise `UnavailableError` when waiting would not help.

        To stream, call `notify(events.Writing(text))` with all the text so far.
        """
