"""A report is revised by a sentence, or run on other data. Only what changed runs again."""

import re
import unicodedata
import zipfile
from dataclasses import replace
from pathlib import Path

from tabwright.core.context import DataContext
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import BudgetSpentError, InputError
from tabwright.events import Notice
from tabwright.export.document import ORIGIN
from tabwright.methods.planning import Planner
from tabwright.records.plan import InvalidPlanError, Plan
from tabwright.records.run import Run, plan_of, value_json
from tabwright.records.solution import Solution, StepResult
from tabwright.store.log import Store
from tabwright.views.warnings import warning_of, worded
from tabwright.views.wording import Words
from tabwright.workflows.notebook.explore import by_rules
from tabwright.workflows.notebook.items import items_of
from tabwright.workflows.notebook.key_figures import choose_key_figures
from tabwright.workflows.notebook.outcome import Notebook
from tabwright.workflows.notebook.outline import number, set_aside
from tabwright.workflows.notebook.publish import Target, publish_analysis, pursue, spare_the_data
from tabwright.workflows.replay import same_data
from tabwright_common.words import CHINESE_NUMBER, MONTH_NAMES, number_of

ONLY_DROPS = re.compile(
    r"(?:please |请)?(?:drop|remove|delete|cut|删除|删掉|删去|去掉)\s*(?:sections?|第)"
    r"(?:[\s,、&#和及第节]|sections?|and|please|\d|部分)+[.。!]?",
    re.IGNORECASE,
)
_NAMES_A_PERIOD = re.compile(
    rf"\b(?:(?:19|20)\d\d|Q[1-4]|{'|'.join(MONTH_NAMES)})\b"
    r"|\d ?[年月]|[一二三四五六七八九十]月|季度",
    re.A,
)
_FIXED_PERIOD = re.compile(
    r"""['"]((?:19|20)\d\d-?Q?\d\d?)[-'"]|((?:month|year|quarter)\W{0,3} ?== ?\d+)"""
)


def run_behind(report: str, store: Store) -> Run:
    """Find a report's run from its file, which may have been moved or edited, or from its id."""
    path = Path(report).expanduser()
    if not path.is_file():
        if path.suffix:
            raise InputError(f"There is no file {report}. Name a report, or give its run's id.")
        return store.run(report)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as package, package.open("docProps/core.xml") as part:
                content = part.read(1 << 20)
        else:
            content = path.read_bytes()
    except (OSError, KeyError, zipfile.BadZipFile):
        content = b""
    if not (found := re.findall(rf"{ORIGIN}(\w+)".encode(), content)):
        raise InputError(
            f"{report} does not say which run wrote it. Give the id from `tabwright log`."
        )
    return store.run(found[-1].decode())


def revise(context: DataContext, original: Run, change: str, target: Target) -> Notebook:
    spare_the_data(context, target)
    old = plan_of(original)
    if old is None or original.follows:
        raise InputError(
            f"Run {original.id} followed no plan of its own. To change a conversation's report, go "
            "on with `tabwright chat` and `resume=True`, and write it again."
        )
    sections = _sections(original, context)
    dropped = _dropped(change, sections)
    needs_model = bool(change) and not dropped
    is_by_rules = original.kind == "explore" and not original.model
    # Rules write cell values into their steps, which a model would then be shown.
    is_private = is_by_rules and not context.caller.settings.is_open
    if needs_model and is_private:
        raise InputError(
            "The steps of a first look quote values that are kept from the model. Drop sections by "
            "their numbers, or write a new report with a goal."
        )
    if needs_model and is_by_rules:
        old = _without(old, {step.step for step in old.steps} - set(sections.values()))
    is_same = same_data(original.inputs, context.dataset)
    proven: set[int] = set()

    goals = (step.goal for step in old.steps if step.step in dropped)
    unwanted = (*original.solution.dropped_goals, *goals)

    def work(job: Job) -> Solution:
        if is_by_rules and not (is_same or needs_model):
            # What stood out, and even which rows are totals, was true of the other data only.
            return by_rules(job, unwanted)
        plan = _without(old, dropped)
        if needs_model:
            try:
                plan = Planner(job, Task(old.goal), "notebook_plan").revised(old, change, sections)
            except (BudgetSpentError, InvalidPlanError) as error:
                return Solution("failed", str(error))
        plan, kept = _unchanged(plan, original, is_same)
        if _was_proven(original, context.store):
            new = {step.step for step in plan.steps} - {done.step.step for done in kept}
            proven.update({done.step.step for done in kept} - plan.needed_by(new))
        solution = pursue(job, Task(old.goal, repairs=not is_private), plan, kept)
        return solution if is_same else _with_fixed_periods(job, solution)

    run = context.perform(
        "explore" if is_by_rules and not needs_model else "notebook",
        old.goal,
        lambda job: replace(work(job), dropped_goals=unwanted),
    )
    if not is_same and _NAMES_A_PERIOD.search(old.goal) and not is_by_rules:
        words = Words.like(old.goal)
        tables = words.listed((table.name for table in context.dataset.without_members()), 3)
        target = replace(target, title=words("title_again", tables=tables))
    return publish_analysis(context, run, target, proven)


