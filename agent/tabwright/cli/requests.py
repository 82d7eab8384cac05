"""This module shows a request to a model, word for word."""

from collections.abc import Mapping
from typing import Any

import click

from tabwright_common.text import printable


def show_request(title: str, request: Mapping[str, Any]) -> None:
    click.secho(f"=== {printable(title)} ===", bold=True)
    for role, text in [
        ("system", request["system"]),
        *((m["role"], m["text"]) for m in request["messages"]),
    ]:
        click.secho(f"--- {role} ---", dim=True)
        click.echo(printable(text))
