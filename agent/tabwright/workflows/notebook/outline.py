"""This module decides which items a reader meets as sections, and under which headings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tabwright.core.prompts.history import corrects
from tabwright.records.run import Run
from tabwright.values.format import text_width
from tabwright.views.why import account
from tabwright.views.wording import Words
from tabwright.workflows.notebook.findings import points_of
from tabwright.workflows.notebook.headings import heading_and_rest
from tabwright.workflows.notebook.items import Item
from tabwright.workflows.notebook.stated import as_label, labelled, stated

LONGEST_HEADING = 110
_OBJECTS = re.compile(
    r"^(?:no|nope|wrong|actually|wait|sorry|不对|不是|不|错了?)[,，!！:：]\s*", re.I
)


def set_aside(turns: Sequence[Run], items: Sequence[Item]) -> None:
    """Send to the appendix what a later turn corrected, and what only serves other items."""
    corrected: dict[str, Run] = {}
    last: Run | None = None
    for turn in (turn for turn in turns if turn.solution.answered):
        if last and corrects((turn.question, turn.solution), (last.question, last.solution)):
            corrected[last.id] = turn
        last = turn
    first_question: dict[str, Item] = {}
    ranks = any(item.solution.explanation for item in items if item.step)
    for item in items:
        if item.step is None and (earlier := first_question.get(item.turn.id)):
            item.corrections = (*earlier.corrections, item.goal)
            item.goal = earlier.goal
        if item.turn.id in corrected:
            item.aside = "corrected"
            if item.step is None:
                first_question[corrected[item.turn.id].id] = item
        elif item.step is None and item.solution.status == "interpreted":
            before = {turn.id for turn in turns[: turns.index(item.turn)]}
            is_stale = any(by.id not in before for old, by in corrected.items() if old in before)
            item.aside = "corrected" if is_stale else ""
        elif item.step is None:
            item.aside = "" if item.solution.answered or item.solution.steps else "working"
        elif item.step.part_of or (
            item.turn.kind == "explore" and ranks and not item.solution.explanation
        ):
            item.aside = "working"


def number(items: Sequence[Item]) -> None:
    """Count the sections. In a conversation, a plan's steps count within its turn."""
    outer = inner = 0
    has_turns = any(item.step is None for item in items)
    shown = [item for item in items if not item.aside]
    for item in shown if len(shown) > 1 or not has_turns else ():
        is_inner = has_turns and item.step is not None
        outer, inner = outer + (not is_inner), (inner + 1) * is_inner
        item.number = f"{outer}.{inner}" if is_inner else f"{outer}."


def topic_of(item: Item, words: Words) -> str:
    """A corrected answer may be about something narrower, so its topic has the corrections."""
    topic = heading_and_rest(item.goal)[0] or words("code")
    said = "; ".join(_OBJECTS.sub("", text).rstrip(".。") for text in item.corrections)
    return words("bracketed", text=as_label(topic), more=said) if said else topic


def finding_of(item: Item, words: Words, changed: bool) -> str:
    """Give what an item found. Prose about other data is never used."""
    solution = item.solution
    if not (item.is_step and solution.answered):
        return ""
    if item.step and solution.explanation and not changed:
        return words.sentences(*points_of(solution.explanation))
    if lines := account(solution, words):
        return heading_and_rest(lines[0], 1_000)[0]
    return stated(run_of(item), solution, topic_of(item, words), words, item.data_ends)


def heading_of(item: Item, finding: str, words: Words) -> tuple[str, str]:
    """Give the takeaway, or the topic where there is no short one, and the rest of the finding."""
    topic = topic_of(item, words)
    if item.corrections and finding and not finding.startswith(topic):
        return (
            (whole, "")
            if len(whole := labelled(topic, finding, words)) <= LONGEST_HEADING
            else (topic, finding)
        )
    first, rest = heading_and_rest(finding, 10_000) if "?" not in finding else (finding, "")
    return (first, rest) if 0 < text_width(first) <= LONGEST_HEADING else (topic, finding)


def run_of(item: Item) -> Run:
    """Give the item's turn, with the value that a rerun on other data has given the item."""
    steps = item.turn.solution.steps
    if item.step is None:
        return replace(item.turn, solution=item.solution)
    own = (replace(s, solution=item.solution) if s.step is item.step else s for s in steps)
    return replace(item.turn, solution=replace(item.turn.solution, steps=tuple(own)))
