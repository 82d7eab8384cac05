from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json


@click.group("image")
def command() -> None:
    """Build the Docker image that code runs in."""


@command.command("build")
@click.option(
    "--base",
    metavar="IMAGE",
    help="Such as a mirror's python:3.11-slim; `host` is this computer's own Python.",
)
@options.json_flag
@options.setting_options(names=("package",))
def build(base: str | None, as_json: bool, **given: Any) -> int:
    """Build the image now, rather than on first use."""
    from tabwright.api.doctor import build_image
    from tabwright.cli.progress import Reporter
    from tabwright.config import resolve

    with Reporter("Building the image") as reporter:
        tag = build_image(resolve(given), base, reporter)
    if as_json:
        print_json({"image": tag})
    else:
        click.echo(f"The image {tag} is ready.")
    return 0
