import os
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import say
from tabwright.errors import InputError


@click.command("serve")
@click.argument("files", nargs=-1, metavar="[FILE...]", type=options.DATA)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    envvar="TABWRIGHT_PORT",
    metavar="PORT",
    help="By default 8765, or a free one if that is taken.",
)
@click.option(
    "--max-upload",
    type=click.IntRange(1),
    default=1024,
    show_default=True,
    envvar="TABWRIGHT_MAX_UPLOAD",
    metavar="MB",
    help="The largest file or folder that may be uploaded.",
)
@click.option(
    "--idle",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    envvar="TABWRIGHT_IDLE",
    metavar="SECONDS",
    help="How long an unused conversation keeps its sandbox.",
)
@options.setting_options("model", "method", "sandbox", "reading")
def command(
    files: tuple[str, ...], port: int | None, max_upload: int, idle: int, **given: Any
) -> int:
    """Ask questions in a web page, served on this computer only."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The web page needs the web extra: pip install 'tabwright[web]'.")
    if "-" in files:
        raise InputError("The web page cannot read standard input. Name a file, or upload one.")
    from tabwright import describe
    from tabwright.cli.progress import Reporter
    from tabwright.web.server import Server

    if files:
        with Reporter() as reporter:
            describe(files, listener=reporter, **given)
    # The copies are new now, and need not be made again for each conversation.
    given["refresh"] = False
    token = os.environ.get("TABWRIGHT_TOKEN")
    server = Server(given, files, port=port, token=token, max_upload=max_upload << 20, idle=idle)
    with server, suppress(KeyboardInterrupt):
        say("Open this address in a browser. Ctrl-C stops the server.")
        print(server.url, flush=True)
        while True:
            time.sleep(3600)
    say("Stopped.")
    return 0
