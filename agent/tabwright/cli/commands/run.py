from pathlib import Path

import click

from tabwright.cli import options
from tabwright.cli.commands.scan import read_script


@click.command("run")
@click.argument("script", type=options.FILE)
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=options.DATA)
@click.option(
    "--question", default="", help="What the code answers, for the warnings that need it."
)
@options.json_flag
@options.out_option
@options.force_flag
@options.setting_options("sandbox", "reading")
def command(
    script: Path,
    files: tuple[str, ...],
    question: str,
    as_json: bool,
    out: Path | None,
    force: bool,
    **given: object,
) -> int:
    """Run your own code through the scan, the sandbox and the review.

    Each table is a variable named after its file, and the first is also `df`. Set `result`.
    """
    from tabwright.api.head_start import early_sandbox
    from tabwright.api.settings import resolve
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import finish, prepare_out

    code, settings, svg = read_script(script), resolve(given), prepare_out(out, force)
    with Reporter() as reporter, early_sandbox(settings, reporter):
        from tabwright.api.conversations import open_conversation

        with open_conversation(files, settings, reporter, resumable=False) as talk:
            run = talk.run(code, question, svg=svg)
    return finish(run, as_json, out, force)
