from pathlib import Path

import click

from tabwright.cli import options

REPORT_HELP = "Write a report as .html, or the results as .csv or .xlsx. May be repeated."

report_option = click.option(
    "--report", "reports", type=options.FILE, multiple=True, metavar="FILE", help=REPORT_HELP
)
fail_under_option = click.option(
    "--fail-under", metavar="0.8|80%", help="Exit with 1 when the accuracy is lower."
)


@click.command("report")
@click.argument("results", type=options.FILE)
@click.option(
    "--output", "-o", "reports", type=options.FILE, multiple=True, metavar="FILE", help=REPORT_HELP
)
@fail_under_option
@options.force_flag
@options.json_flag
def command(
    results: Path, reports: tuple[Path, ...], fail_under: str | None, force: bool, as_json: bool
) -> int:
    """Sum up a batch's results, or export them."""
    from tabwright.api.batch import summarize
    from tabwright.cli.batch_summary import conclude

    return conclude(summarize(results, reports, fail_under, force), as_json)
