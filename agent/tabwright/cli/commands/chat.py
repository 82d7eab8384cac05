import os
import re
from typing import Any

import click

from tabwright.cli import options
from tabwright.errors import InputError

LOGGED_NAME = re.compile(r"[0-9a-f]+|last")


@click.command("chat")
@click.argument("files", nargs=-1, metavar="FILE...", type=options.DATA)
@click.option(
    "--resume",
    is_flag=True,
    help="Go on with the latest conversation, the latest about FILE, or the one whose id is given.",
)
@options.json_flag
@options.yes_flag
@options.setting_options("model", "method", "sandbox", "reading")
def command(files: tuple[str, ...], resume: bool, as_json: bool, yes: bool, **given: Any) -> int:
    """Ask follow-up questions about files.

    When standard input is no terminal, each of its lines is a question or a command.
    With --json, each prints one object.
    """
    from tabwright import Session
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
            talk = Session.resume(name, [f for f in files if f != name], listener=reporter, **given)
        else:
            talk = Session(files, listener=reporter, **given)
    with talk:
        return Chat(talk, reporter, as_json, yes).run()
