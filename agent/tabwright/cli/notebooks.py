"""The common ending of the commands that write a notebook."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tabwright.cli.output import print_json, say
from tabwright_sandbox.text import printable

if TYPE_CHECKING:
    from tabwright.api.notebooks import Written
    from tabwright.types.run import Run


def export_logged(
    run: "Run", path: Path, given: Mapping[str, object], as_json: bool, force: bool
) -> int:
    from tabwright.api.notebooks import export_run
    from tabwright.cli.progress import Reporter

    with Reporter() as reporter:
        written = export_run(run, path, given, reporter, force=force)
    return show_written(written, as_json)


def show_written(written: "Written", as_json: bool) -> int:
    """Gives the exit status."""
    run = written.run
    if as_json:
        print_json(run.to_json() | written.to_json())
    elif written.path is None:
        say(f"{run.solution.reason} No notebook was written.")
    else:
        for finding in written.findings:
            click.echo(printable(f"- {finding}"))
        for step in written.not_done:
            say(f"Not done: {step}")
        for difference in written.differences:
            say(f"Warning: {difference}")
        saved = ", ".join(map(str, (written.path, *written.data_files)))
        proof = "gave the same values" if written.matched else "did not give the same values"
        click.echo(printable(f"\nSaved {saved}. A rerun in a fresh {run.sandbox} sandbox {proof}."))
    return 0 if written.runs and run.solution.answered else 1
