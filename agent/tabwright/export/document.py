"""Every format is rendered from this one document: to be run, or to be read.

All its text is plain. Each writer escapes it for its own format.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tabwright.views.blocks import Bullets, Grid, Text, ValueLayout
from tabwright.views.warnings import worded
from tabwright.views.wording import Words
from tabwright_sandbox.protocol.execution import Figure
from tabwright_sandbox.protocol.warning import AnswerWarning
from tabwright_sandbox.values.value import Value

ROWS_IN_SECTION = 15
ORIGIN = "tabwright-report-"
"""A run's id follows this in every format, so that a report can be found again and revised."""


@dataclass(frozen=True, slots=True)
class Output:
    printed: str = ""
    value: Value | None = None
    figures: tuple[Figure, ...] = ()
    drawn: Value | None = None
    """These are the numbers in the figures, where those are the answer."""
    units: Mapping[str, str] = field(default_factory=dict)
    is_told: bool = False
    """The text beside it gives its value in words."""

    @property
    def is_long(self) -> bool:
        """A section would cut it, or a table within it."""
        if self.value is None or self.is_told:
            return False
        return bool(self.value.preview(ROWS_IN_SECTION) != self.value.preview(ROWS_IN_SECTION + 1))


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


@dataclass(frozen=True, slots=True)
class KeyFigure:
    name: str
    value: str
    before: str = ""
    change: str = ""


@dataclass(frozen=True, slots=True)
class KeyFigures:
    items: tuple[KeyFigure, ...]
    period: str = ""
    period_before: str = ""

    def comparison(self, figure: KeyFigure, words: Words) -> str:
        fields = {"change": figure.change, "before": figure.before, "period": self.period_before}
        return words("against", **fields) if figure.before else ""

    def grid(self, words: Words) -> Grid:
        header = (words("figure"), self.period or words("figure_value"), self.period_before)
        width = 4 if self.period_before else 2
        rows = [(one.name, one.value, one.before, one.change)[:width] for one in self.items]
        return Grid((*header, words("change"))[:width], rows, (False, True, True, True)[:width])


Prose = Text | Bullets | Grid
Block = Prose | KeyFigures | Code | Output
Readable = Prose | KeyFigures | Figure


@dataclass(frozen=True, slots=True)
class Section:
    role: Literal["figures", "findings", "working", "answer", "caveats", "data", "method"]
    """A `working` is only for running. What a reader needs of it is in the appendix."""
    heading: str
    blocks: tuple[Block, ...]
    level: int = 2
    topic: str = ""
    """This is a short name for a section whose heading is its takeaway."""

    @property
    def in_appendix(self) -> bool:
        return self.role in ("data", "method")


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    lead: tuple[Text, ...]
    sections: tuple[Section, ...]
    language: str
    words: Words
    metadata: dict[str, Any]

    @property
    def origin(self) -> str:
        return f"{ORIGIN}{self.metadata['runs'][-1]}"

    def to_run(self) -> Iterator[tuple[Section, list[Prose | Code]]]:
        """Give each cell once and in its order, with the prose around it."""
        for section in self.sections:
            blocks = [
                block.grid(self.words) if isinstance(block, KeyFigures) else block
                for block in section.blocks
                if not (isinstance(block, Output) or (section.in_appendix and type(block) is Code))
            ]
            yield section, blocks

    def to_read(self, rows: int, columns: int = 30) -> Iterator[tuple[Section, list[Readable]]]:
        """Give what the code found in place of the code. The appendix has tables of `rows` rows."""
        layout = ValueLayout(self.words, rows, columns, rounded=True)
        for section in (section for section in self.sections if section.role != "working"):
            blocks: list[Readable] = []
            for block in section.blocks:
                if isinstance(block, Code) and section.in_appendix:
                    blocks.append(Text(block.source, "code"))
                elif isinstance(block, Code) and block.output and block.role == "answer":
                    output = block.output
                    # A chart stands for its long table, which the appendix has.
                    brief = (
                        replace(output, value=None)
                        if output.is_told or (output.is_long and output.figures)
                        else output
                    )
                    blocks += _shown(brief, replace(layout, rows=ROWS_IN_SECTION))
                elif isinstance(block, Output):
                    blocks += _shown(block, layout)
                elif not isinstance(block, Code):
                    blocks.append(block)
            yield section, blocks


def for_reader(warning: AnswerWarning, words: Words) -> str:
    """Word a warning for someone who has no code: without its line, and without advice."""
    text = worded(replace(warning, line=None), words, earlier=None, advice=False).message
    return text.replace("`", "")


def _shown(output: Output, layout: ValueLayout) -> Iterator[Readable]:
    yield from output.figures
    if output.value:
        yield from layout.with_units(output.units).of(output.value)
    elif output.printed and not output.figures:
        yield Text(output.printed.rstrip(), "printed")