def _with_fixed_periods(job: Job, solution: Solution) -> Solution:
    """Warn of each step whose code names a period, and so did not move on with the data."""
    steps, words = [], Words.like(job.run.question)
    for done in solution.steps:
        if named := _FIXED_PERIOD.search(done.solution.code):
            warning = warning_of("fixed_period", cells={"found": named[1] or named[2]})
            job.emit(Notice(worded(warning, words, step=done.step.step).message))
            own = replace(done.solution, warnings=(*done.solution.warnings, warning))
            done = replace(done, solution=own)
        steps.append(done)
    return replace(solution, steps=tuple(steps))


def _sections(run: Run, context: DataContext) -> dict[int, int]:
    """Give the step behind each section's number, as the report showed it."""
    items = items_of([run], [table.name for table in context.dataset.tables], ())
    set_aside([run], items)
    choose_key_figures(items, context.dataset, Words.like(run.question))
    number(items)
    return {int(i.number.rstrip(".")): i.step.step for i in items if i.number and i.step}


def _dropped(change: str, sections: dict[int, int]) -> set[int]:
    """Merely to drop sections takes no model."""
    change = unicodedata.normalize("NFKC", change)
    change = re.sub(CHINESE_NUMBER, lambda word: str(number_of(word[0])), change)
    change = re.sub(
        r"(?i)(the )?last section\b|最后1(?=节|部分)", f"section {len(sections)}", change
    )
    change = re.sub(
        r"(?<!\d)(\d\d?) ?(?:[-–~至到]|to) ?第?(\d\d?)",
        lambda span: " ".join(map(str, range(int(span[1]), int(span[2]) + 1))) or span[0],
        change,
    )
    numbers = set(map(int, re.findall(r"\d+", change))) if ONLY_DROPS.fullmatch(change) else set()
    if missing := sorted(numbers - sections.keys()):
        raise InputError(f"The report has no section {missing[0]}: it has 1 to {len(sections)}.")
    if numbers and numbers == sections.keys():
        raise InputError("That would drop every section. Keep one, or write a new report.")
    return {sections[number] for number in numbers}


def _without(plan: Plan, dropped: set[int]) -> Plan:
    """A dropped step that another builds on stays, as a part of that one."""
    wholes = [step for step in plan.steps if step.step not in dropped and not step.part_of]
    steps = []
    for step in plan.steps:
        user = next((w.step for w in wholes if step.step in plan.needed_by([w.step])), None)
        if user:
            steps.append(step if step in wholes else replace(step, part_of=user))
    return replace(plan, steps=tuple(steps))


def _unchanged(plan: Plan, original: Run, is_same: bool) -> tuple[Plan, list[StepResult]]:
    """Give the plan with the code that worked, and the results that still hold.

    A model may renumber the steps or leave their code out, so a step is known by its goal.
    """
    done = {r.step.goal: r for r in original.solution.steps if r.solution.answered}
    steps, same = [], {}
    for step in plan.steps:
        earlier = done.get(step.goal)
        if (
            earlier
            and (step.code or earlier.solution.code).strip() == earlier.solution.code.strip()
        ):
            needs = [other.goal for other in plan.steps if other.step in step.depends_on]
            had = [done[goal].step.step for goal in needs if goal in done]
            if sorted(had) == sorted(step.depends_on) == sorted(earlier.step.depends_on):
                step = replace(step, code=earlier.solution.code)
                same[step.step] = StepResult(step, earlier.solution)
        steps.append(step)
    plan = replace(plan, steps=tuple(steps))
    kept = [result for n, result in same.items() if is_same and plan.needed_by([n]) <= same.keys()]
    return plan, kept


def _was_proven(run: Run, store: Store) -> bool:
    exports = (one for one in store.summaries(f" from {run.id}") if one.kind == "export")
    latest = next(exports, None)
    return bool(latest and (value_json(store.run(latest.id).solution.value) or {}).get("matched"))
