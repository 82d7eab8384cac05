"""This check finds a column that the question asks about, and that the code never uses."""

import re
from collections.abc import Iterator

import pandas as pd

from tabwright_common.spelling import bare_name
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.outcome import uses_earlier_step
from ..evidence.question import words_of
from ..record.derivation import Derivation

_STATISTIC = (
    r"\b(?:total|sum|average|mean|median|highest|lowest|largest|smallest|max(?:imum)?|min(?:imum)?)"
    r"(?: of)?(?: the)? ['\"`]?"
)
_STATISTIC_BEFORE_ZH = "(?:总|平均|最高|最低|最大|最小)的?"
_STATISTIC_AFTER_ZH = "的?(?:总和|总额|合计|之和|平均|均值|中位数|最高|最低|最大|最小)"
_BREAKDOWN = r"\b(?:by|per|(?:for|in|of|on) each(?: \w+)?) ['\"`]?"
# "By plan price" is not about `plan`.
_END_OF_PHRASE = r"s?['\"`]?(?=\s*(?:[?.,;:!]|$)| (?:and|in|for|of|with|from|that|is|was)\b)"
_BREAKDOWN_ZH = "(?:各个?|每一?[个种类家]|按照?)"
# Code may rightly work these out from a date.
_PERIODS = (
    "day",
    "week",
    "weekday",
    "month",
    "quarter",
    "year",
    "date",
    "日期",
    "月份",
    "季度",
    "年份",
)
# Questions use these of any count: "the highest number", "the total amount of orders".
_PLAIN_WORDS = ("number", "count", "total", "value", "数量", "个数", "次数", "人数")
_PLAIN_BEFORE_OF = ("amount", "quantity", "volume", "share", "rate", "percentage")
_CAUSES = frozenset({"not_from_data", "not_checked"})


def review(derivation: Derivation) -> AnswerWarning | None:
    if not (derivation.question and derivation.has_value) or derivation.found & _CAUSES:
        return None
    if not (used := derivation.columns()):
        return None
    if uses_earlier_step(derivation):
        return None
    in_play = [bare_name(name) for names in used.values() for name in names]
    in_play += [bare_name(word) for op in derivation.ops for word in (*op.words, *op.changed)]
    if "total" in in_play:
        return None  # It may be what "the total price" means.
    for name, column in _named_columns(derivation):
        if not any(bare_name(name) in other for other in in_play) and _is_asked(
            derivation, name, column
        ):
            return warn("ignored_column", derivation.roots[0].line, column=name)
    return None


def _named_columns(derivation: Derivation) -> Iterator[tuple[str, pd.Series]]:
    """Give those whose name is in the question, which is quick to tell on a wide table."""
    question = bare_name(derivation.question)
    used = derivation.columns()
    in_use = {name for table in used for name in derivation.tables[table].columns}
    for table, frame in derivation.tables.items():
        for position, name in enumerate(frame.columns.tolist()):
            if bare_name(name) in question and bare_name(name) not in _PLAIN_WORDS:
                column = frame.iloc[:1000, position]
                is_joinable = name not in in_use and not in_use.isdisjoint(frame.columns)
                if table in used or (is_joinable and _is_needed(table, column, derivation)):
                    yield str(name), column


def _is_needed(table: str, column: pd.Series, derivation: Derivation) -> bool:
    """Another table's column may only share its name with a word of the question."""
    if column.dtype.kind in "iuf":
        # "The total cost" may as well be that of the orders, unless the repairs are named.
        return all(derivation.asks(re.escape(word)) for word in words_of(table))
    keys = (op.mentions() for op in derivation.ops if op.step and op.step.kind == "group")
    return not any(
        bare_name(key) in bare_name(derivation.question) for some in keys for key in some
    )


def _is_asked(derivation: Derivation, name: str, column: pd.Series) -> bool:
    words = r"[ _-]?".join(map(re.escape, re.split(r"[ _-]+", name.strip())))
    if column.dtype.kind in "iuf":
        ending = r"s?\b(?! of\b)" if bare_name(name) in _PLAIN_BEFORE_OF else r"s?\b"
        return derivation.asks(
            f"{_STATISTIC}{words}{ending}|{_STATISTIC_BEFORE_ZH}{words}|{words}{_STATISTIC_AFTER_ZH}"
        )
    # "For each rider" needs no grouping where each row is a rider.
    return (
        column.dtype == "str"
        and bare_name(name) not in _PERIODS
        and derivation.asks(f"{_BREAKDOWN}{words}{_END_OF_PHRASE}|{_BREAKDOWN_ZH}{words}")
        and 1 < column.nunique() < column.count()
    )
