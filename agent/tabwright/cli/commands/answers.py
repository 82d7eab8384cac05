from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json


@click.command("answers")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=options.DATA)
@click.option("--test", is_flag=True, help="Run them all, and exit with 1 if one no longer holds.")
@options.json_flag
@options.setting_options("sandbox", "reading")
def command(files: tuple[str, ...], test: bool, as_json: bool, **given: Any) -> int:
    """List the approved answers about files, or test them on the data as it is today."""
    from tabwright.api.approved import answers
    from tabwright.cli.approved import show_approved
    from tabwright.cli.progress import Reporter

    with Reporter() as reporter:
        found = answers(list(files), test=test, listener=reporter, **given)
    if as_json:
        print_json({"answers": [one.to_json() for one in found]})
    else:
        show_approved(found, test)
    return int(test and not all(one.holds for one in found))
