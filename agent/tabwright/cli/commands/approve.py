from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json, say


@click.command("approve")
@click.argument("run_id", metavar="ID")
@click.option(
    "--name", default="", metavar="NAME", help="Call the file this. By default after the question."
)
@click.option(
    "--question", default="", metavar="TEXT", help="Save it as the answer to this wording."
)
@click.option(
    "--yes", "-y", is_flag=True, help="Approve an answer that has warnings without asking."
)
@options.force_flag
@options.json_flag
@options.setting_options("sandbox")
def command(
    run_id: str, name: str, question: str, yes: bool, force: bool, as_json: bool, **given: Any
) -> int:
    """Keep an answer's code beside the data, so that its question needs no model again.

    ID is a run's id, the start of one, or `last`.
    """
    from tabwright.api.approved import approve
    from tabwright.api.log import find_answer
    from tabwright.cli.approved import saved_text, warn_first
    from tabwright.cli.progress import Reporter
    from tabwright.views.wording import Words

    answer = find_answer(run_id)
    words = Words.like(question or answer.question)
    warnings: list[str] = []

    def proceed(found: list[str]) -> bool:
        warnings.extend(found)
        with reporter.paused():
            return warn_first(found, not (yes or as_json), words)

    with Reporter(words=words) as reporter:
        path = approve(answer, name, question, force, proceed, listener=reporter, **given)
    if path is None:
        say("Nothing was approved.")
    elif as_json:
        print_json({"name": path.stem, "path": str(path), "warnings": warnings})
    else:
        click.echo(saved_text(path, words))
    return int(path is None)
