"""Servers differ in the fields that they take. This module learns them from their complaints."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from tabwright.models.failures import Rejection
from tabwright.records.calls import Effort

Body = dict[str, Any]

LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
# A complaint about a field holds the words beside it.
EFFORT_FIELDS = {
    "output_config": r"output_config|\beffort",
    "reasoning_effort": r"reasoning.?effort",
    "reasoning": r"\breasoning\b",
    "enable_thinking": r"enable_thinking",
    "thinking": r"\bthinking\b",
    "think": r"\bthink(ing)?\b",
}
_NEGOTIABLE = {
    **dict.fromkeys(LIMIT_FIELDS, r"max_(completion_|output_|new_)?tokens|in the completion"),
    "stream_options": r"stream_options|include_usage",
    "store": r"\bstore\b",
    **EFFORT_FIELDS,
    "stream": r"\bstream(ing)?\b|WithResponseStream",
}
_TOKEN_COUNT = re.compile(r"(?<![-\w.])\d{4,6}(?![-\w])")
_LEAST_LIMIT, _COMMON_LIMIT = 1024, 8192


def merged(base: Mapping[str, Any], changes: Mapping[str, Any], keeps_none: bool = False) -> Body:
    """Objects are merged field by field, and None takes a field away unless it is kept."""
    result = dict(base)
    for name, value in changes.items():
        if isinstance(value, Mapping):
            inner = result.get(name)
            result[name] = merged(inner if isinstance(inner, Mapping) else {}, value, keeps_none)
        elif value is None and not keeps_none:
            result.pop(name, None)
        else:
            result[name] = value
    return result


class Declined:
    """These are the fields that one server has turned down, and its limit on a reply."""

    def __init__(self) -> None:
        self.longest_reply: int | None = None
        self._fields: set[tuple[str, Effort | None]] = set()

    def add(self, name: str, effort: Effort | None = None) -> None:
        """A server that turns down one level of effort may take another."""
        self._fields.add((name, effort if name in EFFORT_FIELDS else None))

    def names(self, effort: Effort | None) -> set[str]:
        found = self._fields.copy()
        return {name for name, level in found if name not in EFFORT_FIELDS or level == effort}


def field_at_fault(rejection: Rejection, sent: Collection[str]) -> str | None:
    """Give the field that a complaint is about, if the request can do without it or with less."""
    named = (name for name, words in _NEGOTIABLE.items() if rejection.says(words))
    is_complaint = rejection.is_about_the_request
    return next((name for name in named if is_complaint and name in sent), None)


def lower_limit(rejection: Rejection, limit: int, *, is_required: bool) -> int | None:
    """Give the limit that a complaint names, or else one that nearly all servers take."""
    counts = map(int, _TOKEN_COUNT.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", rejection.message)))
    fallback = _COMMON_LIMIT if is_required and limit > _COMMON_LIMIT else None
    return max((count for count in counts if _LEAST_LIMIT <= count < limit), default=fallback)
