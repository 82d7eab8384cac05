"""A line editor with history and completion reads the lines of a chat."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.output import create_output
from prompt_toolkit.patch_stdout import patch_stdout
from rich.cells import cell_len

from tabwright_common.text import printable
from tabwright_datasets import Dataset
from tabwright_datasets.addresses import redacted

HISTORY_FILE = "chat-history"
TAKE_A_PATH = ("/save", "/notebook")


class LineEditor:
    def __init__(self, home: Path, dataset: Dataset, commands: Mapping[str, str]) -> None:
        self._output = create_output(sys.stderr)
        names = {table.name: "table" for table in dataset.tables}
        for table in dataset.tables:
            names |= {c.name: f"{c.type} in {table.name}" for c in table.columns}
        self._session: PromptSession[str] = PromptSession(
            [("bold ansicyan", "> ")],
            history=_PrivateHistory(home / HISTORY_FILE),
            completer=ChatCompleter(names, commands),
            complete_while_typing=False,
            reserve_space_for_menu=5,
            output=self._output,
        )

    def read(self) -> str:
        """Raise `EOFError` on Ctrl-D, and `KeyboardInterrupt` on Ctrl-C."""
        # The sandbox starts in the background, and may have something to say meanwhile.
        with create_app_session(output=self._output), patch_stdout():
            return self._session.prompt()


class _PrivateHistory(FileHistory):
    """Questions may quote the data. A history that cannot be kept is no reason to stop."""

    def load_history_strings(self) -> Iterable[str]:
        try:
            return super().load_history_strings()
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            Path(os.fsdecode(self.filename)).touch(0o600)
            super().store_string(redacted(string))


class ChatCompleter(Completer):
    def __init__(self, names: Mapping[str, str], commands: Mapping[str, str]) -> None:
        self._names = {printable(name): printable(about) for name, about in names.items()}
        self._commands = commands

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        first, space, rest = text.partition(" ")
        if first.startswith("/") and not space:
            for name, about in self._commands.items():
                if name.startswith(first):
                    yield Completion(name, -len(first), display_meta=about)
        elif first in TAKE_A_PATH:
            yield from PathCompleter(expanduser=True).get_completions(Document(rest), event)
        else:
            yield from self._names_ending(text)

    def _names_ending(self, text: str) -> Iterator[Completion]:
        longest = max(map(len, self._names), default=0)
        for start in range(max(len(text) - longest, 0), len(text) + 1):
            if not _may_begin_a_word(text, start):
                continue
            begun = text[start:].casefold()
            if found := [name for name in self._names if name.casefold().startswith(begun)]:
                for name in found:
                    yield Completion(name, start - len(text), display_meta=self._names[name])
                return


def _may_begin_a_word(text: str, place: int) -> bool:
    """Chinese and Japanese have no spaces, so a word may begin beside any wide character."""
    before, after = text[place - 1 : place], text[place : place + 1]
    return not (before.isalnum() or before == "_") or cell_len(before) == 2 or cell_len(after) == 2
