"""This check finds a ranking that is taken from the other end than the question asks for."""

import re

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.outcome import can_be_judged, names_used
from ..evidence.question import words_of
from ..record.derivation import Derivation
from ..record.graph import Op, listed

_HIGH = (
    r"\b(?:highest|largest|biggest|greatest|maximum|longest|heaviest|tallest|(?<!at )most)\b"
    r"|最[高大多长贵]"
)
_LOW = (
    r"\b(?:lowest|smallest|minimum|fewest|shortest|lightest|cheapest|(?<!at )least)\b"
    r"|最[低小少短轻]|最便宜"
)
_BEST, _WORST = r"\bbest\b|最[好佳优]", r"\bworst\b|最[差糟坏]"
# Of most measures, such as a rate or a time, nobody can say which end is the better.
_HARMS = (
    r"\b(?:deaths?|mortality|fatalit|casualt|crime|accident|injur|defect|error|failure|delay"
    r"|complaint|unemploy|poverty|pollution|churn)|死亡|事故|犯罪|缺陷|故障|延误|投诉|失业|污染|流失"
)
_GOODS = (
    r"\b(?:sales|selling|revenue|profit|rated|ratings?|satisfaction|accuracy)\b"
    r"|销[量售]|利润|评分|满意"
)
# With these, the top of one scale is the bottom of another.
_REVERSING = (
    r"\b(?:rank|position|place|drop|declin|decreas|fall|fell|loss|lost|los[ei]|negativ|reduc|recent"
    r"|old|young|earl|late|age\b|fast|slow|cold|afford|efficien|stable|consistent|similar|close"
    r"|deficit|improve|senior|tenure|ago\b|since|priorit|sever"
    r"|most (?!common|frequent|expensive)\w+(?:ed|ble|al|ent|ive|ous|ic|ly)\b)"
    r"|排名|名次|降|跌|亏|减|负|年[龄纪]|稳定"
)
_TAKES_HIGH = {"max": True, "idxmax": True, "argmax": True, "nlargest": True, "mode": True}
_TAKES_HIGH |= {"min": False, "idxmin": False, "argmin": False, "nsmallest": False}
_UNCLEAR = frozenset({"sub", "<arithmetic>", "rank", "argsort", "sorted", "diff", "<function>"})


def review(derivation: Derivation) -> AnswerWarning | None:
    if not can_be_judged(derivation) or (wants_high := _end_wanted(derivation)) is None:
        return None
    if derivation.asks(_REVERSING) or not names_used(derivation).isdisjoint(_UNCLEAR):
        return None
    picks = {op: end for op in derivation.ops if (end := _end_taken(op, derivation)) != "none"}
    if not picks or set(picks.values()) != {"low" if wants_high else "high"}:
        return None
    # "Are all above 5?" and "is the highest above 5?" can each be settled from either end.
    if any(derivation.followed_by(op, ("gt", "ge", "lt", "le", "ne", "drop")) for op in picks):
        return None
    case = "" if derivation.asks(f"{_HIGH}|{_LOW}") else "judged"
    ends = {"taken": "lowest" if wants_high else "highest"}
    ends["wanted"] = "highest" if wants_high else "lowest"
    return warn("wrong_direction", list(picks)[-1].line, case=case, **ends)


def _end_wanted(derivation: Derivation) -> bool | None:
    """Give True for the highest, if the question speaks of just one end."""
    high, low, best, worst = map(derivation.asks, (_HIGH, _LOW, _BEST, _WORST))
    if high + low + best + worst != 1:
        return None
    columns = " ".join(
        word for names in derivation.columns().values() for name in names for word in words_of(name)
    )
    if high or low:
        # The word may only be part of a column's name, as in "the lowest of Maximum Speed".
        return None if re.search(f"{_HIGH}|{_LOW}", columns) else high
    harm, good = (
        derivation.asks(words) or bool(re.search(words, columns)) for words in (_HARMS, _GOODS)
    )
    return None if harm == good else worst == harm


def _end_taken(op: Op, derivation: Derivation) -> str:
    """Give "high", "low", "unknown", or "none" for an operation that ranks nothing."""
    if op.name in _TAKES_HIGH and op.table:
        is_last = op.name.startswith("n") and _side(op, derivation) == "last"
        return "unknown" if is_last else "high" if _TAKES_HIGH[op.name] else "low"
    if op.name not in ("sort_values", "value_counts"):
        return "unknown" if op.name in ("agg", "describe", "most_common", "sort_index") else "none"
    if op.name == "value_counts" and derivation.followed_by(op, {*_TAKES_HIGH, "sort_values"}):
        return "none"
    if op.is_sql:
        rising = not re.match(r"[^,]*\bDESC\b", op.code, re.IGNORECASE)
    else:
        rising = bool(listed(op.argument(None, "ascending", op.name == "sort_values"))[0])
    side = _side(op, derivation)
    return "unknown" if side is None else "low" if rising == (side == "first") else "high"


def _side(op: Op, derivation: Derivation) -> str | None:
    """Tell whether the first or the last rows of an ordering are taken."""
    sides = set()
    for later in derivation.after(op):
        key = later.argument(0) if later.name in ("iloc", "[]", "iat") else None
        if isinstance(key, slice):
            sides.add(None if key.step else "last" if (key.start or 0) < 0 else "first")
        elif type(key) is int:
            sides.add("last" if key < 0 else "first")
        elif later.name in ("head", "tail"):
            sides.add("first" if later.name == "head" else "last")
    return sides.pop() if len(sides) == 1 else None
