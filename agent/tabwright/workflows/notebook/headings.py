"""This module makes a heading from a goal."""

import re

from tabwright.views.language import SENTENCE_END, capitalised
from tabwright.views.wording import Words

HEADING_WIDTH = 80
_COMMAND = re.compile(
    r"^(?:(?:please )?(?:write|make|create|prepare|generate|give)(?: me)? (?:an?|the) "
    r"|请?(?:帮我)?(?:写|做|出|生成)一[份个])(?=\S)",
    re.IGNORECASE,
)


def heading_and_rest(goal: str, width: int = HEADING_WIDTH) -> tuple[str, str]:
    """Give a goal's first sentence, and what that leaves unsaid."""
    goal = " ".join(goal.split())
    stop = SENTENCE_END.search(goal)
    first, rest = (goal[: stop.start()], goal[stop.end() :].strip()) if stop else (goal, "")
    limit = width // 2 if Words.like(first).language == "zh" else width
    if not first or len(first) <= limit:
        return (first, rest) if first else (goal[:limit], goal)
    if clause := re.match(rf"(.{{8,{limit}}}?)(?:[,;:] | \(|[，；：（])", first):
        return clause[1], goal
    return re.sub(r" \S{,20}$", "", first[:limit]) + "…", goal


def without_command(goal: str) -> str:
    """ "Write a review of June" is titled "Review of June"."""
    return capitalised(_COMMAND.sub("", goal)) if _COMMAND.match(goal) else goal
