"""This check finds an answer of another kind or length than the question asks for."""

import re
from typing import Any

import numpy as np
import pandas as pd

from tabwright_common.roles import name_suggests
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import STATISTICS, is_text, texts
from ..evidence.outcome import (
    can_be_judged,
    is_number,
    names_used,
    plain_items,
    typed_numbers,
    used_columns,
)
from ..evidence.question import (
    ASKS_FOR_DISTINCT,
    ASKS_FOR_EACH,
    Ask,
    asked,
    columns_asked_for,
    head_words,
    words_of,
)
from ..record.derivation import Derivation
from ..record.graph import ARRAYS, Op

_STATISTICS = frozenset({"total", "sum", "average", "mean", "median", "deviation", "variance"})
_AMOUNTS = frozenset(
    {
        *("amount", "count", "percentage", "proportion", "ratio", "difference", "price", "cost"),
        *("revenue", "salary", "age", "length", "quantity", "correlation", "frequency"),
    }
)
_LIMITS = frozenset({"head", "tail", "nlargest", "nsmallest", "most_common"})
_DECIDING = STATISTICS | {"idxmax", "idxmin", "argmax", "argmin", "index", "loc", "iloc", "[]"}
_SAYS_NUMBER = r"\b(?:numbers?(?! of\b)|numeric\w*|digits?|integer|ids?|index|codes?)\b|数字|编号"
_SAYS_TEXT = r"\b(?:answer|respond|reply|return)\b.*\b(?:names?|category|text|string|words?)\b"
_SAYS_NAME = (
    r"\b(?:answer|respond|reply) (?:only )?with "
    r"(?:(?!\bor\b|\bnot\b)[^.,]){0,30}\b(?:names?|letters)\b"
)
_SAYS_ONE = r"\b(?:answer|respond|reply) with (?:a single|only one|just one)\b|只[回需要]答?一个"


def review(derivation: Derivation) -> AnswerWarning | None:
    ask = asked(derivation.question)
    if not (ask and can_be_judged(derivation)) or any(op.draws for op in derivation.ops):
        return None
    line, items = derivation.roots[0].line, plain_items(derivation.value)
    given = _kind_given(items, derivation) if items else None
    if items and given and (wanted := _kind_missed(ask, given, items, derivation)):
        return warn("wrong_kind", line, wanted=wanted, given=given)
    is_sized = isinstance(derivation.value, ARRAYS) and derivation.value.ndim
    is_list = isinstance(derivation.value, list) and len(set(map(type, items or ()))) == 1
    length = len(derivation.value) if is_sized or is_list else len(items or ()) if given else 0
    is_one_row = is_sized and length and not given and _is_one_row(derivation)
    if length and not is_one_row and (count := _length_missed(ask, length, items, derivation)):
        return warn("wrong_length", line, n=length, wanted=count)
    return None


def _is_one_row(derivation: Derivation) -> bool:
    """The length of a row, or of a table laid out across, is not a number of things."""
    value = derivation.value
    return derivation.roots[0].has_columns if value.ndim == 1 else len(value) == 1


def _kind_given(items: list[Any], derivation: Derivation) -> str | None:
    if all(isinstance(item, bool | np.bool_) for item in items):
        return "yes_or_no" if len(items) == 1 else None
    if all(map(is_number, items)):
        return "a_number" if len(items) == 1 else "numbers"
    if not all(isinstance(item, str) for item in items):
        return None
    # A sentence may hold the number or the verdict, but a cell of the data is only a name.
    is_cell = any(items[0] in texts(column) for _, column in used_columns(derivation))
    is_key = not names_used(derivation).isdisjoint({"groupby", "value_counts"})
    if is_cell and (is_key or not re.search(r"\d", items[0])):
        return "a_name" if len(items) == 1 else "names"
    return None


def _kind_missed(ask: Ask, given: str, items: list[Any], derivation: Derivation) -> str | None:
    if ask.form == "yes_no":
        is_flag = len(items) == 1 and str(items[0]).lower()[:1] in "01yntf是否有无"
        # "Are there any?" is also answered by the things, or by their count.
        shows_them = derivation.asks(r"\b(?:there|any)\b|有没有|是否[有存]|有.*吗")
        is_verdict = given == "yes_or_no" or (is_flag and not isinstance(items[0], float))
        return None if is_verdict or shows_them or derivation.asks(ASKS_FOR_EACH) else "yes_or_no"
    wanted = _kind_wanted(ask, derivation)
    if given == "yes_or_no":
        return wanted
    if wanted == "a_number" and "name" in given and not derivation.asks(_SAYS_TEXT):
        return "numbers" if ask.count else wanted
    if wanted == "a_name" and "number" in given and not derivation.asks(_SAYS_NUMBER):
        # A person may go by an id, but not by a statistic.
        last = _last_deciding(derivation)
        if ask.opener not in ("who", "谁") or (last and last.name in STATISTICS):
            return "names" if ask.count else wanted
    return None


