"""What the core needs from a language model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from tabwright.types.events import Progress, Waiting


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Prompt:
    """One request. `system` holds what stays the same between questions, so it can be cached."""

    system: str
    messages: tuple[Message, ...]


@dataclass(frozen=True, slots=True)
class Usage:
    """Model use. `input_tokens` includes cached ones; `cost_usd` is None for an unknown price."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        costs = [usage.cost_usd for usage in (self, other) if usage.cost_usd is not None]
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            sum(costs) if costs else None,
        )


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    stop: Literal["done", "cut_off", "refused"]
    usage: Usage


Notify = Callable[[Progress | Waiting], None]


class Model(Protocol):
    """Safe to call from several threads. Creating one is instant: it loads on first use."""

    @property
    def name(self) -> str:
        """As `--model` takes it, such as `anthropic:claude-sonnet-5-6`."""

    @property
    def is_local(self) -> bool:
        """Runs on this computer, where it is slow: it gets a short prompt and no time limit."""

    @property
    def has_price(self) -> bool:
        """Whether replies carry a cost."""

    def load(self, notify: Notify) -> None:
        """Import the SDK, or download and load the weights. Does nothing the second time."""

    def complete(self, prompt: Prompt, notify: Notify) -> Reply:
        """Wait out rate limits and outages; raise `UnavailableError` when that is of no use."""
