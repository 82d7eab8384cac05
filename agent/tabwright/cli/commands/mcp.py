from importlib.util import find_spec

import click

from tabwright.cli import options
from tabwright.types.errors import UnavailableError


@click.command("mcp")
@click.argument("folders", nargs=-1, required=True, metavar="FOLDER...", type=options.DATA)
@options.setting_options("model", "sandbox")
def command(folders: tuple[str, ...], **given: object) -> int:
    """Serve an assistant over MCP, on standard input and output.

    Only files under these folders can be read or written.
    """
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise UnavailableError('MCP needs an extra: pip install "tabwright[mcp]".')
    from tabwright.api.settings import resolve
    from tabwright.mcp.folders import Folders

    settings = resolve(given)
    allowed = Folders(folders, settings.home)

    from tabwright.mcp.server import build_server

    build_server(allowed, settings).run("stdio")
    return 0
