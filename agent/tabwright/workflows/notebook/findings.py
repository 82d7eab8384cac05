"""Findings are written by a model from the computed values, or stated straight from them."""

import re
from collections.abc import Sequence
from typing import Any

from tabwright.core.job import Job
from tabwright.core.prose import Computed, narrate
from tabwright.records.run import value_json
from tabwright.records.solution import Solution
from tabwright.values.compare import is_number, is_table
from tabwright.values.format import format_value
from tabwright.views.wording import Words
from tabwright.workflows.notebook.headings import heading_and_rest
from tabwright.workflows.notebook.items import Item
from tabwright_common.text import shorten

ROWS_LISTED, ROWS_SEARCHED, ITEMS_LISTED, MAX_TEXT = 6, 10_000, 8, 400


def narrated(job: Job, goal: str, solution: Solution) -> str:
    findings = {
        done.step.variable: Computed(done.step.goal, done.solution)
        for done in solution.steps
        if done.solution.answered
    }
    return narrate(job, "notebook_findings", goal, findings).text.strip()


def without_emphasis(text: str) -> str:
    """Models write Markdown unasked, and its marks would be shown as they are."""
    text = re.sub(r"(?<![A-Za-z\d*)])\*\*(\S[^*\n]*?)\*\*(?![A-Za-z\d*(])", r"\1", text)
    return re.sub(r"(?<!`)`([^`\n]+)`(?!`)", r"\1", text)


def points_of(prose: str) -> list[str]:
    lines = (re.sub(r"^\s*([-*•]|#+|\d{1,2}[.)、](?!\d))\s+", "", s) for s in prose.splitlines())
    return [without_emphasis(line).strip() for line in lines if line.strip()]


def stated(items: Sequence[Item], words: Words) -> list[str]:
    lines = []
    for item in items:
        if item.is_step and item.solution.answered:
            summary = summary_of(item.solution, words)
            doubt = words("see_warnings") if item.solution.warnings or item.problems else ""
            label = heading_and_rest(item.goal)[0] or words("own_code")
            line = words("labelled", label=label, text=summary)
            if label.endswith(("?", "？")):
                line = words.sentences(label, summary)
            lines.append(words.sentences(line, doubt))
    return lines


def summary_of(solution: Solution, words: Words) -> str:
    value = solution.value
    form = value_json(value, ROWS_SEARCHED if value and value.type == "table" else None)
    if value is None or (solution.is_chart and not is_table(form)):
        return words("see_chart")
    if value.type == "table":
        return _of_table(form, value.shape[0], words, solution.is_chart)
    if value.type == "record":
        text = words.listed((f"{k} = {_brief(v, words)}" for k, v in form.items()), ITEMS_LISTED)
    elif value.type == "list":
        text = words.listed((_brief(item, words) for item in form), ITEMS_LISTED)
    else:
        text = format_value(form, rounded=True)
    text = shorten(text, MAX_TEXT) or words("nothing")
    return text if text.endswith(tuple(".!?。！？…")) else words("stop", text=text)


def _brief(form: Any, words: Words) -> str:
    if is_table(form):
        return words("rows", n=len(form["rows"]))
    return shorten(format_value(form, rounded=True), 80)


def _of_table(form: dict[str, Any], count: int, words: Words, is_chart: bool) -> str:
    names, rows = form["columns"], form["rows"]
    if not rows or not names:
        return words("no_rows")
    if len(names) <= 2 and count <= ROWS_LISTED:
        pairs = (" ".join(_brief(cell, words) for cell in row) for row in rows)
        return words("stop", text=words.listed(pairs))
    ranked = sorted((row for row in rows if is_number(row[-1])), key=lambda row: row[-1])
    if len(names) == 2 and count == len(rows) and ranked and ranked[0][1] != ranked[-1][1]:
        (bottom, low), (top, high) = (
            [format_value(cell, rounded=True) for cell in row] for row in (ranked[0], ranked[-1])
        )
        ends = {"top": shorten(top, 80), "bottom": shorten(bottom, 80)}
        return words("extremes", column=names[1], high=high, low=low, n=count, **ends)
    if is_chart:
        return words("see_chart")
    first = (f"{name} = {_brief(cell, words)}" for name, cell in zip(names, rows[0], strict=True))
    return words("table_of", n=count, first=words.listed(first, ROWS_LISTED))
