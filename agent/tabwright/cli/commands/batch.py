from pathlib import Path
from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.commands.report import fail_under_option, report_option
from tabwright.cli.output import say

STATUS = {"interrupted": 130, "cost": 1, "unavailable": 3, "error": 2}


@click.command("batch")
@click.argument("questions", type=options.FILE)
@click.argument("more_data", nargs=-1, metavar="")
@click.option(
    "--output",
    "-o",
    type=options.FILE,
    required=True,
    metavar="RESULTS",
    help="A JSON Lines file. The same command resumes from it.",
)
@click.option(
    "--data", multiple=True, metavar="GLOB", help="Ask every question of every matching file."
)
@click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    envvar="TABWRIGHT_WORKERS",
    metavar="N",
    help="Questions at once. By default 4; 1 with a local model; on a cluster, its threads.",
)
@click.option("--retry-failed", is_flag=True, help="Ask again what was not answered.")
@click.option(
    "--reuse-code", is_flag=True, help="Write a question's code once for files that are alike."
)
@click.option("--tolerance", metavar="0.01|1%", help="For questions that state none.")
@click.option(
    "--scheduler", envvar="TABWRIGHT_SCHEDULER", metavar="ADDRESS", help="Run on a Dask cluster."
)
@report_option
@fail_under_option
@options.force_flag
@options.json_flag
@options.setting_options("model", "method", "sandbox", "reading")
def command(
    questions: Path, data: tuple[str, ...], more_data: tuple[str, ...], as_json: bool, **given: Any
) -> int:
    """Answer and score a set of questions.

    QUESTIONS is JSON Lines, CSV or xlsx with id, question, files and optionally expected.
    """
    from tabwright import batch
    from tabwright.cli.batch_progress import BatchReporter
    from tabwright.cli.batch_summary import conclude
    from tabwright.export.batch_words import words_for

    # Without quotes, the shell has already expanded the pattern of --data.
    if more_data and not data:
        raise click.UsageError(f"Give one question set. For data files, use --data {more_data[0]}.")
    with BatchReporter() as reporter:
        result = batch(questions, data=(*data, *more_data), listener=reporter, **given)
    status, summary = conclude(result, as_json), result.summary
    words = words_for(result.results())
    if stopped := summary["stopped"]:
        reason = f"{'Error: ' * (STATUS[stopped] in (2, 3))}{summary['reason']}"
        say(words("batch.stopped", reason=reason, left=summary["left"], total=summary["total"]))
        return STATUS[stopped]
    if outages := summary["outages"]:
        say(words("batch.cut_short", n=outages))
        return STATUS["unavailable"]
    return status if summary["answered"] else 1
