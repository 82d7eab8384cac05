"""This module fits the tables to a budget, by saying less and less of each column."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..table import CellValue, Column, Table
from .facts import Detail, Facts, literal
from .sheets import GRID_HEADING, sheet_lines

DETAILS = (
    Detail(listed=25, examples=4, width=50, sample_rows=3, whole=True),
    Detail(listed=25, examples=4, width=50, sample_rows=3),
    Detail(listed=15, examples=3, width=40, sample_rows=2),
    Detail(listed=12, examples=2, width=30),
    Detail(listed=6, examples=1, width=24, all_notes=False),
    Detail(listed=3, examples=0, width=16, ranges=False, all_notes=False),
)
# Where every character is dear, rows that repeat what the columns say are not worth it.
SAMPLE_ROWS_FROM = 3_000
SHORTEST_RUN = 5
NUMBERED = re.compile(r"(.*?)(\d{1,9})(\D*)", re.DOTALL)


@dataclass(slots=True)
class Page:
    lines: list[str] = field(default_factory=list)
    # The columns that have a line of their own, and the values on it.
    described: dict[tuple[str, str], list[CellValue]] = field(default_factory=dict)
    detail: Detail = DETAILS[-1]
    omitted: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    def add(self, other: "Page") -> None:
        self.lines += other.lines
        self.described |= other.described
        self.tables += other.tables

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def size_of(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def take(lines: list[str], room: int, what: str) -> tuple[list[str], list[str]]:
    """Give the lines that fit, ending with a count of the others; and those others."""
    if size_of(lines) <= room:
        return lines, []
    room -= len(what) + 20
    count = sum(total <= room for total in itertools.accumulate(len(x) + 1 for x in lines))
    notice = [f"({len(lines) - count} {what} not shown)"] if room >= 0 else []
    return lines[:count] + notice, lines[count:]


def fit_tables(facts: Facts, tables: Sequence[Table], budget: int, alone: bool = False) -> Page:
    """Tables that are described `alone` get no joins and no terms after them."""
    ending, omitted = ([], []) if alone else _ending(facts, tables, budget)
    room = budget - size_of(ending)
    is_dear = budget < SAMPLE_ROWS_FROM and not alone
    page = _at_one_detail(facts, tables, room, DETAILS[3:] if is_dear else DETAILS)
    if page is None:
        _share_out(facts, room, page := Page(tables=list(tables)))
    return replace(page, lines=page.lines + ending, omitted=omitted)


def fit_in_full(facts: Facts, tables: Sequence[Table], budget: int) -> Page | None:
    """Give None unless there is room to say something of every column's values."""
    ending, omitted = _ending(facts, tables, budget)
    details = DETAILS[3:4] if budget < SAMPLE_ROWS_FROM else DETAILS[:3]
    page = _at_one_detail(facts, tables, budget - size_of(ending), details)
    return page and replace(page, lines=page.lines + ending, omitted=omitted)


def _ending(facts: Facts, tables: Sequence[Table], budget: int) -> tuple[list[str], list[str]]:
    known, omitted = take(facts.dictionary_lines(), budget // 3, "more terms and notes")
    names = {table.name for table in tables}
    joins = [facts.join_line(j) for j in facts.dataset.joins if names >= {j.left, j.right}]
    return take(joins, budget // 5, "more joins")[0] + known, omitted


def _at_one_detail(
    facts: Facts, tables: Sequence[Table], room: int, details: Sequence[Detail]
) -> Page | None:
    for detail in details if sum(len(table.columns) for table in tables) * 8 < room else ():
        page = Page(detail=detail, tables=list(tables))
        for table in tables:
            _describe(facts, table, page)
        if size_of(page.lines) <= room:
            return page
    return None


def _describe(facts: Facts, table: Table, page: Page) -> None:
    page.lines.append(facts.heading(table, page.detail))
    for column in table.columns:
        page.lines.append(facts.column_line(table, column, page.detail))
        page.described[table.name, column.name] = facts.values_shown(table, column, page.detail)
    around = sheet_lines(facts, table, page.detail)
    # A grid of the cells holds every row already.
    detail = replace(page.detail, whole=page.detail.whole and GRID_HEADING not in around)
    page.lines += facts.sample_lines(table, detail) + around


def _share_out(facts: Facts, room: int, page: Page) -> None:
    """Each table gets an equal part, and what narrow tables leave goes to the wide ones."""
    tables = page.tables
    headings = [facts.heading(table, page.detail) for table in tables]
    if size_of(headings) > room // 2:
        headings = [heading.partition(";")[0] for heading in headings]
    headings, dropped = take(headings, room if len(tables) == 1 else room * 2 // 3, "more tables")
    shown = tables[: len(tables) - len(dropped)]
    room -= size_of(headings)
    bodies: dict[str, list[str]] = {}
    for done, table in enumerate(sorted(shown, key=lambda table: len(table.columns))):
        bodies[table.name] = _squeeze(facts, table, room // (len(shown) - done), page)
        room -= size_of(bodies[table.name])
    for table, heading in zip(shown, headings, strict=False):
        page.lines += [heading, *bodies[table.name]]
    page.lines += headings[len(shown) :]


def _squeeze(facts: Facts, table: Table, room: int, page: Page) -> list[str]:
    runs = _runs(table.columns)
    if len(runs) * 8 < room:
        for detail in DETAILS[3:]:
            lines = [
                facts.column_line(table, run[0], detail)
                if len(run) == 1
                else _run_text(facts, table, run, detail)
                for run in runs
            ]
            if size_of(lines) <= room:
                for column in (run[0] for run in runs if len(run) == 1):
                    values = facts.values_shown(table, column, detail)
                    page.described[table.name, column.name] = values
                return lines
    room -= len(f"({len(table.columns)} more columns not shown)") + 1
    if room < 0:
        return []
    by_type: dict[str, list[str]] = {}
    count = 0
    for run in runs:
        dtype, name = facts.dtype(run[0]), _run_name(run)
        room -= len(name) + 1 + (0 if dtype in by_type else len(dtype) + 2)
        if room < 0:
            break
        by_type.setdefault(dtype, []).append(name)
        count += len(run)
    lines = [f"{dtype}: {' '.join(names)}" for dtype, names in by_type.items()]
    left = len(table.columns) - count
    return [*lines, f"({left} more columns not shown)" if left else "(details not shown)"]


def _runs(columns: tuple[Column, ...]) -> list[list[Column]]:
    """Group columns such as sensor_1 to sensor_600."""

    def key(item: tuple[int, Column]) -> object:
        position, column = item
        match = NUMBERED.fullmatch(column.name) if len(column.name) < 80 else None
        return (match[1], int(match[2]) - position, match[3], column.dtype) if match else position

    runs = []
    for _, items in itertools.groupby(enumerate(columns), key):
        run = [column for _, column in items]
        runs += [run] if len(run) >= SHORTEST_RUN else [[column] for column in run]
    return runs


def _run_name(run: list[Column]) -> str:
    first = literal(run[0].name)
    return first if len(run) == 1 else f"{first}..{literal(run[-1].name)}"


def _run_text(facts: Facts, table: Table, run: list[Column], detail: Detail) -> str:
    first = facts.column_line(table, run[0], detail)
    return f"{_run_name(run)}: {len(run)} columns of one type, of which only this is shown: {first}"
