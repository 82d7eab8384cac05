"""This module gathers the answers, reruns them as one notebook, and writes it."""

import filecmp
import re
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from tabwright.core.context import DataContext
from tabwright.core.data import as_input_error
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import BudgetSpentError, InputError, UnavailableError
from tabwright.events import Notice
from tabwright.export.files import check_target, writing
from tabwright.methods.plan import follow_plan
from tabwright.records.plan import Plan
from tabwright.records.run import BY_PRODUCTS, Run
from tabwright.records.solution import Solution, StepResult
from tabwright.views.warnings import warning_of
from tabwright.views.wording import Words
from tabwright.workflows.notebook import explore
from tabwright.workflows.notebook.compose import Draft
from tabwright.workflows.notebook.findings import narrated
from tabwright.workflows.notebook.items import cells_of, items_of
from tabwright.workflows.notebook.key_figures import choose_key_figures, data_ends
from tabwright.workflows.notebook.opening import opening_for
from tabwright.workflows.notebook.outcome import Notebook
from tabwright.workflows.notebook.outline import number, set_aside
from tabwright.workflows.notebook.rerun import rerun
from tabwright.workflows.replay import reopen, same_data
from tabwright_datasets import Dataset
from tabwright_datasets.describing import FEW_TABLES
from tabwright_sandbox.values.value import Value

WRITERS = {
    ".ipynb": "ipynb",
    ".html": "report",
    ".docx": "word",
    ".pptx": "slides",
    ".md": "markdown",
    ".xlsx": "workbook",
    ".py": "script",
}
RUNNABLE = (".ipynb", ".py")


@dataclass(frozen=True, slots=True)
class Target:
    """This says where and how a report is to be written. Making one checks that it can be."""

    path: Path
    force: bool = False
    raw_rows: bool = False
    movable: bool = False
    """It is one file that names its data by absolute paths, as a download has to be."""
    title: str = ""

    def __post_init__(self) -> None:
        if (suffix := self.path.suffix.lower()) not in WRITERS:
            raise InputError(f"{self.path} must end in one of {', '.join(WRITERS)}.")
        if suffix == ".pptx" and not find_spec("pptx"):
            raise InputError("PowerPoint needs an extra: pip install 'tabwright[office]'.")
        check_target(self.path, force=self.force)


def export_conversation(context: DataContext, kept: Sequence[Run], target: Target) -> Notebook:
    """Write every turn that has not been undone. The conversation goes on as it was."""
    if not kept:
        raise InputError("There is nothing to export yet. Ask a question first.")
    turns = context.store.turns(kept[-1].id)
    if not context.inputs.sources:
        return export(context, turns, target)
    # The notebook reads the files as they are now, which may not be as the conversation read them.
    with reopen(turns[-1], context.caller) as current:
        return export(current, turns, target)


def analyse(context: DataContext, goal: str | None, plan: Plan | None, target: Target) -> Notebook:
    spare_the_data(context, target)
    if goal := goal or (plan.goal if plan else None):
        run = context.perform("notebook", goal, partial(pursue, task=Task(goal), plan=plan))
    else:
        run = context.perform("explore", explore.title(context.dataset), _first_look)
    return publish_analysis(context, run, target)


def publish_analysis(
    context: DataContext, run: Run, target: Target, proven: Collection[int] = ()
) -> Notebook:
    """The analysis is logged before it is written, so a failure to write loses nothing."""
    if not run.solution.steps:
        return Notebook(None, False, (), (), (), (), False, run)
    try:
        return replace(_publish(context, [run], target, proven), run=run)
    except (InputError, UnavailableError) as error:
        way_out = f"The analysis is kept: `tabwright log {run.id}` writes it with `notebook=PATH`."
        error.args, error.run_id = (f"{error} {way_out}",), run.id
        raise


def export(context: DataContext, turns: Sequence[Run], target: Target) -> Notebook:
    spare_the_data(context, target)
    solutions = [turn.solution for turn in turns]
    solutions += [done.solution for solution in solutions for done in solution.steps]
    if turns[-1].kind in BY_PRODUCTS or not any(s.answered and s.cells for s in solutions):
        raise InputError(f"Run {turns[-1].id} has no answer with code, so it makes no notebook.")
    return _publish(context, turns, target)


def spare_the_data(context: DataContext, target: Target) -> None:
    paths = (path for table in context.dataset.tables for path in table.paths)
    if target.path.exists() and any(p.exists() and target.path.samefile(p) for p in paths):
        raise InputError(f"{target.path} is the data itself. Choose another name.")


def pursue(job: Job, task: Task, plan: Plan | None, kept: Collection[StepResult] = ()) -> Solution:
    solution = follow_plan(job, task, plan, "notebook_plan", kept)
    return _with_findings(job, solution) if task.repairs else solution


def _first_look(job: Job) -> Solution:
    solution = explore.explore(job)
    return solution if solution.explanation else _with_findings(job, solution)


