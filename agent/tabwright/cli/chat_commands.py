"""This module holds the commands of a chat. The chat prints what each gives as text or as JSON."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tabwright import Answer, Session
from tabwright.api.approved import approve
from tabwright.cli.approved import saved_text, warn_first
from tabwright.errors import InputError
from tabwright.views.language import system_language
from tabwright.views.wording import Words
from tabwright_common.text import did_you_mean
from tabwright_datasets.addresses import is_address

FORCE = re.compile(r"(^|\s)--force(\s|$)")


@dataclass(frozen=True, slots=True)
class CommandResult:
    message: str = ""
    details: dict[str, object] = field(default_factory=dict)
    code: str = ""
    answer: Answer | None = None


@dataclass(frozen=True, slots=True)
class Command:
    act: Callable[[Session, str], CommandResult]
    argument: str


def words_of(talk: Session) -> Words:
    """A chat speaks the language of its last question, and until then that of the system."""
    asked = [turn.question for turn in talk.answers if turn.question]
    return Words.like(asked[-1]) if asked else Words(system_language())


def find_command(name: str, argument: str) -> Command:
    if name not in COMMANDS:
        near = did_you_mean(name, COMMANDS)
        raise InputError(f"There is no command {name}.{near} /help lists them.")
    if argument and not COMMANDS[name].argument:
        raise InputError(f"{name} takes nothing after it.")
    return COMMANDS[name]


def _undo(talk: Session, argument: str) -> CommandResult:
    if (undone := talk.undo()) is None:
        raise InputError("There is no answer to take back.")
    return CommandResult(
        Words.like(undone.question)("chat.undone", question=undone.question), {"undone": undone.id}
    )


def _add(talk: Session, argument: str) -> CommandResult:
    if not argument:
        raise InputError("Name a file or a folder: /add october.csv.")
    address = argument.strip().strip("'\"")
    names = talk.add(address if is_address(address) else _target(argument, "")[0])
    return CommandResult(words_of(talk)("chat.added", names=", ".join(names)), {"added": names})


def _confirm(talk: Session, argument: str) -> CommandResult:
    answer = talk.confirm()
    return CommandResult(details={"answer": answer.to_json()}, answer=answer)


def _approve(talk: Session, argument: str) -> CommandResult:
    name, forced = FORCE.subn("", argument)
    defaults = {key: talk.options[key] for key in ("sandbox", "timeout", "memory")}
    proceed = partial(warn_first, asks=False, words=words_of(talk))
    path = approve(_answers(talk)[-1], name.strip(), "", bool(forced), proceed, defaults=defaults)
    assert path
    return CommandResult(saved_text(path, words_of(talk)), {"name": path.stem, "path": str(path)})


def _code(talk: Session, argument: str) -> CommandResult:
    if argument not in ("", "all"):
        raise InputError("Write /code for the last answer, or /code all for every answer.")
    answers = _answers(talk)
    if not argument:
        return CommandResult(code=answers[-1].code)
    cells = [f"# {' '.join(run.question.split())}\n{run.code}" for run in answers]
    return CommandResult(code="\n\n".join(cells))


def _save(talk: Session, argument: str) -> CommandResult:
    last = _answers(talk)[-1]
    if not FORCE.sub("", argument):
        raise InputError("Name the file: /save result.csv, .xlsx, .parquet or .png.")
    path, force = _target(argument, "")
    paths = list(map(str, last.save(path, force=force)))
    return CommandResult(words_of(talk)("saved_to", path=", ".join(paths)), {"saved": paths})


def _notebook(talk: Session, argument: str) -> CommandResult:
    path, force = _target(argument, f"{talk.dataset.tables[0].name}-chat.ipynb")
    written = talk.to_notebook(path, force=force)
    if written.path is None:
        raise InputError(f"No notebook was written. {written.run.solution.reason}")
    saved = filter(None, (written.path, *written.data_files, written.charts_folder))
    lines = [words_of(talk)("saved_to", path=path) for path in saved]
    return CommandResult("\n".join(lines), written.to_json())


def _remember(talk: Session, argument: str) -> CommandResult:
    if not (fact := argument or talk.correction):
        raise InputError("Say what to remember: /remember revenue leaves out refunds.")
    path = talk.remember(fact)
    said = words_of(talk)("chat.remembered", fact=fact, path=path)
    return CommandResult(said, {"remembered": fact, "path": str(path)})


def _help(talk: Session, argument: str) -> CommandResult:
    words = words_of(talk)
    lines = [f"{f'{name} {c.argument}':<18}{words(f'chat.{name}')}" for name, c in COMMANDS.items()]
    return CommandResult("\n".join([*lines, "", words("chat.keys")]))


def _quit(talk: Session, argument: str) -> CommandResult:
    raise EOFError


def _answers(talk: Session) -> list[Answer]:
    if answers := [turn for turn in talk.answers if turn.status == "answered"]:
        return answers
    raise InputError("There is no answer yet. Ask a question first.")


def _target(argument: str, default: str) -> tuple[Path, bool]:
    """The rest of the line is the path, so that spaces and backslashes need no escapes."""
    name, forced = FORCE.subn("", argument)
    if "\0" in name:
        raise InputError(f"{name!r} is not a file name.")
    return Path(os.path.expanduser(name.strip().strip("'\"") or default)), bool(forced)


COMMANDS = {
    "/add": Command(_add, "FILE"),
    "/undo": Command(_undo, ""),
    "/confirm": Command(_confirm, ""),
    "/approve": Command(_approve, "[NAME]"),
    "/code": Command(_code, "[all]"),
    "/save": Command(_save, "FILE"),
    "/notebook": Command(_notebook, "[FILE]"),
    "/remember": Command(_remember, "[FACT]"),
    "/help": Command(_help, ""),
    "/quit": Command(_quit, ""),
}
