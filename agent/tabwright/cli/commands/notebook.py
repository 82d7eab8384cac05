import os
import re
from typing import Any

import click

from tabwright.cli import options
from tabwright.errors import InputError

FILE_NAME = re.compile(
    r".*\.(csv|tsv|txt|jsonl?|ndjson|parquet|xls[xmb]?|ods|db|sqlite3?|zip|gz|feather|arrow)", re.I
)


def report_options(command: options.F) -> options.F:
    methods = ("planner_model", "stepwise", "votes", "confirm", "confirm_model", "explain")
    for add in (
        options.setting_options("model", "sandbox", "reading", names=methods),
        options.force_flag,
        options.json_flag,
        click.option("--raw-rows", is_flag=True, help="Put each table's first rows into it."),
        click.option(
            "-o",
            "--output",
            "path",
            type=options.FILE,
            required=True,
            metavar="NOTEBOOK",
            help="Write this .docx, .pptx, .html, .md, .xlsx, .ipynb or .py file.",
        ),
    ):
        command = add(command)
    return command


@click.command("notebook")
@click.argument("arguments", nargs=-1, metavar="FILE... [GOAL]", type=options.DATA)
@report_options
@options.plan_file_option
@options.yes_flag
def command(arguments: tuple[str, ...], as_json: bool, yes: bool, **given: Any) -> int:
    """Write an analysis as a report or a notebook, proven to rerun.

    With no goal it takes a first look, by rules unless a model is set. A --plan-file that holds
    each step's code needs no model either, unless --explain asks one for the findings.
    """
    from tabwright import notebook
    from tabwright.cli.dialogue import user_at
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import show_written
    from tabwright.views.wording import Words

    files, goal = _files_and_goal(arguments)
    with Reporter(words=Words.like(goal or "")) as reporter:
        user = user_at(reporter, yes=yes, as_json=as_json)
        written = notebook(files, goal=goal, listener=reporter, user=user, **given)
    return show_written(written, as_json)


def _files_and_goal(arguments: tuple[str, ...]) -> tuple[list[str], str | None]:
    """A misspelt file must be reported as missing, and not be sent to a model as the goal."""
    if not arguments:
        raise InputError('Give one or more files, then any goal in quotes: orders.csv "...".')
    *files, last = arguments
    is_prose = len(last.split()) > 2 or re.search(r"[，。？\n]|[\u4e00-\u9fff] [^ ]", last)
    names_a_file = any(last.endswith(f" {os.path.basename(file)}") for file in files)
    is_name = FILE_NAME.fullmatch(last) and not (is_prose or names_a_file)
    is_in_folder = os.path.isdir(os.path.dirname(last)) and not is_prose
    if not files or last == "-" or os.path.lexists(last) or is_name or is_in_folder:
        return list(arguments), None
    return files, last
