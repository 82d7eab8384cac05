"""This module makes a heading from a goal."""

import re

from tabwright.views.wording import Words

HEADING_WIDTH = 80
_STOP = re.compile(
    r"(?<!\bvs)(?<!\.[a-zA-Z])(?<!\b[A-Z][a-z])(?<!\bInc)(?<!\bLtd)\. |\.$|。|(?<=\?) |(?<=？)"
)


def heading_and_rest(goal: str, width: int = HEADING_WIDTH) -> tuple[str, str]:
    """Give a goal's first sentence, and what that leaves unsaid."""
    goal = " ".join(goal.split())
    stop = _STOP.search(goal)
    first, rest = (goal[: stop.start()], goal[stop.end() :].strip()) if stop else (goal, "")
    limit = width // 2 if Words.like(first).language == "zh" else width
    if not first or len(first) <= limit:
        return (first, rest) if first else (goal[:limit], goal)
    if clause := re.match(rf"(.{{8,{limit}}}?)(?:[,;:] | \(|[，；：（])", first):
        return clause[1], goal
    return re.sub(r" \S{,20}$", "", first[:limit]) + "…", goal
