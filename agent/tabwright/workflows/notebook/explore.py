"""A first look has no goal. Rules choose its steps from the data, or a model that the user set."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from threading import Lock

from tabwright.core.budget import Budget
from tabwright.core.execute import Cell, KernelSlot, get_ready
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import InputError, UnavailableError
from tabwright.events import Notice
from tabwright.methods.plan import PlanProgress, follow_plan
from tabwright.methods.planning import DECLINED
from tabwright.records.plan import Plan, PlanStep
from tabwright.records.solution import Solution, StepResult
from tabwright.views.warnings import warning_of
from tabwright.views.wording import Words
from tabwright.workflows.notebook.probes import Probe, Prober
from tabwright.workflows.script import run_code
from tabwright_datasets import Dataset, Table
from tabwright_datasets.errors import TooManyRowsError
from tabwright_datasets.patterns import find_patterns

MAX_TABLES, MAX_FINDINGS = 6, 9
# The other warnings are about a model's slips, or repeat what the section on the data says.
TELLING = ("outlier_scale", "missing_glyph", "chart_failed", "spelling_variants", "not_checked")


def words_for(dataset: Dataset) -> Words:
    return Words.like(" ".join(c.name for table in dataset.tables for c in table.columns))


def title(dataset: Dataset) -> str:
    words = words_for(dataset)
    return words("title_explore", tables=words.listed((t.name for t in dataset.tables), 3))


def explore(job: Job) -> Solution:
    """Give the steps in the order in which to read them.

    Rules put each step's finding into its explanation, and all of them, one in each line, into the
    whole's. A model's steps have none, as their findings are still to be written.
    """
    words = words_for(job.dataset)
    # A key in the environment is no request to send the data anywhere.
    if job.settings.model is None:
        return by_rules(job)
    get_ready(job)
    try:
        solution = follow_plan(job, Task(words("look.ask")), None, brief_for="first_look")
    except UnavailableError as error:
        solution = Solution("failed", str(error))
    if solution == DECLINED or any(done.solution.answered for done in solution.steps):
        return solution
    job.emit(Notice(words("look.by_rules", reason=solution.reason)))
    job.model_name, job.steps_so_far = None, ()
    return by_rules(job)


def by_rules(job: Job, unwanted: Collection[str] = ()) -> Solution:
    """Steps with an `unwanted` goal are left out."""
    words, tables = words_for(job.dataset), _tables(job)
    lookups = {join.right for join in job.dataset.joins if join.cardinality == "many-to-one"}
    largest = sorted(tables, key=lambda table: -table.rows * len(table.columns))[:MAX_TABLES]
    names = frozenset(table.name for table in job.dataset.tables)
    probes: list[Probe] = []
    left_out: list[str] = []
    for place, table in enumerate(largest):
        try:
            with job.reading():
                patterns = None if table.on_disk else find_patterns(table, job.dataset)
        except (InputError, ValueError, TypeError, ArithmeticError, LookupError) as error:
            # Whatever values stopped the search, the table can still be described.
            patterns = None
            left_out.append(words("look.not_searched", table=table.name, reason=str(error)))
        found = Prober(table, words, names).probes(patterns)
        # Smaller tables tend to be lookups, which matter less than the facts that they describe.
        weight = 0.8**place * (0.5 if table.name in lookups else 1)
        found = [replace(probe, strength=probe.strength * weight) for probe in found]
        probes += [_named(probe, table.name, words) for probe in found] if tables[1:] else found
    probes = sorted((p for p in probes if p.goal not in unwanted), key=lambda p: -p.strength)
    probes[MAX_FINDINGS:] = [probe for probe in probes[MAX_FINDINGS:] if probe.is_background]
    if left := [table.name for table in tables if table not in largest]:
        left_out.append(words("tables_left", tables=left))
    if large := [table.name for table in largest if table.on_disk]:
        left_out.append(words("only_counted", tables=large))
    solution = _run(job, probes)
    unexplored = (warning_of("not_explored", text=text) for text in left_out)
    return replace(solution, warnings=(*solution.warnings, *unexplored))


def _tables(job: Job) -> list[Table]:
    waiting = [table.name for table in job.dataset.without_members() if not table.is_read]
    for name in waiting[:MAX_TABLES]:
        try:
            job.read([name])
        except InputError as error:
            if not isinstance(error.__cause__, TooManyRowsError):
                raise
            job.emit(Notice(str(error)))
    return [table for table in job.dataset.without_members() if table.is_read]


def _named(probe: Probe, table: str, words: Words) -> Probe:
    """Among several tables, a step and its finding say which one they are about."""

    def labelled(text: str) -> str:
        is_clear = not text or text.startswith(f"{table} ") or f" {table}." in text
        return text if is_clear else words("labelled", label=table, text=text)

    return replace(probe, goal=labelled(probe.goal), say=lambda form: labelled(probe.say(form)))


def _run(job: Job, probes: list[Probe]) -> Solution:
    steps = tuple(PlanStep(n, probe.goal, code=probe.code) for n, probe in enumerate(probes, 1))
    # A model that failed may have used up the time.
    job = replace(job, budget=Budget(job.settings)) if job.budget.usage.calls else job
    with KernelSlot() as slot:
        progress = PlanProgress(job, Task(job.run.question), partial(_run_step, slot, Lock()))
        progress.run(Plan(job.run.question, steps))
    solution = progress.solution()
    done = tuple(_with_finding(result, probes[result.step.step - 1]) for result in solution.steps)
    said = filter(None, (result.solution.explanation for result in done))
    return replace(solution, steps=done, explanation="\n".join(said))


def _with_finding(result: StepResult, probe: Probe) -> StepResult:
    if not (result.solution.answered and result.solution.value):
        return result
    finding = probe.say(result.solution.value.to_json())
    return replace(result, solution=replace(result.solution, explanation=finding))


def _run_step(
    slot: KernelSlot, turn: Lock, job: Job, task: Task, plan: Plan, step: PlanStep, *_: object
) -> Solution:
    """The steps change no table, so they share a kernel, and with it one import of matplotlib."""
    with turn:
        job.check_cancelled()
        cell = Cell(step.code or "", lane=f"step {step.step}")
        solution = run_code(job, slot, cell, slot.state)
    return replace(solution, warnings=tuple(w for w in solution.warnings if w.kind in TELLING))
