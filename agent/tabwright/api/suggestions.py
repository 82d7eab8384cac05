"""Questions worth asking, from the profile alone. They name columns and never quote a cell."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import chain, zip_longest

from tabwright_datasets import Column, Dataset, Table

MAX_GROUPS = 50
LONGEST_NAME = 60
HAN = re.compile(r"[\u3400-\u9fff]")
KANA = re.compile(r"[\u3040-\u30ff]")

# Matched against a name's words, joined by single spaces.
LABEL = re.compile(
    r"\b(id|no|key|code|zip|postcode|phone|year|month|day|index|unnamed|rank|lat|lon|lng"
    r"|latitude|longitude)\b|(号|码|年份|年度|月份|电话|手机|邮编|经度|纬度|排名)$|^[年月日]$"
)
MONEY = re.compile(r"\b(amount|sales|revenue|total|profit|cost|spend)\b|额|收入|利润|成本|费用")
COUNT = re.compile(r"\b(quantity|qty|units|count|volume|visits|clicks)\b|量|人数|次数|件数")
RATIO = re.compile(r"\b(per|rate|ratio|pct|percent|avg|average|mean|unit)\b|率|比|均|单价|%")

WORDING = {
    "total": ("Which {group} has the highest total {measure}?", "哪个{group}的{measure}合计最高？"),
    "mean": ("What is the average {measure} by {group}?", "各{group}的平均{measure}是多少？"),
    "total_trend": ("Chart total {measure} by {period}", "画出每{period}{measure}合计的走势"),
    "mean_trend": ("Chart average {measure} by {period}", "画出每{period}平均{measure}的走势"),
    "count_trend": ("Chart the number of rows by {period}", "画出每{period}记录数的走势"),
    "share": ("What share of rows does each {group} have?", "各{group}的记录数占比是多少？"),
    "top": ("Show the 10 rows with the highest {measure}", "列出{measure}最高的 10 条记录"),
    "spread": ("Draw a histogram of {measure}", "画出{measure}的分布直方图"),
    "missing": ("How many values are missing in each column?", "每一列各有多少缺失值？"),
    "repeats": ("Which rows are exact duplicates?", "哪些记录完全重复？"),
    "unmatched": (
        "Which rows have a {key} that is not in {other}?",
        "哪些记录的{key}不在{other}中？",
    ),
    "size": ("How many rows are there?", "一共有多少条记录？"),
    "in_table": ("In {table}, {question}", "在{table}中，{question}"),
}
PERIODS = {"day": "天", "month": "月", "year": "年"}


def suggest_questions(dataset: Dataset, limit: int = 5) -> list[str]:
    """The tables take turns, the largest first."""
    tables = sorted(dataset.tables, key=lambda table: -table.rows)[:limit]
    turns = zip_longest(*(_about(table, dataset) for table in tables))
    return list(dict.fromkeys(filter(None, chain.from_iterable(turns))))[:limit]


def _about(table: Table, dataset: Dataset) -> Iterator[str]:
    names = [column.name for column in table.columns]
    chinese = 3 * sum(bool(HAN.search(name)) for name in names) >= max(len(names), 1)
    chinese = chinese and not any(map(KANA.search, names))
    for kind, words in _ideas(table, dataset):
        if chinese and "period" in words:
            words["period"] = PERIODS[words["period"]]
        question = WORDING[kind][chinese].format(**words)
        if len(dataset.tables) > 1:
            question = question[0].lower() + question[1:]
            question = WORDING["in_table"][chinese].format(table=table.name, question=question)
        yield question


def _ideas(table: Table, dataset: Dataset) -> Iterator[tuple[str, dict[str, str]]]:
    columns = [c for c in table.columns if len(c.name) <= LONGEST_NAME and c.missing < table.rows]
    measures = sorted(filter(_is_measure, columns), key=_measure_rank)
    groups = sorted(filter(_is_group, columns), key=lambda c: bool(LABEL.search(_words(c))))
    period = next(filter(None, map(_period, columns)), None)
    measure = measures[0].name if measures else ""
    summary = "total" if measures and _measure_rank(measures[0]) < 2 else "mean"

    if measure and groups:
        yield summary, {"measure": measure, "group": groups[0].name}
    if period:
        yield f"{summary if measure else 'count'}_trend", {"measure": measure, "period": period}
    for join in dataset.joins:
        if join.left == table.name and join.unmatched_rows:
            yield "unmatched", {"key": join.left_column, "other": join.right}
    if groups:
        yield "share", {"group": groups[-1].name}
    if measure:
        yield "top", {"measure": measure}
    if table.duplicate_rows:
        yield "repeats", {}
    if any(column.missing for column in table.columns):
        yield "missing", {}
    if measure:
        yield "spread", {"measure": measure}
    yield "size", {}


def _words(column: Column) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\x00-\x7f])(?=[A-Za-z])", " ", column.name)
    return re.sub(r"[\s_.\-]+", " ", spaced).lower().strip()


def _is_measure(column: Column) -> bool:
    return (
        column.type == "number"
        and column.minimum != column.maximum
        and not LABEL.search(_words(column))
    )


def _measure_rank(column: Column) -> int:
    """Money, then counts: the two kinds whose sum is known to mean something. Flags come last."""
    words = _words(column)
    if not RATIO.search(words):
        if MONEY.search(words):
            return 0
        if COUNT.search(words):
            return 1
    return 3 if column.distinct == 2 else 2


def _is_group(column: Column) -> bool:
    few = 2 <= (column.distinct or 0) <= MAX_GROUPS
    return column.type in ("text", "boolean") and few and not column.unique


def _period(column: Column) -> str | None:
    if column.type != "date":
        return None
    try:
        first, last = (date.fromisoformat(str(d)[:10]) for d in (column.minimum, column.maximum))
    except ValueError:
        return None
    days = (last - first).days
    return None if not days else "day" if days < 62 else "month" if days < 5 * 365 else "year"
