from importlib.util import find_spec
from typing import Any

import click

from tabwright.cli import options
from tabwright.errors import UnavailableError


@click.command("mcp")
@click.argument("folders", nargs=-1, required=True, metavar="FOLDER...", type=options.DATA)
@options.setting_options("model", "sandbox", names=("refresh", "max_copy"))
def command(folders: tuple[str, ...], **given: Any) -> int:
    """Serve an assistant over MCP, on standard input and output.

    Only files under these folders can be read or written. A FOLDER may also be the address of a
    database or of a file on the web, and no other address can be read.
    """
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise UnavailableError('MCP needs an extra: pip install "tabwright[mcp]".')
    from tabwright.config import resolve
    from tabwright.mcp.folders import Folders

    allowed = Folders(folders, resolve(given).home)

    from tabwright.mcp.server import build_server

    build_server(allowed, given).run("stdio")
    return 0
