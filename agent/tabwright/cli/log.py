"""This module shows and exports what the log holds."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from tabwright import Answer
from tabwright.api.answer import record_of
from tabwright.api.log import (
    Summary,
    find_answer,
    full_record,
    list_runs,
    prune,
    remove_pruned,
    step_rows,
)
from tabwright.api.plans import save_plan
from tabwright.cli.answers import show_answer, view_of
from tabwright.cli.dialogue import at_terminal
from tabwright.cli.output import json_line, print_json, say
from tabwright.cli.progress import Reporter
from tabwright.cli.requests import show_request
from tabwright.cli.results import finish, prepare_out, save_out
from tabwright.cli.screen import console, counted, plain
from tabwright.cli.tables import FittedTable
from tabwright.errors import DamagedRecordError, InputError
from tabwright.export.files import writing
from tabwright.records.run import plan_of
from tabwright.views.answer import Part
from tabwright.views.blocks import Grid

PRUNED_SHOWN = 20


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def show_list(search: str, limit: int, as_json: bool) -> int:

    runs = list(list_runs(search, limit))
    if as_json:
        print_json({"runs": [asdict(run) for run in runs]})
    elif runs:
        _show_runs(runs)
    else:
        click.echo("No run matches." if search else "The log is empty.")
    return 0


def _show_runs(runs: Sequence[Summary]) -> None:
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


def prune_runs(what: str, agreed: bool, as_json: bool) -> int:
    pruning = prune(what, dry_run=True)
    amount = f"{counted(len(pruning.runs), 'run')}, and {len(pruning.files):,} charts or uploads"
    is_empty = not (pruning.runs or pruning.files)
    if not (as_json or is_empty):
        _show_runs(pruning.runs[:PRUNED_SHOWN])
        agreed = agreed or (at_terminal() and click.confirm(f"Remove {amount}?"))
    if agreed:
        remove_pruned(pruning)
    if as_json:
        print_json(pruning.to_json() | {"removed": agreed})
    elif is_empty:
        click.echo("There is nothing to remove.")
    else:
        click.echo(f"Removed {amount}." if agreed else f"--yes would remove {amount}.")
    return 0


def show_run(answer: Answer, as_json: bool, out: Path | None, force: bool) -> int:

    saved = answer.save(out, force=force) if out else []
    if as_json:
        print_json(full_record(answer))
        return 0

    screen, run = console(), record_of(answer)
    files = ", ".join(
        dict.fromkeys(p for t in run.inputs.tables for p in t.paths or [t.origin or t.name])
    )
    screen.print(plain(run.question or f"({run.kind})", "bold"))
    screen.print(plain(f"{_local_time(run.started)} · {files}\n", "dim"))
    show_answer(answer, view_of(answer), saved)
    return 0


def show_sent(answer: Answer, as_json: bool) -> int:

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


def show_rows(
    answer: Answer, step: str, given: dict[str, Any], as_json: bool, out: Path | None, force: bool
) -> int:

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


def keep_plan(answer: Answer, path: Path, force: bool) -> int:

    plan = plan_of(record_of(answer))
    if plan is None:
        raise InputError(
            f"Run {answer.id} followed no plan. `tabwright replay` reruns it as it is."
        )
    save_plan(plan, path, force=force)
    return 0


def export(ids: list[str], path: Path, force: bool) -> int:
    damaged = []

    def records() -> Iterator[dict[str, Any]]:
        for run_id in ids:
            try:
                yield full_record(find_answer(run_id))
            except DamagedRecordError as error:
                damaged.append(run_id)
                say(f"Left out: {error}")

    if str(path) == "-":
        for record in records():
            print_json(record)
    else:
        with writing(path, force=force) as temporary, temporary.open("w", encoding="utf-8") as file:
            file.writelines(map(json_line, records()))
    return int(bool(damaged))
