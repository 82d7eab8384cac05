import re
from pathlib import Path
from typing import Any

import click

from tabwright.cli import options
from tabwright.errors import InputError

LISTED = 20


@click.command("log")
@click.argument("run_id", metavar="[ID]", required=False)
@click.option(
    "--search",
    default="",
    metavar="TEXT",
    help="Only runs with this in question, file name, code or error.",
)
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1),
    metavar="N",
    help=f"How many to list.  [default: {LISTED}]",
)
@click.option(
    "--export", type=options.FILE, help="Write whole records as JSON Lines; - prints them."
)
@click.option("--sent", is_flag=True, help="Show exactly what the model was sent.")
@click.option(
    "--rows",
    metavar="STEP",
    help="Show the rows that this step of the receipt kept, dropped or failed to match.",
)
@click.option(
    "--save-plan", type=options.FILE, help="Save the run's plan, with the code that worked."
)
@click.option(
    "--notebook",
    type=options.FILE,
    help="Write the run, after the turns before it, as a report or a notebook.",
)
@click.option(
    "--prune",
    is_flag=False,
    flag_value="",
    metavar="AGE|ID",
    help="Remove runs older than 30d, 12h or 8w, or one run. It says what would go, and asks.",
)
@click.option("--yes", "-y", is_flag=True, help="Prune without asking.")
@click.option("--raw-rows", is_flag=True, help="Put each table's first rows into the report.")
@options.out_option
@options.json_flag
@options.force_flag
@options.setting_options("sandbox")
def command(
    run_id: str | None,
    search: str,
    limit: int | None,
    export: Path | None,
    sent: bool,
    rows: str | None,
    save_plan: Path | None,
    notebook: Path | None,
    prune: str | None,
    yes: bool,
    raw_rows: bool,
    out: Path | None,
    as_json: bool,
    force: bool,
    **given: Any,
) -> int:
    """List, search, show, export and prune past runs.

    ID is a run's id, the start of one, or `last`.
    """
    from tabwright.api.log import find_answer, list_runs
    from tabwright.cli import log

    if run_id is None and (sent or rows or save_plan or notebook or out):
        raise InputError("Name a run first, as in `tabwright log last --sent`.")
    if prune is not None:
        if bool(prune) == bool(run_id) or search or limit or export:
            raise InputError("Say only what to remove: `--prune 30d`, or `--prune ID`.")
        if run_id and re.fullmatch(r"\d+d", run_id):  # This start of an id would read as an age.
            run_id = find_answer(run_id).id
        return log.prune_runs(prune or str(run_id), yes or force, as_json)
    if export:
        ids = [run_id] if run_id else [run.id for run in list_runs(search, limit)][::-1]
        return log.export(ids, export, force)
    if run_id is None:
        return log.show_list(search, limit or LISTED, as_json)
    answer = find_answer(run_id)
    if sent:
        return log.show_sent(answer, as_json)
    if rows:
        return log.show_rows(answer, rows, given, as_json, out, force)
    if save_plan:
        return log.keep_plan(answer, save_plan, force)
    if notebook:
        from tabwright.api.notebook import export_answer
        from tabwright.cli.progress import Reporter
        from tabwright.cli.results import show_written

        with Reporter() as reporter:
            written = export_answer(
                answer, notebook, force=force, raw_rows=raw_rows, listener=reporter, **given
            )
        return show_written(written, as_json)
    return log.show_run(answer, as_json, out, force)
