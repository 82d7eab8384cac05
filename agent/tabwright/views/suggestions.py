"""These questions are worth asking, going by the profile. They never quote a cell."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from tabwright.views.wording import Words
from tabwright_datasets import Dataset, Table
from tabwright_datasets.profile.roles import Roles, is_additive, is_group, period_of

LONGEST_NAME = 60
PERIODS = {"min": "day", "h": "day", "D": "day", "W": "month", "M": "month"}


def suggest_questions(dataset: Dataset, limit: int = 5) -> list[str]:
    """The tables take turns, the largest first."""
    profiled = (table for table in dataset.without_members() if table.is_read)
    tables = sorted(profiled, key=lambda table: -table.rows)[:limit]
    turns = zip_longest(*(_about(table, dataset) for table in tables))
    return list(dict.fromkeys(filter(None, chain.from_iterable(turns))))[:limit]


def _about(table: Table, dataset: Dataset) -> Iterator[str]:
    words = Words.like(" ".join(column.name for column in table.columns))
    for kind, fields in _ideas(table, dataset):
        question = words(f"suggest.{kind}", **fields)
        if len(dataset.tables) > 1:
            question = words(
                "suggest.in", table=table.name, text=question[0].lower() + question[1:]
            )
        yield question


def _ideas(table: Table, dataset: Dataset) -> Iterator[tuple[str, dict[str, str]]]:
    roles = Roles.of(table)
    measures, groups = (
        [column for column in columns if len(column.name) <= LONGEST_NAME]
        for columns in (roles.measures, filter(is_group, roles.categories))
    )
    measure = measures[0].name if measures else ""
    summary = "total" if measures and is_additive(measures[0]) else "mean"
    if measure and groups:
        yield summary, {"measure": measure, "group": groups[0].name}
    if roles.times and roles.times[0].type == "date":
        period = PERIODS.get(period_of(roles.times[0]), "year")
        yield f"{summary if measure else 'count'}_trend", {"measure": measure, "period": period}
    for join in dataset.joins:
        if join.left == table.name and join.unmatched_rows:
            yield "unmatched", {"key": join.left_column, "other": join.right}
    ideas = {
        "share": groups,
        "top": measure,
        "repeats": table.duplicate_rows,
        "missing": any(column.missing for column in table.columns),
        "spread": measure,
        "size": True,
    }
    fields = {"measure": measure, "group": groups[-1].name if groups else ""}
    yield from ((kind, fields) for kind, suits in ideas.items() if suits)
