"""All text for the terminal passes `plain`, so that none is taken as markup or a control."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType
from rich.padding import Padding
from rich.text import Text

from tabwright_common.text import printable


def console(*, stderr: bool = False) -> Console:
    # In a pipe there is no width to fit, and a wrapped line could not be searched for.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 2_000
    return Console(highlight=False, markup=False, emoji=False, width=width, stderr=stderr)


def counted(number: int, unit: str) -> str:
    return f"{number:,} {unit}{'s' * (number != 1)}"


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def section(screen: Console, title: str, body: RenderableType, style: str = "dim") -> None:
    screen.print()
    screen.print(plain(title, f"bold {style}"))
    screen.print(Padding(body, (0, 0, 0, 2), expand=False) if screen.is_terminal else body)


def listing(items: Iterable[tuple[str, str | Text]]) -> RenderableType:
    return _Listing(
        [(mark, plain(text) if isinstance(text, str) else text) for mark, text in items]
    )


@dataclass(frozen=True, slots=True)
class _Listing:
    items: list[tuple[str, Text]]

    def __rich_console__(self, screen: Console, options: ConsoleOptions) -> Iterator[Text]:
        for mark, text in self.items:
            for number, line in enumerate(text.wrap(screen, options.max_width - len(mark) - 1)):
                line.rstrip()
                yield Text.assemble(" " * len(mark) if number else mark, " ", line)


def code_block(screen: Console, code: str) -> Text:
    if not screen.is_terminal:
        return plain(code)
    from rich.syntax import Syntax

    text = Syntax("", "python", theme="ansi_dark").highlight(printable(code))
    text.rstrip()
    return text
