import os
import re

import click

from tabwright.cli import options
from tabwright.types.errors import InputError

LOGGED_NAME = re.compile(r"[0-9a-f]+|last")


@click.command("chat")
@click.argument("files", nargs=-1, metavar="FILE...", type=options.DATA)
@click.option(
    "--resume",
    is_flag=True,
    help="Go on with the latest conversation, the latest about FILE, or the one whose id is given.",
)
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    envvar="TABWRIGHT_JSON",
    help="Print one object for each line.",
)
@options.yes_flag
@options.setting_options("model", "method", "sandbox", "reading")
def command(files: tuple[str, ...], resume: bool, as_json: bool, yes: bool, **given: object) -> int:
    """Ask follow-up questions about files.

    When standard input is no terminal, each of its lines is a question or a command.
    """
    from tabwright.api.conversations import open_conversation, resume_conversation
    from tabwright.api.settings import resolve
    from tabwright.cli.chat import Chat
    from tabwright.cli.progress import Reporter

    if not files and not resume:
        raise InputError("Name the files to talk about, or go on with an earlier chat: --resume.")
    if "-" in files:
        raise InputError("A chat reads its questions from standard input. Save the data as a file.")
    with Reporter() as reporter:
        if resume:
            name = next(
                (f for f in files if LOGGED_NAME.fullmatch(f) and not os.path.exists(f)), None
            )
            talk = resume_conversation(name, given, reporter, [f for f in files if f != name])
        else:
            talk = open_conversation(files, resolve(given), reporter)
    with talk:
        return Chat(talk, reporter, as_json, yes).run()
