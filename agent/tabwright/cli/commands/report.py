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
    from tabwright.api import batches
    from tabwright.cli.batch_summary import conclude
    from tabwright.types.errors import InputError

    bar = None if fail_under is None else batches.accuracy_bar(fail_under)
    batches.check_reports(reports, [results], force=force)
    summary = batches.summarize(results)
    if bar is not None and not summary["scored"]:
        raise InputError(f"--fail-under needs expected values, and {results} has none.")
    return conclude(results, summary, reports, bar, as_json)
