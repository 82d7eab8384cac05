"""One document, from which the notebook, the page, the workbook and the script are rendered.

All its text is plain. Each writer escapes it for its own format.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from tabwright_sandbox.execution import Figure
from tabwright_sandbox.value import Value


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    tone: Literal["plain", "aside", "warning"] = "plain"
    label: str = ""


@dataclass(frozen=True, slots=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Grid:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True)
class Output:
    printed: str = ""
    value: Value | None = None
    figures: tuple[Figure, ...] = ()
    drawn: Value | None = None
    """The numbers in the figures, where those are the answer."""


@dataclass(eq=False, slots=True)
class Code:
    role: Literal["parameters", "setup", "load", "link", "answer"]
    """Only an `answer` holds code from a model or the user."""
    body: str
    shown: str = ""
    """An expression to end on, which a notebook displays and a script prints."""
    output: Output | None = None

    @property
    def source(self) -> str:
        return f"{self.body}\n{self.shown}" if self.shown else self.body


Block = Text | Bullets | Grid | Code


@dataclass(frozen=True, slots=True)
class Section:
    role: Literal["findings", "data", "answer", "caveats"]
    heading: str
    blocks: tuple[Block, ...]
    level: int = 2


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    lead: tuple[Text, ...]
    sections: tuple[Section, ...]
    language: str
    words: Callable[..., str]
    """Fixed wording in the document's language, by key."""
    metadata: dict[str, Any]

    def blocks(self) -> Iterator[Block]:
        yield from self.lead
        for section in self.sections:
            yield from section.blocks