def _kind_wanted(ask: Ask, derivation: Derivation) -> str | None:
    words, columns = head_words(ask), list(columns_asked_for(ask, derivation))
    if ask.form == "number":
        # 是多少 also asks for a telephone number, and "how long" may be met by "2 years".
        return "a_number" if ask.opener in ("how many", "how much") or columns else None
    if ask.opener in ("who", "谁") or words[-1:] == ["name"] or derivation.asks(_SAYS_NAME):
        return "a_name"
    # A month's number is understood unless its name was asked for, but a weekday's is not.
    used = names_used(derivation)
    is_weekday = not used.isdisjoint({"dt.dayofweek", "dt.weekday", "dt.day_of_week"})
    if (is_weekday and words[-1:] in (["day"], ["weekday"])) or (
        ask.opener == "name" and "month" in words
    ):
        return "a_name"
    if ask.opener in ("which", "哪") and not columns and _is_best_score(words, derivation):
        return "a_name"
    is_picking = ask.opener in ("which", "what", "哪")
    if not is_picking and not _STATISTICS.isdisjoint(words):
        return None if _is_named_by_text(words[-1], derivation) else "a_number"
    if columns and all(_holds_names(column) for _, column in columns):
        return "a_name"
    if not words or is_picking or _is_named_by_text(words[-1], derivation):
        return None
    is_amount = words[-1] in _AMOUNTS or (words[-1] == "number" and ask.rest.startswith("of "))
    is_measure = bool(columns) and all(
        column.dtype.kind in "iuf"
        and not any(name_suggests(role, name) for role in ("identifier", "calendar"))
        for name, column in columns
    )
    return "a_number" if is_amount or is_measure else None


def _last_deciding(derivation: Derivation) -> Op | None:
    return next((op for op in reversed(derivation.ops) if op.name in _DECIDING), None)


def _is_best_score(words: list[str], derivation: Derivation) -> bool:
    """Tell whether the result is the winning group's figure, whatever the groups are called."""
    last = _last_deciding(derivation)
    return (
        last is not None
        and last.name in ("max", "min")
        and any(op.name in ("groupby", "value_counts") for op in last.chain())
        and set(words).isdisjoint({*words_of(last.column), *_STATISTICS, *_AMOUNTS, "value"})
    )


def _holds_names(column: pd.Series) -> bool:
    """Text such as "4.5 stars" or "$12" is rightly turned into a number."""
    found = texts(column)
    return 2 * sum(not re.match(r"\W*\d", text) for text in found) > len(found)


def _is_named_by_text(word: str, derivation: Derivation) -> bool:
    """Tell whether a text column in use goes by this word, as `price_band` does by "price"."""
    return any(
        word in words_of(name) and is_text(column) for name, column in used_columns(derivation)
    )


def _length_missed(
    ask: Ask, length: int, items: list[Any] | None, derivation: Derivation
) -> int | None:
    if derivation.asks(ASKS_FOR_EACH) or length == (ask.count or 1):
        return None
    if not ask.count:
        return 1 if items and derivation.asks(_SAYS_ONE) else None
    limits = [op for op in derivation.ops if op.name in _LIMITS or isinstance(op.value, slice)]
    typed = typed_numbers(derivation)
    if ask.count in typed or (length > ask.count and ask.count - 1 in typed):
        # The code took as many as were asked for. Ties may add to them, or the data have fewer.
        thinned = any(
            op.step
            and op.step.rows_in > ask.count > length
            and derivation.followed_by(op, ("unique", "drop_duplicates", "set"))
            for op in limits
        )
        return ask.count if thinned and not derivation.asks(ASKS_FOR_DISTINCT) else None
    if length > ask.count:
        return ask.count
    is_cut = any(op.step is None or op.step.rows_in > op.step.rows_out for op in limits)
    is_scalar = pd.api.types.is_scalar(derivation.value) and not isinstance(derivation.value, str)
    is_pick = length == 1 and not names_used(derivation).isdisjoint({"idxmax", "idxmin"})
    wants_list = not re.search(r"(?:'s|is|was)$", ask.opener)
    return ask.count if wants_list and (is_cut or is_scalar or is_pick) else None
