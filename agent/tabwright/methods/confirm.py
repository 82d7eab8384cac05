"""This method gets a second solution that has seen nothing of the first, and compares the two."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop import solve
from tabwright.core.loop_state import GRAVE, Task
from tabwright.core.model_choice import PromptSize, choose_model
from tabwright.core.prompts.coding import opening
from tabwright.core.reply import parse_json
from tabwright.errors import BudgetSpentError, UnavailableError
from tabwright.methods.verify import case_of
from tabwright.methods.vote import as_rival, hold_vote, solve_apart
from tabwright.records.calls import Prompt
from tabwright.records.run import value_json
from tabwright.records.solution import Confirmation, Solution
from tabwright.values.agreement import same_in_any_form
from tabwright.views.warnings import warning_of, worded
from tabwright.views.wording import Words
from tabwright_common.text import shorten
from tabwright_common.threads import in_background

LANE = "second"
OWN_WARNINGS = ("not_confirmed", "solutions_differ")


def solve_with_opinions(job: Job, slot: KernelSlot, task: Task) -> Solution:
    """Solve a question or a step, with the votes and the second solution that the settings want."""

    def solve_first() -> Solution:
        return hold_vote(job, task) if job.settings.votes > 1 else solve(job, slot, task)

    return confirmed(job, task, solve_first) if job.settings.confirms else solve_first()


def confirmed(
    job: Job, task: Task, solve_first: Callable[[], Solution], *, may_change: bool = True
) -> Solution:
    """Both are solved at once. With `may_change`, the second can win a split."""
    # A model that cannot be had is the caller's mistake, and is said before any is paid.
    choose_model(job.settings, "confirmer")
    job.budget.add_lanes(1)
    own = task.variant("second", LANE, in_sql=job.settings.confirm_model is None)
    own = replace(own, role="confirmer", check=None, code=None)
    solving = in_background(partial(solve_apart, job, own))
    first = solve_first()
    if not first.answered:
        return first
    second = _outcome(job, solving)
    warnings = tuple(warning for warning in first.warnings if warning.kind not in OWN_WARNINGS)
    attempts = first.attempts + second.attempts
    first = replace(first, warnings=warnings, attempts=attempts, confirmation=None)
    if grave := [warning for warning in second.warnings if warning.kind in GRAVE]:
        second = Solution("failed", worded(grave[0], Words.like(task.question)).message)
    values = value_json(first.value), value_json(second.value)
    if second.answered and first.value and same_in_any_form(*values, task.question):
        return replace(first, confirmation=Confirmation("agreed", as_rival(second)))
    # Other numbers may well make the same chart, so a difference there shows nothing.
    if second.status == "failed" or first.is_chart:
        cells = {"reason": second.reason}
        unchecked = warning_of("not_confirmed", case="chart" * second.answered, cells=cells)
        return replace(first, warnings=(*warnings, unchecked))

    wrong, reason = _mistaken(job, task, first, second) if second.answered else (None, "")
    if wrong == 2:
        return replace(first, confirmation=Confirmation("settled", as_rival(second), reason))
    if wrong == 1 and may_change:
        settled = Confirmation("settled", as_rival(first), reason)
        return replace(second, attempts=attempts, confirmation=settled)
    split = Confirmation("split", as_rival(second), reason)
    return replace(first, warnings=(*warnings, warning_of("solutions_differ")), confirmation=split)


def _outcome(job: Job, solving: Future[Solution]) -> Solution:
    job.wait_for_any([solving])
    try:
        return solving.result()
    except UnavailableError as error:
        return Solution("failed", str(error))


def _mistaken(job: Job, task: Task, first: Solution, second: Solution) -> tuple[int | None, str]:
    """Show both to the model once. It settles the split only by naming one's mistake."""

    def write(room: PromptSize) -> Prompt:
        cases: dict[str, object] = {"cases": [case_of(job, first), case_of(job, second)]}
        asked = replace(task, template="split_cases", variables=cases)
        return opening(job.disclosure, asked, room, system="split")

    try:
        form = parse_json(job.call_model("settle", write).text)
    except (BudgetSpentError, UnavailableError, ValueError):
        return None, ""
    if not isinstance(form, dict) or not (reason := str(form.get("reason") or "").strip()):
        return None, ""
    return {"1": 1, "2": 2}.get(str(form.get("mistaken"))), shorten(reason, 600)
