"""An exploration has no goal and no model: its steps are chosen from the profile."""

from dataclasses import replace
from functools import partial
from threading import Lock

from tabwright.core.execute import Cell, KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import InputError
from tabwright.events import Notice
from tabwright.methods.plan import PlanProgress
from tabwright.records.plan import Plan, PlanStep
from tabwright.records.solution import Solution
from tabwright.views.warnings import warning_of
from tabwright.views.wording import Words
from tabwright.workflows.notebook.probes import Probe, Prober, Rows
from tabwright.workflows.script import run_code
from tabwright_datasets import Dataset
from tabwright_datasets.errors import TooManyRowsError
from tabwright_datasets.profile.roles import Roles

MAX_TABLES = 6
# The other warnings are about a model's slips, or repeat what the section on the data says.
TELLING = ("outlier_scale", "missing_glyph", "chart_failed", "spelling_variants", "not_checked")


def words_for(dataset: Dataset) -> Words:
    return Words.like(" ".join(c.name for table in dataset.tables for c in table.columns))


def title(dataset: Dataset) -> str:
    words = words_for(dataset)
    return words("title_explore", tables=words.listed((t.name for t in dataset.tables), 3))


def explore(job: Job) -> Solution:
    """The findings, one in each line, are its explanation."""
    words, names = words_for(job.dataset), frozenset(table.name for table in job.dataset.tables)
    waiting = [table.name for table in job.dataset.without_members() if not table.is_read]
    for name in waiting[:MAX_TABLES]:
        try:
            job.read([name])
        except InputError as error:
            if not isinstance(error.__cause__, TooManyRowsError):
                raise
            job.emit(Notice(str(error)))
    tables = [table for table in job.dataset.without_members() if table.is_read]
    largest = sorted(tables, key=lambda table: -table.rows * len(table.columns))[:MAX_TABLES]
    probes: list[Probe] = []
    for table in (table for table in tables if table in largest):
        found = Prober(table, Roles.of(table), words, names).probes()
        probes += [_named(probe, table.name, words) for probe in found] if tables[1:] else found
    steps = tuple(PlanStep(n, probe.goal, code=probe.code) for n, probe in enumerate(probes, 1))
    with KernelSlot() as slot:
        progress = PlanProgress(job, Task(job.run.question), partial(_run_step, slot, Lock()))
        progress.run(Plan(job.run.question, steps))
    said = [
        probes[number - 1].say(done.solution.value.to_json()["rows"])
        for number, done in sorted(progress.finished.items())
        if done.solution.value
    ]
    solution = progress.solution()
    if left := [table.name for table in tables if table not in largest]:
        unexplored = warning_of("not_explored", text=words("tables_left", tables=left))
        solution = replace(solution, warnings=(*solution.warnings, unexplored))
    if large := [table.name for table in largest if table.on_disk]:
        counted = warning_of("not_explored", text=words("only_counted", tables=large))
        solution = replace(solution, warnings=(*solution.warnings, counted))
    return replace(solution, explanation="\n".join(" ".join(s.split()) for s in said if s))


def _named(probe: Probe, table: str, words: Words) -> Probe:
    """Among several tables, a step and its finding say which one they are about."""

    def say(rows: Rows) -> str:
        text = probe.say(rows)
        is_clear = not text or text.startswith(table)
        return text if is_clear else words("labelled", label=table, text=text)

    return Probe(words("labelled", label=table, text=probe.goal), probe.code, say)


def _run_step(
    slot: KernelSlot, turn: Lock, job: Job, task: Task, plan: Plan, step: PlanStep, *_: object
) -> Solution:
    """The steps change no table, so they share a kernel, and with it one import of matplotlib."""
    with turn:
        job.check_cancelled()
        cell = Cell(step.code or "", lane=f"step {step.step}")
        solution = run_code(job, slot, cell, slot.state)
    return replace(solution, warnings=tuple(w for w in solution.warnings if w.kind in TELLING))
