"""A model judges code, receipt and value against the question."""

import re
from dataclasses import replace

from tabwright.core.job import Job, Room
from tabwright.core.prompts.coding import opening
from tabwright.core.reply import parse_json, without_reasoning
from tabwright.core.trail import Task
from tabwright.types.errors import BudgetSpentError, UnavailableError
from tabwright.types.model import Prompt
from tabwright.types.solution import Solution, Verdict, plain_concern
from tabwright_sandbox.execution import Concern

PLAIN_VERDICT = re.compile(r"\W*(?:verdict\W*)?(pass|fail)(?:ed)?\b\W*(.*)", re.I | re.DOTALL)


class Judge:
    """A check for the repair loop, which remembers its verdict on each piece of code."""

    def __init__(self, job: Job, task: Task) -> None:
        self._job, self._task = job, task
        self._verdicts: dict[tuple[str, ...], Verdict] = {}
        self._trouble = "The verdict could not be read."

    def __call__(self, solution: Solution) -> Concern | None:
        try:
            reply = self._job.consult("verify", lambda room: self._prompt(solution, room))
        except (BudgetSpentError, UnavailableError) as error:
            self._trouble = str(error)
            return None
        verdict = read_verdict(reply.text)
        if verdict is None:
            return None
        self._verdicts[solution.cells] = verdict
        if verdict.passed:
            return None
        # The judge saw only what may be shared, so its words may go back to the model.
        lesson = f"The judge failed this answer: {verdict.reason}"
        return Concern("failed_verification", lesson, masked=lesson)

    def signed(self, solution: Solution) -> Solution:
        """With its verdict, or with a warning that it has none."""
        judged = solution.steps[-1].solution if solution.steps else solution
        if verdict := self._verdicts.get(judged.cells):
            return replace(solution, verdict=verdict)
        warning = plain_concern("not_verified", f"This answer was not verified. {self._trouble}")
        return replace(solution, warnings=(*solution.warnings, warning))

    def _prompt(self, solution: Solution, room: Room) -> Prompt:
        disclosure = self._job.disclosure
        case: dict[str, object] = {
            "assumptions": solution.assumptions,
            "code": solution.code,
            "receipt": self._job.run.receipt_lines(solution)[:10],
            "warnings": [disclosure.concern(warning) for warning in solution.warnings[:5]],
            "value": disclosure.value(solution.value, limit=1_000, rows=10),
        }
        task = replace(self._task, template="judge_case", variables=case)
        return opening(disclosure, task, room, system="judge")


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
