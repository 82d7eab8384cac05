from pathlib import Path
from typing import Any

import click

from tabwright.cli import options


@click.command("why")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=options.DATA)
@click.option("--measure", metavar="COLUMN", help="The figure that changed.")
@click.option("--time", metavar="COLUMN", help="The column of dates or periods.")
@click.option("--from", "before", metavar="PERIOD", help="The period to compare with.")
@click.option("--to", "after", metavar="PERIOD", help="The period to explain.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Search only this column. Repeatable.")
@click.option(
    "--how",
    type=click.Choice(["sum", "mean", "count"]),
    default="sum",
    show_default=True,
    help="Add the measure up, average it, or count rows.",
)
@click.option(
    "--per", metavar="COLUMN", help="Count volume in this column. A mean divides by its sum."
)
@click.option(
    "--language", type=click.Choice(["en", "zh"]), help="By default, that of the columns."
)
@options.json_flag
@options.out_option
@options.force_flag
@options.setting_options("sandbox", "reading")
def command(
    files: tuple[str, ...], as_json: bool, out: Path | None, force: bool, **given: Any
) -> int:
    """Find out why a figure changed between two periods. It needs no model.

    It searches the columns and their pairs, in lookups too, for the segments that moved beyond the
    usual variation, and draws a waterfall. A PERIOD is such as 2025-06, 2025-Q2, 2025, 2025-06-30
    or 2025-06-01..2025-06-15. What you leave out is chosen from the data.
    """
    from tabwright.api.head_start import early_sandbox, read_ahead
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import finish, prepare_out
    from tabwright.config import resolve
    from tabwright.settings import OPTIONS
    from tabwright.views.wording import Words

    settings = resolve({name: value for name, value in given.items() if name in OPTIONS})
    svg = prepare_out(out, force)
    named = given["measure"] or Path(files[0]).stem
    words = Words(given["language"]) if given["language"] else Words.like(named)
    with Reporter(words=words) as reporter, early_sandbox(settings, reporter, files):
        finish_reading = read_ahead(files, settings, for_model=False)
        from tabwright import why

        finish_reading()
        answer = why(files, listener=reporter, svg=svg, **given)
    return finish(answer, as_json, out, force)
