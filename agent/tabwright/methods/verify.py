"""A model judges code, receipt and value against the question."""

import re
from dataclasses import replace

from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.model_choice import PromptSize
from tabwright.core.prompts.coding import opening
from tabwright.core.reply import parse_json, without_reasoning
from tabwright.errors import BudgetSpentError, UnavailableError
from tabwright.records.calls import Prompt
from tabwright.records.solution import Solution, Verdict
from tabwright.views.receipt import receipt_lines
from tabwright.views.warnings import warning_of
from tabwright_sandbox.protocol.warning import AnswerWarning

PLAIN_VERDICT = re.compile(r"\W*(?:verdict\W*)?(pass|fail)(?:ed)?\b\W*(.*)", re.I | re.DOTALL)


class Judge:
    """This is a check for the repair loop, which remembers its verdict on each piece of code."""

    def __init__(self, job: Job, task: Task) -> None:
        self._job, self._task = job, task
        self._verdicts: dict[tuple[str, ...], Verdict] = {}
        self._trouble = "The model gave no verdict on this code."

    def __call__(self, solution: Solution) -> AnswerWarning | None:
        try:
            reply = self._job.call_model("verify", lambda room: self._prompt(solution, room))
        except (BudgetSpentError, UnavailableError) as error:
            self._trouble = str(error)
            return None
        verdict = read_verdict(reply.text) if reply.stop == "done" else None
        if verdict is None:
            return None
        self._verdicts[solution.cells] = verdict
        if verdict.passed:
            return None
        # The judge saw only what may be shared, so its words may go back to the model.
        return warning_of("failed_verification", reason=verdict.reason)

    def signed(self, solution: Solution) -> Solution:
        """Add its verdict, or a warning that it has none."""
        judged = solution.steps[-1].solution if solution.steps else solution
        if verdict := self._verdicts.get(judged.cells):
            return replace(solution, verdict=verdict)
        warning = warning_of("not_verified", cells={"reason": self._trouble})
        return replace(solution, warnings=(*solution.warnings, warning))

    def _prompt(self, solution: Solution, room: PromptSize) -> Prompt:
        case: dict[str, object] = {"case": case_of(self._job, solution)}
        task = replace(self._task, template="judge_case", variables=case)
        return opening(self._job.disclosure, task, room, system="judge")


def case_of(job: Job, solution: Solution) -> dict[str, object]:
    """Give what a model that judges a solution may see of it."""
    solution = job.disclosure.solution(solution)
    return {
        "assumptions": solution.assumptions,
        "code": solution.code,
        # The totals that a file states are cell values.
        "receipt": receipt_lines(job.run, replace(solution, stated_totals=()))[:10],
        "warnings": [job.disclosure.warning(warning) for warning in solution.warnings[:5]],
        "value": job.disclosure.value(solution.value, limit=1_000, rows=10),
    }


def read_verdict(text: str) -> Verdict | None:
    try:
        form = parse_json(text)
    except ValueError:
        form = None
    if isinstance(form, dict):
        word = next((form[key] for key in ("verdict", "passed", "pass") if key in form), "")
        word, reason = str(word).lower(), str(form.get("reason", ""))
    elif plain := PLAIN_VERDICT.match(without_reasoning(text)):
        word, reason = plain[1].lower(), plain[2]
    else:
        return None
    passed = {"pass": True, "true": True, "fail": False, "false": False}.get(word)
    return None if passed is None else Verdict(passed, reason.strip()[:600])
