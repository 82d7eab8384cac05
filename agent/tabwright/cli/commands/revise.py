from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.commands.notebook import report_options


@click.command("revise")
@click.argument("report")
@click.argument("change", required=False)
@click.option(
    "--data",
    multiple=True,
    type=options.DATA,
    metavar="FILE",
    help="Use these files in place of the report's.",
)
@report_options
def command(
    report: str, change: str | None, data: tuple[str, ...], as_json: bool, **given: Any
) -> int:
    """Change a report by a sentence, or write it again from other data.

    REPORT is its file or its run's id. Only what changed runs again. Other data needs no model.
    """
    from tabwright.api.notebook import revise
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import show_written

    with Reporter() as reporter:
        written = revise(report, change=change, data=list(data) or None, listener=reporter, **given)
    return show_written(written, as_json)
