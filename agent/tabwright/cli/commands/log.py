from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tabwright.cli import options
from tabwright.cli.output import json_line, print_json
from tabwright.errors import InputError

if TYPE_CHECKING:
    from tabwright import Answer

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
    **given: Any,
) -> int:
    """List, search, show and export past runs.

    ID is a run's id, the start of one, or `last`.
    """
    from tabwright.api.log import find_answer, list_runs

    if run_id is None and (sent or rows or save_plan or notebook or out):
        raise InputError("Name a run first, as in `tabwright log last --sent`.")
    if export:
        ids = [run_id] if run_id else [run.id for run in list_runs(search, limit)][::-1]
        return _export(ids, export, force)
    if run_id is None:
        return _list(search, limit or LISTED, as_json)
    answer = find_answer(run_id)
    if sent:
        return _show_sent(answer, as_json)
    if rows:
        return _show_rows(answer, rows, given, as_json, out, force)
    if save_plan:
        return _save_plan(answer, save_plan, force)
    if notebook:
        from tabwright.api.notebook import export_answer
        from tabwright.cli.progress import Reporter
        from tabwright.cli.results import show_written

        with Reporter() as reporter:
            written = export_answer(answer, notebook, force=force, listener=reporter, **given)
        return show_written(written, as_json)
    return _show(answer, as_json, out, force)


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def _list(search: str, limit: int, as_json: bool) -> int:
    from tabwright.api.log import list_runs
    from tabwright.cli.screen import console
    from tabwright.cli.tables import FittedTable
    from tabwright.views.blocks import Grid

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
        console().print(FittedTable(Grid(["id", "when", "status", "question", "data"], rows), 3))
    else:
        click.echo("No run matches." if search else "The log is empty.")
    return 0


def _show(answer: "Answer", as_json: bool, out: Path | None, force: bool) -> int:
    from tabwright.api.answer import record_of
    from tabwright.api.log import full_record

    saved = answer.save(out, force=force) if out else []
    if as_json:
        print_json(full_record(answer))
        return 0
    from tabwright.cli.answers import show_answer, view_of
    from tabwright.cli.screen import console, plain

    screen, run = console(), record_of(answer)
    files = ", ".join(dict.fromkeys(p for t in run.inputs.tables for p in t.paths or [t.name]))
    screen.print(plain(run.question or f"({run.kind})", "bold"))
    screen.print(plain(f"{_local_time(run.started)} · {files}\n", "dim"))
    show_answer(answer, view_of(answer), saved)
    return 0


def _show_sent(answer: "Answer", as_json: bool) -> int:
    from tabwright.api.log import full_record
    from tabwright.cli.requests import show_request

    calls = full_record(answer)["calls"]
    if as_json:
        requests = [
            {k: call[k] for k in ("model", "started", "system", "messages")} for call in calls
        ]
        print_json({"id": answer.id, "sent": requests})
        return 0
    for number, call in enumerate(calls, 1):
        show_request(f"Request {number} of {len(calls)}, to {call['model']}", call)
    if not calls:
        click.echo("Nothing was sent to a model.")
    return 0


def _show_rows(
    answer: "Answer", step: str, given: dict[str, Any], as_json: bool, out: Path | None, force: bool
) -> int:
    from tabwright import Answer
    from tabwright.api.log import step_rows
    from tabwright.cli.answers import show_answer, view_of
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import finish, prepare_out, save_out
    from tabwright.views.answer import Part

    prepare_out(out, force)
    with Reporter() as reporter:
        rows = step_rows(answer, step, listener=reporter, **given)
    found = Answer(rows.run)
    saved, status = save_out(Answer(rows.as_one_table()) if out else found, out, force)
    if as_json or found.status != "answered":
        return finish(found, as_json, None, force) or status
    fates = [Part("rows", f"{v.shape[0]:,} rows {fate}", [v]) for fate, v in rows.by_fate.items()]
    show_answer(found, [*fates, view_of(found)[-1]], saved)
    return status


def _save_plan(answer: "Answer", path: Path, force: bool) -> int:
    from tabwright.api.plans import plan_of, save_plan

    plan = plan_of(answer)
    if plan is None:
        raise InputError(
            f"Run {answer.id} followed no plan. `tabwright replay` reruns it as it is."
        )
    save_plan(plan, path, force=force)
    return 0


def _export(ids: list[str], path: Path, force: bool) -> int:
    from tabwright.api.log import find_answer, full_record
    from tabwright.export.files import writing

    records = (full_record(find_answer(run_id)) for run_id in ids)
    if str(path) == "-":
        for record in records:
            print_json(record)
        return 0
    with writing(path, force=force) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(map(json_line, records))
    return 0
