"""Run a question set, and sum up, report on and compare its results."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from tabwright.api.settings import home_folder
from tabwright.export.batch_words import is_miss
from tabwright.export.files import check_target
from tabwright.types.errors import InputError
from tabwright.types.events import Listener, reporters
from tabwright.types.settings import Settings
from tabwright.workflows.batch.agenda import Agenda
from tabwright.workflows.batch.comparison import compare
from tabwright.workflows.batch.crews import Crew, LocalCrew
from tabwright.workflows.batch.lines import read_lines
from tabwright.workflows.batch.results import Results, aside_path, locked
from tabwright.workflows.batch.running import Runner, Standing
from tabwright.workflows.batch.sources import Contents, matching_files, method_key
from tabwright.workflows.batch.spellings import as_number
from tabwright.workflows.batch.summary import Tally
from tabwright.workflows.batch.tolerance import Tolerance

__all__ = [
    "Batch",
    "Standing",
    "accuracy_bar",
    "check_reports",
    "compare_results",
    "first_misses",
    "run_batch",
    "save_reports",
    "summarize",
]

REPORT_SUFFIXES = (".html", ".csv", ".xlsx")


@dataclass(frozen=True, slots=True)
class Batch:
    questions: Path
    results: Path
    data: Sequence[str] = ()
    """Patterns. Every question is asked of every file that matches."""
    workers: int | None = None
    retry_failed: bool = False
    reuse_code: bool = False
    tolerance: str | None = None
    scheduler: str | None = None
    needs_scores: bool = False
    reports: Sequence[Path] = ()
    """Files that the caller will write, and that are no data."""


def run_batch(
    batch: Batch,
    settings: Settings,
    emit: Listener = lambda event: None,
    watch: Callable[[Standing], None] = lambda standing: None,
) -> dict[str, Any]:
    """Gives the summary. Its `stopped` says why questions are left, Ctrl-C included."""
    began, notice = time.monotonic(), reporters(emit)[1]
    _check(batch)
    ours = [batch.questions, batch.results, aside_path(batch.results), *batch.reports]
    files = matching_files(batch.data, ours)
    with ExitStack() as stack:
        stack.enter_context(locked(batch.results))
        agenda = stack.enter_context(closing(Agenda()))
        agenda.read(batch.questions, files, Contents(), batch.tolerance, notice)
        if batch.needs_scores and all(item.question.expected is None for item in agenda.items()):
            raise InputError(f"--fail-under needs expected values, and {batch.questions} has none.")
        crew = stack.enter_context(closing(_crew(batch, settings, emit)))
        agenda.method = method_key(settings, crew.model, batch.reuse_code)
        results = Results(batch.results, agenda)
        results.resume(batch.retry_failed, notice)
        runner = Runner(agenda, results, crew, settings, emit, watch, batch.reuse_code)
        runner.run(batch.workers or crew.size)
        done = runner.tally.score.results
        stop = runner.stop if done < runner.total else None
        if not stop and done > runner.resumed:
            results.put_in_order()
    return {
        "total": runner.total,
        "resumed": runner.resumed,
        "left": runner.total - done,
        "stopped": stop.cause if stop else None,
        "reason": stop.reason if stop else "",
        **runner.tally.to_json(),
        "elapsed": round(time.monotonic() - began, 3),
        "results_file": str(batch.results),
    }


def summarize(results: Path) -> dict[str, Any]:
    summary = Tally(read_lines(results)).to_json()
    if not summary["results"]:
        raise InputError(f"{results} holds no results yet. Run `tabwright batch` first.")
    return {**summary, "results_file": str(results)}


def first_misses(results: Path, count: int) -> list[dict[str, Any]]:
    return list(islice(filter(is_miss, read_lines(results)), count))


def compare_results(before: Path, after: Path) -> dict[str, Any]:
    found = compare(read_lines(before), read_lines(after))
    if not found["paired"]:
        raise InputError(
            f"{before} and {after} have no scored question in common. Compare two runs of one "
            "set that has expected values."
        )
    return found


def accuracy_bar(text: str) -> float:
    """`--fail-under`, as a share. 80 can only mean 80%."""
    number = as_number(text)
    share = None if number is None else number.value
    if number and number.value >= 2 and not number.is_percent:
        share = number.value / 100
    if share is None or not 0 <= share <= 1:
        raise InputError(f"--fail-under takes a share such as 0.8 or 80%, not {text!r}.")
    return float(share)


def check_reports(paths: Sequence[Path], inputs: Sequence[Path], *, force: bool) -> None:
    """An earlier report is replaced, so that the same command can resume; nothing else is."""
    for path in paths:
        from tabwright.export.batch_files import is_report

        if path.suffix.lower() not in REPORT_SUFFIXES:
            raise InputError(f"Cannot report to {path}. End its name in .html, .csv or .xlsx.")
        if os.path.realpath(path) in map(os.path.realpath, inputs):
            raise InputError(f"The report would replace {path}. Choose another name.")
        check_target(path, force=force or is_report(path))


def save_reports(results: Path, summary: dict[str, Any], paths: Sequence[Path]) -> None:
    """Call `check_reports` first."""
    for path in paths:
        from tabwright.export.batch_files import save_report

        save_report(path, summary, lambda: read_lines(results))


def _check(batch: Batch) -> None:
    if batch.results.suffix.lower() in REPORT_SUFFIXES:
        raise InputError(
            f"Results are JSON Lines. Pass -o {batch.results.with_suffix('.jsonl')} "
            f"--report {batch.results}."
        )
    if os.path.realpath(batch.results) == os.path.realpath(batch.questions):
        raise InputError("The results would replace the questions. Choose another -o.")
    try:
        Tolerance.parse(batch.tolerance)
    except ValueError as error:
        raise InputError(f"--tolerance takes {error}.") from None


def _crew(batch: Batch, settings: Settings, emit: Listener) -> Crew:
    if batch.scheduler is None:
        return LocalCrew(settings, emit)
    from tabwright.workflows.batch.cluster import ClusterCrew

    return ClusterCrew(batch.scheduler, settings, emit, home_folder)
