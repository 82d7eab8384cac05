"""These functions choose the model for a role, and fit a request to it."""

import json
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from tabwright.errors import InputError
from tabwright.models.base import Model
from tabwright.models.choice import default_provider, open_model
from tabwright.models.fields import merged
from tabwright.records.calls import Prompt, Role
from tabwright.settings import Settings

# Characters for the description of the data. A local model takes seconds for each thousand.
HOSTED_ROOM, LOCAL_ROOM = 48_000, 2_200
SHRINK_STEPS = (1, 3, 10, 30)
SMALLEST_ROOM, BRIEF_BELOW = 400, 5_000


@dataclass(frozen=True, slots=True)
class PromptSize:
    """This says how much a prompt may hold."""

    characters: int
    brief: bool
    """Use the short instructions."""
    resamples: bool = False
    """The model is greedy, so once a repair has failed, a new draw is worth more than feedback."""


def choose_model(settings: Settings, role: Role = "coder") -> Model:
    others = {"planner": settings.planner_model, "confirmer": settings.confirm_model}
    model = open_model(others.get(role) or settings.model, home=settings.home)
    if settings.max_cost is not None and not (model.has_price or model.is_local):
        raise InputError(
            f"`max_cost=` needs a price, and none is known for {model.name}. "
            "Set TABWRIGHT_PRICE to dollars per million input and output tokens, such as 3,15."
        )
    return model


def falls_back_to_local(settings: Settings) -> bool:
    return settings.model is None and default_provider() == "local"


def as_requested(prompt: Prompt, model: Model, settings: Settings) -> Prompt:
    """Add the user's wishes. Extra fields suit one provider, so another role's may get none."""
    fields: list[Any] = list(map(json.loads, settings.extra_body))
    if fields and _provider(model) != _provider(choose_model(settings)):
        fields = []
    extra_body: dict[str, Any] = reduce(partial(merged, keeps_none=True), fields, {})
    return replace(prompt, effort=settings.effort, extra_body=extra_body)


def _provider(model: Model) -> str:
    return model.name.partition(":")[0]


def prompt_sizes(model: Model, settings: Settings) -> list[PromptSize]:
    """Give the room to try first, then smaller ones for a model whose context turns out short."""
    full = settings.prompt_size or (LOCAL_ROOM if model.is_local else HOSTED_ROOM)
    rooms = dict.fromkeys(max(full // step, SMALLEST_ROOM) for step in SHRINK_STEPS)
    return [
        PromptSize(n, model.is_local or n < min(full, BRIEF_BELOW), is_built_in(model))
        for n in rooms
    ]


def is_built_in(model: Model) -> bool:
    return model.name.startswith("local:")
