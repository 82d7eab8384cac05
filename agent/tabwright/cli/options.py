"""Several commands share these flags. Their values are parsed where all settings are."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tabwright.errors import InputError
from tabwright.settings import OPTIONS, Option, Settings, format_size
from tabwright_common.files import matching_paths

F = TypeVar("F", bound=Callable[..., Any])

# The reader words its own errors, so click checks nothing.
DATA = click.Path(readable=False, allow_dash=True)
FILE = click.Path(readable=False, path_type=Path)

json_flag = click.option(
    "--json",
    "as_json",
    is_flag=True,
    envvar="TABWRIGHT_JSON",
    help="Print one JSON object and nothing else.",
)
force_flag = click.option("--force", is_flag=True, help="Replace a file that exists.")
yes_flag = click.option("--yes", "-y", is_flag=True, help="Run a plan without asking first.")
out_option = click.option(
    "--out",
    type=FILE,
    help="Save the value as .csv, .xlsx or .parquet, or a chart as .png or .svg.",
)
plan_file_option = click.option(
    "--plan-file", type=FILE, metavar="PLAN", help="Follow this saved plan."
)


def setting_options(*groups: str, names: tuple[str, ...] = ()) -> Callable[[F], F]:
    """Add the settings of these groups and names, which the command gets as keywords."""

    def decorate(command: F) -> F:
        for name, option in reversed(OPTIONS.items()):
            if option.group in groups or name in names:
                command = _flag(name, option)(command)
        return command

    return decorate


def _flag(name: str, option: Option) -> Callable[[F], F]:
    flag, default = name.replace("_", "-"), getattr(Settings(Path()), name)
    if option.kind == "flag":
        return click.option(f"--{flag}/--no-{flag}", default=None, help=option.help)
    shown = format_size(default) if option.kind == "size" else default
    return click.option(
        f"--{flag}",
        multiple=option.kind == "list",
        type=click.Choice(option.choices) if option.choices else str,
        metavar=option.metavar or None,
        help=option.help if default in (None, ()) else f"{option.help}  [default: {shown}]",
    )


def with_wildcards(command: click.Command) -> click.Command:
    """Have a command expand `*.csv` among its files, which no shell on Windows does for it.

    click's own expansion takes in every argument, and would rewrite a question's `$` and `%`.
    """
    for parameter in command.params:
        if parameter.type is DATA and parameter.nargs == -1 and not parameter.callback:
            parameter.callback = lambda _, __, given: tuple(n for g in given for n in _matches(g))
    return command


def _matches(argument: str) -> list[str]:
    """Give the files that a pattern matches. Anything else, such as a question, stays as it is."""
    if not re.search(r"\*|\?.", argument) or "://" in argument or os.path.lexists(argument):
        return [argument]
    return sorted(matching_paths(argument), key=str.casefold) or [argument]


def files_and_text(
    arguments: tuple[str, ...], what: str, default: str | None = None
) -> tuple[list[str], str]:
    """Split `FILE... TEXT`, catching the slip of leaving one of them out."""
    *files, text = arguments or ("",)
    # An address may hold a password, and must never be taken for the text and sent to a model.
    is_data = re.match(r"[\w+.:-]{2,}://\S*$", text) is not None
    if (
        arguments
        and default is not None
        and (not files or text == "-" or is_data or os.path.exists(text))
    ):
        return list(arguments), default
    if not files or is_data or os.path.isfile(text):
        raise InputError(f'Give one or more files, then the {what} in quotes: orders.csv "...".')
    return files, text


def script_text(path: Path) -> str:
    from tabwright.api.inputs import read_script

    return read_script(sys.stdin.buffer if str(path) == "-" else path)
