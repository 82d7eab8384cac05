"""This module picks the passages of the documents that bear on a question."""

import textwrap
from collections.abc import Iterator, Sequence

from ..dataset import Document
from .facts import escaped, literal
from .matching import COMMON_WORDS
from .ranking import rank, terms_of

PASSAGE_CHARACTERS, MOST_PASSAGES = 900, 10


def whole_text(document: Document) -> str:
    return f"document {literal(document.name)}, whole:\n{escaped(document.text)}"


def passages_for(documents: Sequence[Document], question: str, room: int) -> dict[str, str]:
    """Give, by the name of each document, the text to show of it."""
    cut = [(document.name, *passage) for document in documents for passage in _passages(document)]
    kept = []
    asked = {term[:5] for term in terms_of(question) if term not in COMMON_WORDS}
    for number in rank(question, cut, (0.5, 2, 1))[:MOST_PASSAGES]:
        name, heading, text = cut[number]
        # One word in common with a long question is chance.
        if (
            len(asked) > 6
            and len(asked & {term[:5] for term in terms_of(heading + " " + text)}) < 2
        ):
            continue
        if (size := len(name) + len(heading) + len(escaped(text)) + 40) <= room:
            kept.append(number)
            room -= size
    shown: dict[str, str] = {}
    for name, heading, text in (cut[number] for number in sorted(kept)):
        start = shown.get(name, f"from the document {literal(name)}:")
        under = "" if text.startswith(heading) else f"{heading} … "
        shown[name] = f"{start}\n… {escaped(under + text)}"
    return shown


def _passages(document: Document) -> Iterator[tuple[str, str]]:
    """Give each passage with the heading that it stands under."""
    heading, lines, size = "", list[str](), 0
    for whole in filter(str.strip, document.text.splitlines()):
        is_long = len(whole) > PASSAGE_CHARACTERS
        for line in textwrap.wrap(whole, PASSAGE_CHARACTERS) if is_long else [whole]:
            if lines and (line.startswith("#") or size + len(line) > PASSAGE_CHARACTERS):
                yield heading, "\n".join(lines)
                lines, size = [], 0
            heading = line[:100] if line.startswith("#") else heading
            lines.append(line)
            size += len(line)
    yield heading, "\n".join(lines)
