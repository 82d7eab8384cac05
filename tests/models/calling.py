"""One call of a model, as the tests of the adapters make it."""

import pytest

from tabwright.records.calls import Message, Prompt

hosted = pytest.mark.parametrize("api", ["anthropic", "openai"])
every_api = pytest.mark.parametrize("api", ["anthropic", "openai", "ollama"])


def ask(model, text="哪个地区？", notify=lambda event: None, **wishes):
    return model.complete(Prompt("The rules.", (Message("user", text),), **wishes), notify)


def pauses_in(events):
    return [event.seconds for event in events if event.event == "waiting"]
