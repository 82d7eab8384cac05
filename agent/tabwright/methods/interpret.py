"""A question such as "What does this mean?" gets prose, checked against the answers so far."""

import re
from dataclasses import replace

from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.model_choice import choose_model, prompt_sizes
from tabwright.records.solution import Solution
from tabwright.views.units import units_of

ANSWERS_TOLD = 8
ASKS = re.compile(
    r"\bwhat (do(es)?|would|could) (all )?(this|that|it|these|those|they)( \w+)? "
    r"(mean|tell|suggest|imply|say)\b|\b(advi[cs]e|interpret\w*|takeaways?|implications?|so what)\b"
    r"|\b(do|would|can) you (recommend|suggest|think|make of|conclude)\b|\brecommendations\b"
    r"|\bshould (i|we)\b|\bis (this|that|it) (good|bad)\b|\bsum (it|this|that) up\b"
    r"|\bwhat would you do\b|\b(next steps|any suggestions|(can|could) (i|we) (improve|learn))\b"
    r"|意味着|(说明|代表)了?什么|什么(意思|结论)|[有什么些的给何]建议|建议[是我]|怎么[看办]|[该应](怎么|做什么)"
    r"|如何(改[进善]|理解|看待)|解读|启示|总结一下",
    re.IGNORECASE,
)
# A column may be called "advice", and an order a takeaway.
ASKS_A_FIGURE = re.compile(r"\bhow (many|much)\b|^\W*(count|average|total|list)\b|多少|几个", re.I)
MARKED = re.compile(r"\A\W*(?:interpretation|解读)\W*?[:：][*_\s]*", re.IGNORECASE)


def asks_for_interpretation(task: Task) -> bool:
    has_answers = any(solution.answered for _, solution in task.history)
    return has_answers and bool(
        ASKS.search(task.question) and not ASKS_A_FIGURE.search(task.question)
    )


def interpreting(job: Job, task: Task) -> Task:
    """Give the task, open to prose if the question asks for that or the model says it does."""
    answers = [(n, turn) for n, turn in enumerate(task.history, 1) if turn[1].answered]
    if not answers:
        return task
    from tabwright.core.prose import Computed, findings_told, ground

    findings = {}
    for number, (question, solution) in answers[-ANSWERS_TOLD:]:
        run = replace(job.run, question=question, solution=solution)
        for done in (done for done in solution.steps[:-1] if done.solution.answered):
            own = Computed(done.step.goal, done.solution, units_of(run, done.solution))
            findings[f"answer_{number}_{done.step.variable}"] = own
        findings[f"answer_{number}"] = Computed(question, solution, units_of(run))
    is_asked, disclosure = asks_for_interpretation(task), job.disclosure

    def hear(text: str, is_again: bool) -> Solution | str | None:
        text, is_marked = MARKED.subn("", text)
        if not (text.strip() and (is_asked or is_marked)):
            return None
        columns = (column for table in job.dataset.tables for column in table.columns)
        labels = {v for c in columns for v, _ in c.frequent if isinstance(v, str) and v[1:]}
        prose = ground(text.strip(), task.question, findings, labels)
        if prose.warnings and not (is_again and is_asked):
            # Which of them the values bear out would tell the model of private ones.
            found = ", ".join(prose.unproven + prose.refuted)[:300] * disclosure.is_open
            return f"The reply states facts that no answer has computed. {found}".strip() + "."
        return Solution("interpreted", explanation=prose.text, warnings=prose.warnings)

    room = prompt_sizes(choose_model(job.settings), job.settings)[0].characters // 2
    variables: dict[str, object] = {
        "findings": findings_told(disclosure, findings, room) if is_asked else [],
        "is_open": disclosure.is_open,
        "name": next(reversed(findings)),
    }
    return replace(task, template="follow_up", variables=variables, hears_prose=hear)
