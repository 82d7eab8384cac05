"""A model writes a report's findings and headings, and what the values refute is left out."""

import re
from dataclasses import replace

from tabwright.core.checks import checked
from tabwright.core.job import Job
from tabwright.core.prose import MARK, Computed, ground, narrate
from tabwright.events import Notice
from tabwright.records.solution import Solution
from tabwright.views.units import units_of
from tabwright.views.wording import Words

TAKEAWAY = re.compile(r"\W*(step_\d+)\W*?[:：]\s*(.+)")


def narrated(job: Job, goal: str, solution: Solution) -> Solution:
    """The findings become the plan's explanation, and each takeaway that of its step."""
    run = replace(job.run, solution=checked(goal, solution, job.dataset))
    findings = {
        done.step.variable: Computed(done.step.goal, done.solution, units_of(run, done.solution))
        for done in solution.steps
        if done.solution.answered
    }
    lines, takeaways = [], {}
    for line in points_of(narrate(job, "notebook_findings", goal, findings)):
        heading = TAKEAWAY.fullmatch(line)
        prose = ground(heading[2] if heading else line, goal, findings)
        if prose.refuted:
            job.emit(Notice(Words.like(goal)("left_out_claim", text=prose.text)))
        elif not heading:
            lines.append(prose.text)
        elif MARK not in prose.text:
            takeaways[heading[1]] = prose.text
    steps = tuple(
        replace(done, solution=replace(done.solution, explanation=said))
        if (said := takeaways.get(done.step.variable)) and done.solution.answered
        else done
        for done in solution.steps
    )
    return replace(solution, explanation="\n".join(lines), steps=steps)


def without_emphasis(text: str) -> str:
    """Models write Markdown unasked, and its marks would be shown as they are."""
    text = re.sub(r"(?<![A-Za-z\d*)])\*\*(\S[^*\n]*?)\*\*(?![A-Za-z\d*(])", r"\1", text)
    return re.sub(r"(?<!`)`([^`\n]+)`(?!`)", r"\1", text)


def points_of(prose: str) -> list[str]:
    lines = (re.sub(r"^\s*([-*•]|#+|\d{1,2}[.)、](?!\d))\s+", "", s) for s in prose.splitlines())
    return [without_emphasis(line).strip() for line in lines if line.strip()]
