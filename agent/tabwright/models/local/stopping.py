"""This module decides when to stop a small model, whose every further token costs the user time."""

import re

_BLOCK = re.compile(r"```(\w*)[ \t]*\n(.*?)\n[ \t]*```", re.DOTALL)
_LEAST_REPEATS = 4
_LEAST_REPEATED_CHARACTERS = 240


def code_is_complete(text: str) -> bool:
    """Tell whether the text ends with a closing fence, outside reasoning and strings."""
    if not text.rstrip().endswith("```") or text.count("<think>") > text.count("</think>"):
        return False
    answer = text.rpartition("</think>")[2]
    for block in _BLOCK.finditer(answer):
        tag, code = block[1].lower(), answer[block.start(2) :]
        if tag.startswith(("py", "json")) or (not tag and re.search(r"^result =", code, re.M)):
            return code.count('"""') % 2 == 0 and code.count("'''") % 2 == 0
    return False


def is_looping(text: str) -> bool:
    tail = text[-_LEAST_REPEATED_CHARACTERS // 2 :]
    period = len(text) - len(tail) - text.rfind(tail, 0, len(text) - 1)
    span = max(period * _LEAST_REPEATS, _LEAST_REPEATED_CHARACTERS)
    return len(text) >= span and text[-span:-period] == text[-span + period :]
