"""A column that the question asks to measure or to group by, and that played no part in it."""

import re
from collections.abc import Iterator

import pandas as pd

from ..graph import bare
from ..story import Finding, Story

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


def review(story: Story) -> Finding | None:
    if not (story.question and story.has_value) or "not_from_data" in story.found:
        return None
    if not (used := story.columns()):
        return None
    if any(op.name == "<table>" and op.table not in story.tables for op in story.ops):
        return None  # An earlier step of a plan may have used it.
    in_play = [bare(name) for names in used.values() for name in names]
    in_play += [bare(word) for op in story.ops for word in (*op.words, *op.changed)]
    if "total" in in_play:
        return None  # It may be what "the total price" means.
    for name, column in _named_columns(story):
        if not any(bare(name) in other for other in in_play) and _is_asked(story, name, column):
            text = f"never uses `{name}`, although the question asks about it"
            return Finding("ignored_column", story.roots[0].line, text)
    return None


def _named_columns(story: Story) -> Iterator[tuple[str, pd.Series]]:
    """Those whose name is in the question, which is quick to tell on a wide table."""
    question = bare(story.question)
    for frame in story.tables.values():
        for position, name in enumerate(frame.columns.tolist()):
            if bare(name) in question and bare(name) not in _PLAIN_WORDS:
                yield str(name), frame.iloc[:1000, position]


def _is_asked(story: Story, name: str, column: pd.Series) -> bool:
    words = r"[ _-]?".join(map(re.escape, re.split(r"[ _-]+", name.strip())))
    if column.dtype.kind in "iuf":
        ending = r"s?\b(?! of\b)" if bare(name) in _PLAIN_BEFORE_OF else r"s?\b"
        return story.asks(
            f"{_STATISTIC}{words}{ending}|{_STATISTIC_BEFORE_ZH}{words}|{words}{_STATISTIC_AFTER_ZH}"
        )
    # "For each rider" needs no grouping where each row is a rider.
    return (
        column.dtype == "str"
        and bare(name) not in _PERIODS
        and story.asks(f"{_BREAKDOWN}{words}{_END_OF_PHRASE}|{_BREAKDOWN_ZH}{words}")
        and 1 < column.nunique() < column.count()
    )
