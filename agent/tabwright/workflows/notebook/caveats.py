"""A report's caveats are those that bear on a finding, in words for someone who has no code."""

from collections.abc import Iterator, Sequence

from tabwright.core.checks import DOUBTS
from tabwright.export.document import for_reader
from tabwright.records.solution import BESIDE_THE_VALUE
from tabwright.views.wording import Words
from tabwright.workflows.notebook.items import Item

# A reader can be misled by these, although the value is sound.
MISLEADING = ("cut_axis", "outlier_scale")
# The report says these in its own way, or they are about the plan as a whole.
SAID_ELSEWHERE = ("goal_not_met", "not_explored")


def caveats_of(item: Item, items: Sequence[Item], words: Words) -> list[str]:
    """Give its own, and those of the workings that it builds on."""
    needs = item.step.depends_on if item.step else ()
    parts = [
        i for i in items if i.aside and i.turn is item.turn and i.step and i.step.step in needs
    ]
    said = [text for one in (item, *parts) if one.code for text in _bearing_on(one, words)]
    return list(dict.fromkeys([*said, *[words("frozen")] * item.frozen]))


def _bearing_on(item: Item, words: Words) -> Iterator[str]:
    used = {name for names in item.solution.receipt.columns.values() for name in names}
    of_whole_plan = [
        warning
        for warning in (item.turn.solution.warnings if item.step and used else ())
        if "step" not in (values := warning.values or {})
        and (warning.kind not in DOUBTS or values.get("column") in (None, *used))
    ]
    for warning in (*item.solution.warnings, *of_whole_plan):
        if warning.kind == "not_checked":
            yield words("partly_checked")
        elif warning.kind in MISLEADING or warning.kind not in (*BESIDE_THE_VALUE, *SAID_ELSEWHERE):
            yield for_reader(warning, words)


def why_not(item: Item, words: Words) -> str:
    """Say why it was not done, without the errors of failed attempts, which are in the log."""
    solution = item.solution
    failures = [attempt for attempt in solution.attempts if attempt.failed]
    if solution.status == "needs_input":
        why = words("why_needs_input", reason=solution.reason)
    elif solution.status == "failed" and failures:
        why = words(f"why_{failures[-1].outcome}")
    else:
        why = words("why_unreached") if item.blocked else solution.reason
    return words.sentences(words("could_not"), why)
