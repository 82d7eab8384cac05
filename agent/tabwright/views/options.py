"""Messages name an option as Python does, such as `memory=2g`. A front end respells it."""

import re
from collections.abc import Callable
from typing import Any

from tabwright.settings import OPTIONS

Spelling = Callable[[str], str]

# These arguments of the API's functions are flags too.
_ARGUMENTS = (
    "base by data fail_under force how language measure name notebook out output per prune "
    "question report resume scheduler time tolerance"
)
_NAMED = re.compile(rf"`({'|'.join([*OPTIONS, *_ARGUMENTS.split()])})=([^`\n]*)`")
_MESSAGES = ("reason", "error", "message", "detail", "not_saved")
_DATA = ("value", "previous", "expected", "sample", "values", "exact")


def as_flags(text: str) -> str:
    def flag(option: re.Match[str]) -> str:
        name, value = option[1].replace("_", "-"), option[2]
        return {"True": f"--{name}", "False": f"--no-{name}"}.get(
            value, f"--{name} {value}".rstrip()
        )

    return _NAMED.sub(flag, text)


def respelt(form: Any, spell: Spelling = as_flags) -> Any:
    """Respell the messages in a JSON form, and leave the user's data as it is."""
    if isinstance(form, list | tuple):
        return [respelt(item, spell) for item in form]
    if not isinstance(form, dict):
        return form
    texts = {key: spell(form[key]) for key in _MESSAGES if isinstance(form.get(key), str)}
    return {
        key: item if key in _DATA else respelt(item, spell) for key, item in form.items()
    } | texts
