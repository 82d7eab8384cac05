"""These functions run a question set, and sum up, report on and compare its results."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from tabwright.api.options import Options, caller_for
from tabwright.config import home_folder
from tabwright.core.caller import Caller
from tabwright.errors import InputError
from tabwright.events import reporters
from tabwright.export.batch_files import REPORT_SUFFIXES, check_reports, save_report
from tabwright.export.batch_words import words_for
from tabwright.values.spellings import as_number
from tabwright.views.wording import Words
from tabwright.workflows.batch.backends import Backend, LocalBackend
from tabwright.workflows.batch.comparison import compare
from tabwright.workflows.batch.lines import read_lines
from tabwright.workflows.batch.queue import QuestionQueue
from tabwright.workflows.batch.results import Results, aside_path, reserved
from tabwright.workflows.batch.running import Runner
from tabwright.workflows.batch.sources import Contents, matching_files, method_key
from tabwright.workflows.batch.summary import Tally
from tabwright.workflows.batch.tolerance import Tolerance

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True, slots=True)
class BatchResult:
    """This is what came of a batch."""

    path: Path
    """The results file is here."""
    summary: dict[str, Any]
    """This is the object that the command line prints as JSON."""
    fail_under: float | None = None
    """This is the accuracy that was required."""

    @property
    def accuracy(self) -> float | None:
        """This share of the questions with an expected value was answered rightly."""
        accuracy: float | None = self.summary["accuracy"]
        return accuracy

    @property
    def stopped(self) -> str | None:
        """If questions are left, this says why: interrupted, cost, unavailable or error."""
        return self.summary.get("stopped")

    @property
    def passed(self) -> bool:
        """It is false when the accuracy is below `fail_under`."""
        return self.fail_under is None or (self.accuracy or 0) >= self.fail_under

    def results(self) -> Iterator[dict[str, Any]]:
        """Read the result of each question from the file."""
        return iter(read_lines(self.path))


def batch(
    questions: str | PathLike[str],
    output: str | PathLike[str],
    *,
    data: Paths = (),
    workers: int | None = None,
    retry_failed: bool = False,
    reuse_code: bool = False,
    tolerance: str | None = None,
    scheduler: str | None = None,
    reports: Paths = (),
    fail_under: float | str | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> BatchResult:
    """Answer and score a set of questions. The same call again resumes from `output`.

    Every question is asked of each file that matches a pattern in `data`. A batch that is
    cancelled returns what it has.
    """
    began, caller, bar = time.monotonic(), caller_for(options), _accuracy_bar(fail_under)
    source, path, pages = Path(questions), Path(output), list(map(Path, _listed(reports)))
    check_reports(pages, [source, path], force=force)
    _check(source, path, tolerance, workers)
    files = matching_files(_listed(data), [source, path, aside_path(path), *pages])
    notice = reporters(caller.emit)[1]
    with ExitStack() as stack:
        stack.enter_context(reserved(path))
        queue = stack.enter_context(closing(QuestionQueue()))
        contents = Contents(caller.settings.home, caller.settings.refresh)
        queue.read(source, files, contents, tolerance, notice)
        # A cluster's workers have caches of their own, which only they can refresh.
        if scheduler is None:
            caller = replace(caller, settings=replace(caller.settings, refresh=False))
        if bar is not None and all(item.question.expected is None for item in queue.items()):
            raise InputError(f"`fail_under=` needs expected values, and {source} has none.")
        backend = stack.enter_context(closing(_backend(scheduler, caller)))
        queue.method = method_key(caller.settings, backend.model, reuse_code)
        results = Results(path, queue)
        results.resume(retry_failed, notice)
        runner = Runner(queue, results, backend, caller, reuse_code)
        runner.run(workers or backend.size)
        done = runner.tally.score.results
        stop = runner.stop if done < runner.total else None
        if not stop and done > runner.resumed:
            results.put_in_order()
    summary = {
        "total": runner.total,
        "resumed": runner.resumed,
        "left": runner.total - done,
        "stopped": stop.cause if stop else None,
        "reason": stop.reason if stop else "",
        **runner.tally.to_json(),
        "elapsed": round(time.monotonic() - began, 3),
    }
    return _reported(path, summary, pages, bar)


def summarize(
    path: Path, reports: Sequence[Path], fail_under: str | None, force: bool
) -> BatchResult:
    bar = _accuracy_bar(fail_under)
    check_reports(reports, [path], force=force)
    summary = Tally(read_lines(path)).to_json()
    if not summary["results"]:
        raise InputError(f"{path} holds no results yet. Run `tabwright batch` first.")
    if bar is not None and not summary["scored"]:
        raise InputError(f"`fail_under=` needs expected values, and {path} has none.")
    return _reported(path, summary, reports, bar)


def compare_results(before: Path, after: Path) -> dict[str, Any]:
    found = compare(read_lines(before), read_lines(after))
    if not found["paired"]:
        raise InputError(
            f"{before} and {after} have no scored question in common. Compare two runs of one "
            "set that has expected values."
        )
    return found


def words_of_results(results: Path) -> Words:
    return words_for(read_lines(results))


def _listed(paths: Paths) -> list[str]:
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | PathLike) else paths)]


def _reported(
    path: Path, summary: dict[str, Any], reports: Sequence[Path], bar: float | None
) -> BatchResult:
    reports = reports if summary["results"] else ()
    summary |= {"results_file": str(path), "reports": list(map(str, reports))}
    for report in reports:
        save_report(report, summary, lambda: read_lines(path))
    return BatchResult(path, summary, bar)


def _accuracy_bar(given: float | str | None) -> float | None:
    """Give it as a share, since 80 can only mean 80%."""
    if given is None:
        return None
    if number := as_number(str(given)):
        share = number.value / (100 if number.value >= 2 and not number.is_percent else 1)
        if 0 <= share <= 1:
            return float(share)
    raise InputError(f"`fail_under=` takes a share such as 0.8 or 80%, not {given!r}.")


def _check(questions: Path, output: Path, tolerance: str | None, workers: int | None) -> None:
    if output.suffix.lower() in REPORT_SUFFIXES:
        lines = output.with_suffix(".jsonl")
        raise InputError(f"Results are JSON Lines. Pass `output={lines}` and `report={output}`.")
    if os.path.realpath(output) == os.path.realpath(questions):
        raise InputError("The results would replace the questions. Choose another `output=`.")
    if workers is not None and workers < 1:
        raise InputError(f"workers takes a whole number from 1, not {workers}.")
    try:
        Tolerance.parse(tolerance)
    except ValueError as error:
        raise InputError(f"`tolerance=` takes {error}.") from None


def _backend(scheduler: str | None, caller: Caller) -> Backend:
    if scheduler is None:
        return LocalBackend(caller.settings, caller.emit)
    from tabwright.workflows.batch.cluster import DaskBackend

    return DaskBackend(scheduler, caller.settings, caller.emit, home_folder)
