from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tabwright.cli import options
from tabwright.cli.output import json_line, print_json
from tabwright.types.errors import InputError

if TYPE_CHECKING:
    from tabwright.types.run import Run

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
    help="Write the run, after the turns before it, as .ipynb, .html, .xlsx or .py.",
)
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
    out: Path | None,
    as_json: bool,
    force: bool,
    **given: object,
) -> int:
    """List, search, show and export past runs.

    ID is a run's id, the start of one, or `last`.
    """
    from tabwright.api import history

    if run_id is None and (sent or rows or save_plan or notebook or out):
        raise InputError("Name a run first, as in `tabwright log last --sent`.")
    if export:
        ids = [run_id] if run_id else [run.id for run in history.list_runs(search, limit)][::-1]
        return _export(ids, export, force)
    if run_id is None:
        return _list(search, limit or LISTED, as_json)
    run = history.find_run(run_id)
    if sent:
        return _show_sent(run, as_json)
    if rows:
        return _show_rows(run, rows, given, as_json, out, force)
    if save_plan:
        return _save_plan(run, save_plan, force)
    if notebook:
        from tabwright.cli.notebooks import export_logged

        return export_logged(run, notebook, given, as_json, force)
    return _show(run, as_json, out, force)


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def _list(search: str, limit: int, as_json: bool) -> int:
    from tabwright.api.history import list_runs
    from tabwright.cli.screen import console, table_view

    runs = list(list_runs(search, limit))
    if as_json:
        print_json({"runs": [asdict(run) for run in runs]})
    elif runs:
        rows = [
            [
                run.id,
                _local_time(run.started),
                run.status if run.state == "finished" else run.state,
                " ".join(run.question.split()) or f"({run.kind})",
                run.files,
            ]
            for run in runs
        ]
        console().print(table_view(["id", "when", "status", "question", "data"], rows, fixed=3))
    else:
        click.echo("No run matches." if search else "The log is empty.")
    return 0


def _show(run: "Run", as_json: bool, out: Path | None, force: bool) -> int:
    from tabwright.api.history import full_record
    from tabwright.api.saving import save_answer

    saved = save_answer(run, out, force=force) if out else []
    if as_json:
        print_json(full_record(run))
        return 0
    from tabwright.cli.answers import show_attempts, show_evidence, show_value
    from tabwright.cli.screen import console, plain

    screen = console()
    files = ", ".join(dict.fromkeys(p for t in run.inputs.tables for p in t.paths or [t.name]))
    screen.print(plain(run.question or f"({run.kind})", "bold"))
    screen.print(plain(f"{_local_time(run.started)} · {files}\n", "dim"))
    show_value(screen, run)
    if run.solution.status != "failed" and len(run.solution.attempts) > 1:
        show_attempts(screen, run.solution.attempts)
    show_evidence(screen, run, saved)
    return 0


def _show_sent(run: "Run", as_json: bool) -> int:
    from tabwright.api.history import sent
    from tabwright.cli.requests import show_request

    calls = sent(run)
    if as_json:
        requests = [
            {k: call[k] for k in ("model", "started", "system", "messages")} for call in calls
        ]
        print_json({"id": run.id, "sent": requests})
        return 0
    for number, call in enumerate(calls, 1):
        show_request(f"Request {number} of {len(calls)}, to {call['model']}", call)
    if not calls:
        click.echo("Nothing was sent to a model.")
    return 0


def _show_rows(
    run: "Run", step: str, given: dict[str, object], as_json: bool, out: Path | None, force: bool
) -> int:
    from tabwright.api.history import step_rows
    from tabwright.cli.answers import footer
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import finish, prepare_out, save_out
    from tabwright.cli.screen import console, plain, section, value_view

    prepare_out(out, force)
    with Reporter() as reporter:
        rows = step_rows(run, step, given, reporter)
    saved, status = save_out(rows.as_one_table() if out else rows.run, out, force)
    if as_json or not rows.run.solution.answered:
        return finish(rows.run, as_json, None, force) or status
    screen = console()
    for fate, table in rows.by_fate.items():
        section(screen, f"{table.shape[0]:,} rows {fate}", value_view(table, rows=10))
    screen.print(
        plain("".join(f"\nSaved {path}" for path in saved) + f"\n{footer(rows.run)}", "dim")
    )
    return status


def _save_plan(run: "Run", path: Path, force: bool) -> int:
    from tabwright.api.plans import plan_of, save_plan

    plan = plan_of(run)
    if plan is None:
        raise InputError(f"Run {run.id} followed no plan. `tabwright replay` reruns it as it is.")
    save_plan(plan, path, force=force)
    return 0


def _export(ids: list[str], path: Path, force: bool) -> int:
    from tabwright.api.history import find_run, full_record
    from tabwright.export.files import writing

    records = (full_record(find_run(run_id)) for run_id in ids)
    if str(path) == "-":
        for record in records:
            print_json(record)
        return 0
    with writing(path, force=force) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(map(json_line, records))
    return 0