def _with_findings(job: Job, solution: Solution) -> Solution:
    # A saved plan whose code all ran has needed no model so far, and should need none at all.
    wants_prose = job.budget.usage.calls or job.settings.explain
    if not (wants_prose and any(done.solution.answered for done in solution.steps)):
        return solution
    try:
        solution, fault = narrated(job, job.run.question, solution), ""
    except (BudgetSpentError, UnavailableError) as error:
        fault = str(error)
    if solution.explanation:
        return solution
    missing = warning_of("no_explanation", case="findings", cells={"reason": fault})
    job.emit(Notice(missing.message))
    return replace(solution, warnings=(*solution.warnings, missing))


def _publish(
    context: DataContext, turns: Sequence[Run], target: Target, proven: Collection[int] = ()
) -> Notebook:
    folder = None if target.movable else target.path.parent
    dataset = context.dataset
    words = Words.like(" ".join(turn.question for turn in turns))
    if turns[0].kind == "explore":
        words = explore.words_for(dataset)
    # Only a table that has been read is known to stay on disk.
    in_use = _in_use(dataset, [cell for turn in turns for cell in cells_of(turn.solution)])
    on_disk = [table.name for table in in_use.tables if table.on_disk]
    items = items_of(turns, [table.name for table in dataset.tables], on_disk)
    sources = [code.source for i in items for code in (i.before, i.code, i.after) if code]
    changed = bool(context.inputs.sources) and not all(same_data(t.inputs, dataset) for t in turns)
    dataset = _in_use(dataset, sources)
    set_aside(turns, items)
    totals = choose_key_figures(items, dataset, words)
    number(items)
    for item in items:
        item.data_ends = data_ends(dataset, item.solution.receipt.columns)
        item.is_proven = item.step is not None and item.step.step in proven
    written: list[tuple[Draft, list[Path], Path | None]] = []

    def work(job: Job) -> Solution:
        with tempfile.TemporaryDirectory(prefix="tabwright-notebook-") as scratch:
            try:
                opening = opening_for(dataset, folder, Path(scratch), sources, words)
            except OSError as error:
                raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from error
            for load in () if target.raw_rows else opening.loads:
                load.shown = ""
            report = rerun(job, opening, [totals.code] if totals else [], items, words, changed)
            draft = Draft(
                turns,
                items,
                dataset,
                opening,
                totals,
                report,
                words,
                changed,
                job.sandbox_kind,
                target.title,
            )
            written.append((draft, *_write(draft, target)))
        summary = {"path": str(target.path), "matched": not draft.differences}
        if not report.is_complete:
            return Solution("failed", draft.differences[-1], Value.of(summary))
        return Solution("answered", value=Value.of(summary))

    run = context.perform("export", f"{target.path.name} from {turns[-1].id}", work)
    [(draft, copies, charts)] = written
    return Notebook(
        target.path,
        not draft.differences,
        tuple(draft.differences),
        tuple(f"{draft.title_of(item)}: {item.solution.reason}" for item in draft.not_done),
        tuple(draft.findings),
        tuple(copies),
        draft.rerun.is_complete,
        run,
        charts,
    )


def _in_use(dataset: Dataset, sources: Sequence[str]) -> Dataset:
    """Of many tables, or of a family and its members, a notebook reads those that it names."""
    if len(dataset.tables) <= FEW_TABLES and all(
        t.is_read and not t.members for t in dataset.tables
    ):
        return dataset
    named = set(re.findall(r"\w+", "\n".join(sources)))
    if "df" in named or named.isdisjoint(table.name for table in dataset.tables):
        named.add(dataset.tables[0].name)
    with as_input_error():
        tables = tuple(table for table in dataset.read(named).tables if table.name in named)
    joins = tuple(join for join in dataset.joins if named >= {join.left, join.right})
    return replace(dataset, tables=tables, joins=joins)


def _write(draft: Draft, target: Target) -> tuple[list[Path], Path | None]:
    """Write the report with the data and the folder of charts that it needs: all, or none."""
    path, suffix = target.path, target.path.suffix.lower()
    files = (file for file in draft.opening.files if file.is_copy and suffix in RUNNABLE)
    copies = {path.with_name(file.relative): file.actual for file in files}
    charts, pictures = path.with_name(f"{path.stem}-charts"), {}
    is_taken = charts.is_symlink() or charts.is_file()
    with ExitStack() as stack:
        temporary = stack.enter_context(writing(path, force=target.force))
        write = import_module(f"tabwright.export.{WRITERS[suffix]}").write
        if suffix != ".md" or target.movable or is_taken:
            write(draft.document(), temporary)
        elif pictures := write(draft.document(), temporary, charts.name):
            charts.mkdir(exist_ok=True)
            for name, png in pictures.items():
                stack.enter_context(writing(path.parent / name, force=True)).write_bytes(png)
        for copy, actual in copies.items():
            if not (copy.is_file() and filecmp.cmp(actual, copy, shallow=False)):
                shutil.copyfile(actual, stack.enter_context(writing(copy, force=target.force)))
    return list(copies), charts if pictures else None
