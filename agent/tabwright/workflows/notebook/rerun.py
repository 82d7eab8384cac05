"""Run a notebook's cells top to bottom in a fresh kernel, and compare what they give."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tabwright.core.execute import Cell, KernelSlot, execute
from tabwright.core.job import Job
from tabwright.core.loop_state import answer_of
from tabwright.core.prompts import LIBRARIES
from tabwright.errors import UnavailableError
from tabwright.events import Progress
from tabwright.export.document import Code, Output
from tabwright.records.run import value_json
from tabwright.records.solution import Solution
from tabwright.values.compare import is_table, same_value
from tabwright.values.format import format_value
from tabwright.views.units import Units, units_of
from tabwright.views.why import account
from tabwright.views.wording import ENGLISH, Words
from tabwright.workflows.notebook.items import Item, is_printed
from tabwright.workflows.notebook.opening import Opening
from tabwright.workflows.notebook.outline import run_of
from tabwright.workflows.sameness import same_answer
from tabwright_common.text import shorten
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.protocol.execution import Execution, Figure
from tabwright_sandbox.values.value import Value

# Answers are computed with seed 0. Jupyter seeds nothing, so the rerun must not rely on that.
OTHER_SEED = 20_011
# The time-out is for an answer's code. Reading a large file takes what it takes.
READING_SECONDS = 900
# An answer that only just met its limit has the same right to finish again.
TIMEOUT_SLACK = 2
VERSIONS = f"""\
def _versions():
    import importlib.metadata, platform
    found = {{name: importlib.metadata.version(name) for name in {(*LIBRARIES, "pyarrow")}}}
    return {{"python": platform.python_version(), **found}}
_versions()"""


@dataclass(slots=True)
class Rerun:
    cells: int = 0
    compared: int = 0
    failure: str = ""
    """This says why the data could not be read. A step's own problems are with its item."""
    is_complete: bool = False
    versions: dict[str, str] = field(default_factory=dict)


def rerun(
    job: Job,
    opening: Opening,
    extra: Sequence[Code],
    items: Sequence[Item],
    words: Words,
    changed: bool,
) -> Rerun:
    """Give each cell its output. That is the first run's, unless the data has `changed`."""
    cells: list[tuple[Code, Item | None]] = [
        (code, None)
        for code in (opening.parameters, opening.check, opening.setup, *opening.loads, *extra)
    ]
    for item in items:
        own = (item.before, None if item.is_proven else item.code, item.after)
        cells += [(code, item) for code in own if code]
        if item.code:
            item.code.output = _output(item)
    report = Rerun()
    with KernelSlot(OTHER_SEED, [file.actual for file in opening.files]) as slot:
        try:
            paths = opening.parameters_for(slot.kernel(job).file_paths)
        except SandboxError as error:
            raise UnavailableError(str(error)) from error
        found = _run(job, slot, Code("setup", VERSIONS), VERSIONS)
        report.versions = value_json(found.value) or {}
        for code, owner in cells:
            job.emit(Progress("Rerunning the notebook", report.cells, len(cells)))
            source = paths if code is opening.parameters else code.source
            execution = _run(job, slot, code, source)
            if execution.outcome not in ("ok", "looked"):
                problem = words("rerun_failed", reason=shorten(execution.reason, 300))
                if owner:
                    owner.problems.append(problem)
                else:
                    report.failure = problem
                break
            report.cells += 1
            if owner and code is owner.code:
                report.compared += 1
                _compare(owner, code, execution, words, changed)
            else:
                code.output = Output(execution.stdout, execution.value)
    report.is_complete = report.cells == len(cells)
    for code, owner in cells[report.cells :] if changed else ():
        # What it gave for the earlier data must not pass for a result from this data.
        code.output = None
        if owner:
            owner.solution = Solution("failed", words("not_reached"))
    return report


