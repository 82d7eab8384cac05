"""This module fits a conversation of any length into a fixed part of the prompt."""

import re
from collections.abc import Sequence

from tabwright.core.privacy import Disclosure, excerpt
from tabwright.core.prompts import render
from tabwright.records.solution import Solution

Turn = tuple[str, Solution]

# Words that correct an answer or lay down a rule, in the languages most used with tabwright.
CORRECTS = re.compile(
    r"^\W*(no|nope|wrong|actually|wait|sorry|correction|remember|note|nein|non|falsch)\b"
    r"|\b(from now on|going forward|always|never|i meant|that'?s (wrong|not)|means?\s+that)\b"
    r"|^\W*(不对|不是|不，|不,|错|注意|记住|いいえ|違)|以后|今后|从现在|始终|一律|我是说|我的意思|指的是",
    re.IGNORECASE,
)
NARROWS = re.compile(
    r"\b(leave out|left out|exclud\w*|ignore|don'?t|do not|should|must|instead|means|treat|only)\b"
    r"|不要|不算|不包|别算|排除|去掉|剔除|除去|应该|应当|改成|改为|只算|只看",
    re.IGNORECASE,
)
ASKS_ANEW = re.compile(r"^no\. of|\b(how|what|which|who)\b.*\?|(多少|哪).*？", re.IGNORECASE)
NARROWS_ONLY = re.compile(r"[?？]|\b(only|now|also)\b|只看|再看", re.IGNORECASE)
RULE_LINE = re.compile(r"^\W*rule\W*[:：]\s*(.+)$", re.IGNORECASE | re.MULTILINE)


def correction_strength(question: str, solution: Solution) -> int:
    """Give 2 for a plain correction or a noted rule, 1 for what may be one, and else 0."""
    if RULE_LINE.search(solution.assumptions) or CORRECTS.search(question):
        return 2
    return int(bool(NARROWS.search(question)))


def corrects(turn: Turn, earlier: Turn) -> bool:
    """A correction gives the same kind of value again. A rule with a new question does not."""
    strength = correction_strength(*turn)
    used = [{c for names in s.receipt.columns.values() for c in names} for _, s in (turn, earlier)]
    is_plain = strength == 2 or (
        strength == 1 and used[0] >= used[1] and not NARROWS_ONLY.search(turn[0])
    )
    return is_plain and not ASKS_ANEW.search(turn[0]) and _form(turn[1]) == _form(earlier[1])


def _form(solution: Solution) -> object:
    value = solution.value
    return solution.type, value and value.type == "table" and value.preview(0)["columns"][:1]


def rule_of(question: str, solution: Solution) -> str:
    """Give a correction as a sentence that stands alone, where the model wrote one."""
    noted = RULE_LINE.search(solution.assumptions)
    return noted.group(1).strip() if noted else question


def recall(disclosure: Disclosure, turns: Sequence[Turn], budget: int) -> str:
    """Give the last turn, then corrections, recent turns and older questions, as room allows."""
    if not turns:
        return ""
    last = len(turns) - 1
    shown: dict[int, str] = {}

    def show(index: int, detail: str, ceiling: int) -> bool:
        question, solution = turns[index][0], disclosure.solution(turns[index][1])
        rule = rule_of(question, solution)
        text = render(
            "turn",
            detail=detail,
            number=index + 1,
            question=excerpt(question, min(400, budget // 6)),
            rule=rule[:200] if rule != question else "",
            before=turns[index - 1][0][:100] if index else "",
            status=solution.status,
            # Its placeholders have been filled in with values.
            said=disclosure.output(solution.explanation, budget // 5) or "",
            code=excerpt(solution.code, budget // 3),
            value=disclosure.value(solution.value, budget // 10, 15) if detail == "full" else "",
        )
        others = sum(len(entry) + 1 for at, entry in shown.items() if at != index)
        if others + len(text) > ceiling and shown:
            return False
        shown[index] = text
        return True

    show(last, "full", budget)
    for index in _corrections(turns[:last]):
        if not show(index, "correction", budget * 4 // 5):
            break
    for index in range(last - 1, -1, -1):
        if not show(index, "full", budget * 9 // 10):
            break
    for index in range(last - 1, -1, -1):
        if index not in shown and not show(index, "question", budget):
            break
    return "\n".join(shown[index] for index in sorted(shown))


def _corrections(turns: Sequence[Turn]) -> list[int]:
    """The surest come first. Of too many, the oldest and the newest are kept by turns."""
    latest = {turn[0].casefold(): index for index, turn in enumerate(turns)}
    strengths = {index: correction_strength(*turns[index]) for index in sorted(latest.values())}
    ranked: list[int] = []
    for strength in (2, 1):
        found = [index for index in strengths if strengths[index] == strength]
        from_ends = sorted(enumerate(found), key=lambda at: min(at[0], len(found) - 1 - at[0]))
        ranked += [index for _, index in from_ends]
    return ranked
