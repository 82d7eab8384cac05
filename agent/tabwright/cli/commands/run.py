from pathlib import Path
from typing import Any

import click

from tabwright.cli import options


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
    **given: Any,
) -> int:
    """Run your own code through the scan, the sandbox and the review.

    Each table is a variable named after its file, and the first is also `df`. Set `result`.
    SCRIPT may also be a query in DuckDB's SQL, with the same names for the tables.
    """
    from tabwright.api.head_start import early_sandbox, read_ahead
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import finish, prepare_out
    from tabwright.config import resolve
    from tabwright.views.wording import Words

    code, settings, svg = options.script_text(script), resolve(given), prepare_out(out, force)
    with Reporter(words=Words.like(question)) as reporter, early_sandbox(settings, reporter, files):
        finish_reading = read_ahead(files, settings, for_model=False)
        from tabwright import run

        finish_reading()
        answer = run(files, code, question, listener=reporter, svg=svg, **given)
    return finish(answer, as_json, out, force)
