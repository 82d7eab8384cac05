"""These functions make any text fit to show."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, count, takewhile

_UNSAFE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)"  # commands
    r"|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Remove escape sequences, direction overrides, and controls other than tab and newline."""
    return _UNSAFE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def shorten(text: str, limit: int) -> str:
    """Cut a text to `limit` characters, the last of which then marks the cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """Give a question that offers the nearest choice, with a space before it, or nothing."""
    from difflib import get_close_matches

    by_case = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), by_case, n=1, cutoff=cutoff)
    return f" Did you mean {by_case[near[0]]!r}?" if near else ""


def unused_name(name: str, taken: Container[str], joint: str = "_") -> str:
    numbered = (f"{name}{joint}{number}" for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if candidate not in taken)


def distinct(names: Sequence[str], joint: str = "_", first: int = 2) -> list[str]:
    """Number each repeat of a name, avoiding the names that are there."""
    taken, numbers, result = set(names), dict[str, Iterator[int]](), []
    for name in names:
        if name in numbers:
            name = next(new for n in numbers[name] if (new := f"{name}{joint}{n}") not in taken)
            taken.add(name)
        numbers[name] = count(first)
        result.append(name)
    return result


def common_start(texts: Sequence[Sequence[str]]) -> list[str]:
    """Give the characters, or the words, that all of these start with."""
    alike = takewhile(lambda items: len(set(items)) == 1, zip(*texts, strict=False))
    return [items[0] for items in alike]
