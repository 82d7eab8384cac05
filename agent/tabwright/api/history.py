"""The log, and what can be done with a logged run without a model."""

from collections.abc import Iterator, Mapping
from typing import Any

from tabwright.api.settings import home_folder, resolve
from tabwright.core.data import Data
from tabwright.store import Summary, open_store
from tabwright.types.events import Listener
from tabwright.types.run import Run
from tabwright.workflows.replay import Replay, reopen, replay
from tabwright.workflows.rows import StepRows, rows_behind

__all__ = [
    "Replay",
    "StepRows",
    "Summary",
    "find_run",
    "full_record",
    "list_runs",
    "replay_run",
    "sent",
    "step_rows",
]


def list_runs(search: str = "", limit: int | None = None) -> Iterator[Summary]:
    return open_store(home_folder()).summaries(search, limit)


def find_run(name: str) -> Run:
    return open_store(home_folder()).run(name)


def sent(run: Run) -> list[dict[str, Any]]:
    """Every request that the run made of a model, with its reply."""
    return open_store(home_folder()).calls(run.id)


def full_record(run: Run) -> dict[str, Any]:
    executions = open_store(home_folder()).executions(run.id)
    return {**run.to_json(), "calls": sent(run), "executions": executions}


def replay_run(
    run: Run,
    options: Mapping[str, object],
    emit: Listener,
    data: Data | None = None,
    svg: bool = False,
) -> Replay:
    with reopen(run, resolve(options, run.options), emit, data) as context:
        return replay(context, run, svg=svg)


def step_rows(run: Run, step: str, options: Mapping[str, object], emit: Listener) -> StepRows:
    with reopen(run, resolve(options, run.options), emit) as context:
        return rows_behind(context, run, step)
