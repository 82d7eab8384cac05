import click

from tabwright.cli import options
from tabwright.cli.output import print_json


@click.command("describe")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=options.DATA)
@options.json_flag
@options.setting_options("reading")
def command(files: tuple[str, ...], as_json: bool, **given: object) -> int:
    """Show how each file was read, and its profile."""
    from tabwright.api.previews import describe
    from tabwright.api.settings import resolve
    from tabwright.cli.progress import Reporter

    with Reporter() as reporter:
        dataset = describe(files, resolve(given), reporter)
    print_json(dataset.to_json())
    return 0
