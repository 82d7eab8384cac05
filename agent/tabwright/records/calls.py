"""These records hold one call of a model."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["coder", "planner", "confirmer"]
"""This is what a model is called for. Each role may have a model of its own."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Prompt:
    """A prompt is one request. `system` stays the same between questions, so it can be cached."""

    system: str
    messages: tuple[Message, ...]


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
    stop: Literal["done", "cut_off", "refused"] = "done"
    usage: Usage = Usage(calls=1)
