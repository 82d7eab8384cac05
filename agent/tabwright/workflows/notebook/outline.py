"""This module decides which items a reader meets as sections, and under which headings."""

from collections.abc import Sequence
from dataclasses import replace

from tabwright.core.prompts.history import corrects
from tabwright.records.run import Run
from tabwright.views.why import account
from tabwright.views.wording import Words
from tabwright.workflows.notebook.findings import points_of
from tabwright.workflows.notebook.headings import heading_and_rest
from tabwright.workflows.notebook.items import Item
from tabwright.workflows.notebook.stated import stated

LONGEST_HEADING = 110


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
    return heading_and_rest(item.goal)[0] or words("own_code")


def finding_of(item: Item, words: Words, changed: bool) -> str:
    """Give what an item found. Prose about other data is never used."""
    solution = item.solution
    if not (item.is_step and solution.answered):
        return ""
    if item.step and solution.explanation and not changed:
        return words.sentences(*points_of(solution.explanation))
    if lines := account(solution, words):
        return heading_and_rest(lines[0], 1_000)[0]
    return stated(run_of(item), solution, topic_of(item, words), words)


def heading_of(item: Item, finding: str, words: Words) -> tuple[str, str]:
    """Give the takeaway, or the topic where there is no short one, and the rest of the finding."""
    first, rest = (
        heading_and_rest(finding, LONGEST_HEADING) if not finding.count("?") else (finding, "")
    )
    if not first or first.endswith("…") or len(first) > LONGEST_HEADING:
        return topic_of(item, words), finding if len(first) <= LONGEST_HEADING else ""
    return first, rest


def run_of(item: Item) -> Run:
    """Give the item's turn, with the value that a rerun on other data has given the item."""
    steps = item.turn.solution.steps
    if item.step is None:
        return replace(item.turn, solution=item.solution)
    own = (replace(s, solution=item.solution) if s.step is item.step else s for s in steps)
    return replace(item.turn, solution=replace(item.turn.solution, steps=tuple(own)))
