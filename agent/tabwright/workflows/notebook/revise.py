"""A report is revised by a sentence, or run on other data. Only what changed runs again."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path

from tabwright.core.context import DataContext
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.errors import BudgetSpentError, InputError
from tabwright.export.document import ORIGIN
from tabwright.methods.planning import Planner
from tabwright.records.plan import InvalidPlanError, Plan
from tabwright.records.run import Run, plan_of, value_json
from tabwright.records.solution import Solution, StepResult
from tabwright.store.log import Store
from tabwright.views.wording import Words
from tabwright.workflows.notebook.items import items_of
from tabwright.workflows.notebook.key_figures import choose_key_figures
from tabwright.workflows.notebook.outcome import Notebook
from tabwright.workflows.notebook.outline import number, set_aside
from tabwright.workflows.notebook.publish import Target, publish_analysis, pursue, spare_the_data
from tabwright.workflows.replay import same_data

ONLY_DROPS = re.compile(
    r"(?:please |请)?(?:drop|remove|delete|cut|删除|删掉|去掉)"
    r"(?:[\s,、，和及第节]|sections?|and|\d+|部分)+[.。]?",
    re.IGNORECASE,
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
    is_same = same_data(original.inputs, context.dataset)
    proven: set[int] = set()

    def work(job: Job) -> Solution:
        plan = _without(old, dropped)
        if change and not dropped:
            try:
                plan = Planner(job, Task(old.goal), "notebook_plan").revised(old, change, sections)
            except (BudgetSpentError, InvalidPlanError) as error:
                return Solution("failed", str(error))
        plan, kept = _unchanged(plan, original, is_same)
        if _was_proven(original, context.store):
            new = {step.step for step in plan.steps} - {done.step.step for done in kept}
            proven.update({done.step.step for done in kept} - plan.needed_by(new))
        return pursue(job, old.goal, plan, kept)

    return publish_analysis(context, context.perform("notebook", old.goal, work), target, proven)


def _sections(run: Run, context: DataContext) -> dict[int, int]:
    """Give the step behind each section's number, as the report showed it."""
    items = items_of([run], [table.name for table in context.dataset.tables], ())
    set_aside([run], items)
    choose_key_figures(items, context.dataset, Words.like(run.question))
    number(items)
    return {int(i.number.rstrip(".")): i.step.step for i in items if i.number and i.step}


def _dropped(change: str, sections: dict[int, int]) -> set[int]:
    """Merely to drop sections takes no model."""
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
