"""These records hold one call of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["coder", "planner", "confirmer"]
"""This is what a model is called for. Each role may have a model of its own."""
Effort = Literal["none", "low", "medium", "high", "xhigh", "max"]
Stop = Literal["done", "cut_off", "refused"]

HARD_THINKING: tuple[Effort, ...] = ("high", "xhigh", "max")
USUAL_REPLY_TOKENS, LONG_REPLY_TOKENS = 16_000, 32_000
STATES_FOLDER = "model-states"
"""What the local model has read of its prompts is kept here, in the home folder."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Prompt:
    """A prompt is one request. `system` stays the same between questions, so it can be cached."""

    system: str
    messages: tuple[Message, ...]
    effort: Effort | None = None
    """The user wants this much thinking. None leaves it to the model."""
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The user wants these further fields in the request."""
    reply_tokens: int | None = None
    """It is set once a reply to this question has been cut off, to a limit above the last."""
    lasting: str = ""
    """If more than `system` stays the same between questions, that part ends with this text."""
    seed: int | None = None
    """It is set when the likeliest reply has failed, for a greedy model to draw another."""

    @property
    def room(self) -> int:
        """The reply may take this many tokens, with its thinking."""
        usual = LONG_REPLY_TOKENS if self.effort in HARD_THINKING else USUAL_REPLY_TOKENS
        return self.reply_tokens or usual


@dataclass(frozen=True, slots=True)
class Usage:
    """`input_tokens` includes cached ones, and `cost_usd` is None for an unknown price."""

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
    """A model gives its `text`, why it stopped, and what it used."""

    text: str
    stop: Stop = "done"
    usage: Usage = Usage(calls=1)
    reason: str = ""
    """This is what the service said of a refusal."""
