"""The notebook, the page, the workbook and the script are rendered from this one document.

All its text is plain. Each writer escapes it for its own format.
"""

from dataclasses import dataclass
from typing import Any, Literal

from tabwright.views.blocks import Bullets, Grid, Text
from tabwright.views.wording import Words
from tabwright_sandbox.protocol.execution import Figure
from tabwright_sandbox.values.value import Value


@dataclass(frozen=True, slots=True)
class Output:
    printed: str = ""
    value: Value | None = None
    figures: tuple[Figure, ...] = ()
    drawn: Value | None = None
    """These are the numbers in the figures, where those are the answer."""


@dataclass(eq=False, slots=True)
class Code:
    role: Literal["parameters", "setup", "load", "link", "answer"]
    """Only an `answer` holds code from a model or the user."""
    body: str
    shown: str = ""
    """This is an expression to end on, which a notebook displays and a script prints."""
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
    words: Words
    metadata: dict[str, Any]
