"""The commands of a chat. Each gives a `Result`, which the chat prints as text or as JSON."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from tabwright.api.conversations import Conversation
from tabwright.api.questions import checked_question
from tabwright.api.saving import save_answer
from tabwright.types.errors import InputError
from tabwright.types.run import Run

FORCE = re.compile(r"(^|\s)--force(\s|$)")
KEYS = """\
Tab completes columns and commands. Up and Ctrl-R bring back earlier lines.
Ctrl-C stops a question; Ctrl-D leaves."""


@dataclass(frozen=True, slots=True)
class Result:
    message: str = ""
    details: dict[str, object] = field(default_factory=dict)
    code: str = ""


@dataclass(frozen=True, slots=True)
class Command:
    act: Callable[[Conversation, str], Result]
    argument: str
    about: str


def find_command(name: str, argument: str) -> Command:
    if name not in COMMANDS:
        near = "".join(f" Did you mean {n}?" for n in get_close_matches(name, COMMANDS, n=1))
        raise InputError(f"There is no command {name}.{near} /help lists them.")
    if argument and not COMMANDS[name].argument:
        raise InputError(f"{name} takes nothing after it.")
    return COMMANDS[name]


def _undo(talk: Conversation, argument: str) -> Result:
    if (undone := talk.undo()) is None:
        raise InputError("There is no answer to take back.")
    return Result(f"Took back: {undone.question}", {"undone": undone.id})


def _code(talk: Conversation, argument: str) -> Result:
    if argument not in ("", "all"):
        raise InputError("Write /code for the last answer, or /code all for every answer.")
    answers = _answers(talk)
    if not argument:
        return Result(code=answers[-1].solution.code)
    cells = [f"# {' '.join(run.question.split())}\n{run.solution.code}" for run in answers]
    return Result(code="\n\n".join(cells))


def _save(talk: Conversation, argument: str) -> Result:
    last = _answers(talk)[-1]
    if not FORCE.sub("", argument):
        raise InputError("Name the file: /save result.csv, .xlsx, .parquet or .png.")
    path, force = _target(argument, "")
    paths = list(map(str, save_answer(last, path, force=force)))
    return Result(f"Saved {', '.join(paths)}", {"saved": paths})


def _notebook(talk: Conversation, argument: str) -> Result:
    from tabwright.api.notebooks import export_conversation

    path, force = _target(argument, f"{talk.context.dataset.tables[0].name}-chat.ipynb")
    written = export_conversation(talk, path, force=force)
    if written.path is None:
        raise InputError(f"No notebook was written. {written.run.solution.reason}")
    lines = [f"Saved {saved}" for saved in (written.path, *written.data_files)]
    lines += [f"! {difference}" for difference in written.differences]
    return Result("\n".join(lines), written.to_json())


def _remember(talk: Conversation, argument: str) -> Result:
    if not (fact := argument or talk.last_correction()):
        raise InputError("Say what to remember: /remember revenue leaves out refunds.")
    path = talk.context.remember(checked_question(fact))
    return Result(f"Remembered: {fact}\nin {path}", {"remembered": fact, "path": str(path)})


def _help(talk: Conversation, argument: str) -> Result:
    lines = [f"{f'{name} {c.argument}':<18}{c.about}" for name, c in COMMANDS.items()]
    return Result("\n".join([*lines, "", KEYS]))


def _quit(talk: Conversation, argument: str) -> Result:
    raise EOFError


def _answers(talk: Conversation) -> list[Run]:
    if answers := [turn for turn in talk.turns if turn.solution.answered]:
        return answers
    raise InputError("There is no answer yet. Ask a question first.")


def _target(argument: str, default: str) -> tuple[Path, bool]:
    """The rest of the line is the path, so that spaces and backslashes need no escapes."""
    name, forced = FORCE.subn("", argument)
    if "\0" in name:
        raise InputError(f"{name!r} is not a file name.")
    return Path(os.path.expanduser(name.strip().strip("'\"") or default)), bool(forced)


COMMANDS = {
    "/undo": Command(_undo, "", "Take back the last answer"),
    "/code": Command(_code, "[all]", "Show the code of the last answer, or of all"),
    "/save": Command(_save, "FILE", "Save the last answer: .csv, .xlsx, .parquet or .png"),
    "/notebook": Command(_notebook, "[FILE]", "Write the chat as .ipynb, .html, .xlsx or .py"),
    "/remember": Command(_remember, "[FACT]", "Keep a fact, or the last correction, for good"),
    "/help": Command(_help, "", "Show this list"),
    "/quit": Command(_quit, "", "Leave; `tabwright chat --resume` goes on from here"),
}
