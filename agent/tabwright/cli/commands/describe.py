from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json


@click.command("describe")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=options.DATA)
@click.option(
    "--all", "whole", is_flag=True, help="Leave out no column, note or code, as in a pipe."
)
@click.option("--init", is_flag=True, help="Start a dictionary beside the data, for you to fill.")
@options.json_flag
@options.setting_options("reading", names=("memory",))
def command(files: tuple[str, ...], whole: bool, init: bool, as_json: bool, **given: Any) -> int:
    """Show how each file was read, and its profile."""
    from tabwright import describe
    from tabwright.api.cleaning import start_dictionary
    from tabwright.cli.progress import Reporter

    with Reporter() as reporter:
        dataset = describe(files, listener=reporter, **given)
    dictionary = start_dictionary(dataset) if init else None
    if as_json:
        print_json(dataset.to_json() | ({"dictionary": str(dictionary)} if dictionary else {}))
    else:
        from tabwright.cli.profiles import show_dataset

        show_dataset(dataset, whole=whole, started=dictionary)
    return 0
