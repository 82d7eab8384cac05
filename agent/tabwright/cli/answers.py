"""This module renders the view of an answer in the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.table import Table

from tabwright.api.answer import Answer, record_of
from tabwright.cli.screen import code_block, console, listing, plain, section
from tabwright.cli.tables import FittedTable
from tabwright.views.answer import ROWS_OF_A_PART, Part, answer_view
from tabwright.views.blocks import Grid, Picture, Text, ValueLayout
from tabwright.views.options import as_flags
from tabwright.views.wording import Words
from tabwright_sandbox.values.value import Value

ROWS_SHOWN, ANY_WIDTH = 30, 1 << 20
STYLES = {"value": "bold", "aside": "dim", "warning": "yellow", "error": "red"}


def view_of(answer: Answer) -> list[Part]:
    return answer_view(record_of(answer), Words.like(answer.question), as_flags)


def show_answer(
    answer: Answer, parts: Iterable[Part] = (), saved: Sequence[Path] = (), whole: str = ""
) -> None:
    """Show these parts of its view, or else all but the details."""
    screen, words = console(), Words.like(answer.question)
    whole = whole or words("out_or_json")
    for part in parts or (part for part in view_of(answer) if not part.detail):
        rows = ROWS_OF_A_PART if part.title else ROWS_SHOWN
        layout = ValueLayout(words, rows, ANY_WIDTH, whole=whole, units=part.units)
        body = Group(*_rendered(screen, part.blocks, layout))
        if part.key == "warnings":
            marked = (("!", block.text) for block in part.blocks if isinstance(block, Text))
            section(screen, part.title, listing(marked), "yellow")
        elif part.key == "footer":
            _show_footer(screen, part.text, [words("saved_to", path=path) for path in saved])
        elif part.title:
            section(screen, part.title, body)
        else:
            screen.print(body if part.key == "value" else Group("", body), crop=False)


def _rendered(
    screen: Console, blocks: Iterable[Text | Grid | Picture | Value], layout: ValueLayout
) -> Iterator[RenderableType]:
    for block in blocks:
        if isinstance(block, Value):
            yield from _rendered(screen, layout.of(block), layout)
        elif isinstance(block, Picture):
            path = plain(
                layout.words("labelled", label=layout.words("chart"), text=""), "bold"
            ) + plain(block.path)
            # The terminal wraps it, so that the path can be copied whole.
            path.no_wrap, path.overflow = True, "ignore"
            yield path
        elif isinstance(block, Grid) and block.header:
            yield FittedTable(block, words=layout.words)
        elif isinstance(block, Grid):
            grid = Table.grid(padding=(0, 2))
            for name, text in block.rows:
                grid.add_row(plain(name), plain(text, "bold"))
            yield grid
        elif block.tone == "code":
            yield code_block(screen, block.text)
        elif block.label:
            yield (
                plain("")
                + plain(f"{block.label} ", f"bold {STYLES[block.tone]}")
                + plain(block.text)
            )
        else:
            yield plain(block.text, STYLES.get(block.tone, ""))


def _show_footer(screen: Console, line: str, saved: Sequence[str]) -> None:
    screen.print()
    for text in saved:
        screen.print(plain(text), soft_wrap=True)
    if len(line) > screen.width and line.count(" · ") > 1:
        # It is broken where it keeps the id whole, to be copied.
        start, seconds, name = line.rsplit(" · ", 2)
        line = f"{start}\n{seconds} · {name}"
    screen.print(plain(line, "dim"))
