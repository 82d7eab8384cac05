from dataclasses import asdict
from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json
from tabwright.views.options import as_flags
from tabwright_common.text import printable

COLOURS = {"ok": "green", "absent": "yellow", "failed": "red"}


@click.command("doctor")
@click.option("--full", is_flag=True, help="Also fill the sandbox's memory and scratch space.")
@options.json_flag
@click.option(
    "--model",
    is_flag=False,
    flag_value="",
    metavar="[MODEL]",
    help="Also make one small real call, to this model or else to the one that would be chosen.",
)
@options.setting_options("sandbox", names=("effort", "extra_body"))
def command(full: bool, as_json: bool, model: str | None, **given: Any) -> int:
    """Try each guarantee of the sandboxes on this computer, and with --model the model."""
    from tabwright.api.doctor import examine
    from tabwright.cli.progress import Reporter
    from tabwright.config import resolve

    checkups, area, settings = [], "", resolve({**given, "model": model or None})
    with Reporter("Checking") as reporter:
        for checkup in examine(settings, reporter, quick=not full, call_model=model is not None):
            checkups.append(checkup)
            if as_json:
                continue
            with reporter.paused():
                if checkup.area != area:
                    area = checkup.area
                    click.secho(area.capitalize(), bold=True)
                verdict = click.style(f"{checkup.verdict:<7}", fg=COLOURS[checkup.verdict])
                detail = click.style(printable(as_flags(checkup.detail)), dim=True)
                click.echo(f"  {verdict}{checkup.name}  {detail}")
    healthy = all(checkup.verdict != "failed" for checkup in checkups)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(checkup) for checkup in checkups]})
    return 0 if healthy else 3