def _run(job: Job, slot: KernelSlot, code: Code, source: str) -> Execution:
    is_ours = code.role != "answer"
    # In a notebook, each query on a table on disk reads the original files.
    reads_files = any(table.on_disk for table in job.dataset.tables)
    seconds = job.settings.timeout * TIMEOUT_SLACK + READING_SECONDS * (is_ours or reads_files)
    patient = replace(job, settings=replace(job.settings, timeout=seconds))
    cell = Cell(source, lane="notebook", purpose="load" if is_ours else "restore")
    result = execute(patient, slot, cell, slot.state)
    return result.execution or Execution("error", result.attempt.reason)


def _output(item: Item, printed: str | None = None) -> Output:
    solution = item.solution
    units = units_of(run_of(item), solution)
    figures = tuple(_with_unit(figure, solution.value, units) for figure in solution.figures)
    if printed is None:
        last = solution.cells[-1]
        printed = next((a.stdout for a in solution.attempts[::-1] if a.code == last), "")
    if solution.is_chart:
        return Output(printed, None, figures, drawn=solution.value)
    value = None if is_printed(solution) else solution.value
    return Output(printed, value, figures, units=units, is_told=bool(account(solution, ENGLISH)))


def _with_unit(figure: Figure, value: Value | None, units: Units) -> Figure:
    """A chart has the unit of the column whose very numbers it draws."""
    if not (figure.plain and value and value.type == "table"):
        return figure
    form = value.preview(len(figure.plain.categories))
    columns = {
        name: set(map(format_value, cells))
        for name, *cells in zip(form["columns"], *form["rows"], strict=True)
    }
    drawn = [{format_value(v) for v in series} for series in figure.plain.series]
    found = {units.get(name, "") for name, cells in columns.items() if cells in drawn}
    return (
        replace(figure, plain=replace(figure.plain, unit=found.pop()))
        if len(found) == 1
        else figure
    )


def _compare(item: Item, code: Code, execution: Execution, words: Words, changed: bool) -> None:
    first = item.solution
    if is_printed(first):
        execution = replace(execution, value=Value(execution.stdout.rstrip("\n")))
    elif first.is_chart:
        execution = replace(execution, value=None)
    again = answer_of(execution, (), code.source, "")
    difference = _difference(first, again, words, changed)
    if difference:
        before, after = (shorten(format_value(side, digits=17), 80) for side in difference)
        cause = words("why_changed" if changed else "why_random")
        item.problems.append(words.sentences(words("differs", before=before, after=after), cause))
    if changed:
        attempts = tuple(replace(a, stdout=execution.stdout) for a in first.attempts[-1:])
        item.solution = replace(first, value=again.value, figures=again.figures, attempts=attempts)
    if changed or not difference:
        code.output = _output(item, execution.stdout)


def _difference(
    first: Solution, again: Solution, words: Words, changed: bool
) -> tuple[Any, Any] | None:
    if first.value != again.value and not same_answer(first, again, same_data=not changed):
        return _first_unlike(value_json(first.value), value_json(again.value), words)
    counts = len(first.figures), len(again.figures)
    if counts[0] != counts[1]:
        return words("charts", n=counts[0]), words("charts", n=counts[1])
    return None


def _first_unlike(before: Any, after: Any, words: Words) -> tuple[Any, Any]:
    """Narrow the difference down to a row or an item, so that the message can show it."""
    if is_table(before) and is_table(after):
        if before["columns"] != after["columns"]:
            return before["columns"], after["columns"]
        if len(before["rows"]) != len(after["rows"]):
            return words("rows", n=len(before["rows"])), words("rows", n=len(after["rows"]))
        pairs = zip(before["rows"], after["rows"], strict=True)
        return next((pair for pair in pairs if not same_value(*pair)), (before, after))
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        before, after = list(before.values()), list(after.values())
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for one, other in zip(before, after, strict=True):
            if not same_value(one, other):
                return _first_unlike(one, other, words)
    return before, after
