"""A report opens with its key figures, from a step of its own or else from plain totals."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from tabwright.export.document import Code, KeyFigure, KeyFigures, Output
from tabwright.values.breakdown import ROWS_READ, breakdowns
from tabwright.values.compare import is_number, is_table
from tabwright.values.format import QUANTITY, format_column
from tabwright.views.blocks import ValueLayout
from tabwright.views.language import capitalised
from tabwright.views.units import GROWTH, as_unit
from tabwright.views.wording import Words
from tabwright.workflows.notebook.items import Item
from tabwright.workflows.notebook.opening import literal
from tabwright.workflows.notebook.probe_code import whole_rule
from tabwright.workflows.notebook.stated import change_between
from tabwright_datasets import Column, Dataset, Table
from tabwright_datasets.profile.roles import Roles, is_additive

MOST_FIGURES, MOST_MEASURES = 8, 3
TITLED = re.compile(
    r"\W*(key (figures|metrics|numbers)|kpis?\b|headline|(关键|核心|主要)(指标|数据))", re.I
)
TOTALS = """\
_times = pd.to_datetime({table}[{time}]).dt.tz_localize(None)
_times = _times.mask(_times.isin(pd.to_datetime({codes})))
_periods = _times.dt.to_period({period!r})

{whole_rule}

_latest = pd.period_range(end=_periods.max(), periods=3)
_latest = _latest[_are_whole(_latest, _times) & _latest.isin(_periods)][-2:]
_key_figures = pd.DataFrame({{
    str(period.start_time.date() if period.freqstr[0] == "W" else period): {{
{figures}
    }}
    for period in (_latest if len(_latest) == 2 else [])
    for rows in [{table}[_periods == period]]
}})"""


@dataclass(frozen=True, slots=True)
class Totals:
    """This cell of our own totals a table's main measures, for a report that has no key figures."""

    table: Table
    code: Code
    columns: dict[str, str]
    """This is the column behind each figure."""

    @property
    def output(self) -> Output | None:
        stated = self.table.layout.units
        units = {label: as_unit(stated.get(name, "")) for label, name in self.columns.items()}
        return self.code.output and replace(self.code.output, units=units)


def choose_key_figures(items: Sequence[Item], dataset: Dataset, words: Words) -> Totals | None:
    """Mark the step that gives them, or else give a cell that does."""
    if any(item.step is None for item in items):
        return None
    used: dict[str, set[str]] = {}
    receipts = (item.solution.receipt for item in items if not item.aside)
    for table, names in (pair for receipt in receipts for pair in receipt.columns.items()):
        used.setdefault(table, set()).update(names)
    totals = None if _filter_alike(items, dataset) else _totals(dataset, used, words)
    for item in (item for item in items if item.code and TITLED.match(item.goal)):
        figures = key_figures(Output(value=item.solution.value), words)
        if figures and not item.solution.figures and (figures.period or not totals):
            item.aside = "figures"
            return None
    return totals


def series_among(items: Sequence[Item]) -> Item | None:
    """Give a plan's first table by period, whose last two periods can serve as key figures."""
    steps = (item for item in items if item.step and not item.aside and not item.solution.is_chart)
    values = ((item, value.preview(ROWS_READ)) for item in steps if (value := item.solution.value))
    return next(
        (i for i, v in values if is_table(v) and any(t.moments for t in breakdowns(v))), None
    )


def _filter_alike(items: Sequence[Item], dataset: Dataset) -> bool:
    """Plain totals would contradict findings that all leave out some rows, such as refunds."""
    dates = {column.name for t in dataset.tables for column in t.columns if column.type == "date"}
    receipts = [item.solution.receipt for item in items if item.solution.receipt.columns]
    filtering = [
        any(
            s.kind == "filter" and s.rows_out < s.rows_in and not any(d in s.label for d in dates)
            for s in receipt.steps
        )
        for receipt in receipts
    ]
    return sum(filtering) > len(filtering) / 2 and items[0].turn.kind != "explore"


def key_figures(output: Output | None, words: Words, ends: date | None = None) -> KeyFigures | None:
    """Read a few figures for two periods, in rows or in columns, or else a record of figures."""
    if not (output and output.value and 0 < next(iter(output.value.shape), 0) <= ROWS_READ):
        return None
    form, units = output.value.to_json(), output.units
    if isinstance(form, dict) and not is_table(form):
        if len(form) > MOST_FIGURES or any(isinstance(v, dict | list) for v in form.values()):
            return None
        layout = ValueLayout(words, MOST_FIGURES, rounded=True, units=units)
        return KeyFigures(tuple(KeyFigure(_name(k), layout.text(v, k)) for k, v in form.items()))
    if not (is_table(form) and (table := next(breakdowns(form), None))):
        return None
    names = [" ".join(label) for label in table.labels]
    if table.moments:
        order = table.whole_periods(ends)[-2:]
        periods = [names[row] for row in order]
        rows = {
            name: [cells[row] for row in order]
            for name, cells in table.measures.items()
            if not GROWTH.search(name.lower().replace("_", " "))
        }
    else:
        periods = table.period_columns[-2:] * (len(names) <= MOST_FIGURES)
        rows = {name: [table.measures[p][row] for p in periods] for row, name in enumerate(names)}
    if len(periods) < 2 or not rows:
        return None
    figures = (_compared(name, pair, units, words) for name, pair in rows.items())
    return KeyFigures(tuple(figures)[:MOST_FIGURES], periods[1], periods[0])


def _name(label: str) -> str:
    return capitalised(label.replace("_", " "))


def _compared(name: str, pair: list[Any], units: Mapping[str, str], words: Words) -> KeyFigure:
    unit = units.get(name) or QUANTITY
    before, now = format_column(pair, unit=unit, missing=words("missing_value"))
    change = change_between(pair[0], pair[1], unit, words) if all(map(is_number, pair)) else ""
    return KeyFigure(_name(name), now, before, change)


def _totals(dataset: Dataset, used: Mapping[str, Collection[str]], words: Words) -> Totals | None:
    for table in sorted(dataset.tables, key=lambda table: -table.rows):
        if table.name not in used or table.on_disk or table.layout.total_rows:
            continue
        roles = Roles.of(table)
        time = next((column for column in roles.times if column.type == "date"), None)
        measures = [c for c in roles.measures if c.name in used[table.name]][:MOST_MEASURES]
        if not (time and measures and (period := _period(time))):
            continue
        columns = {_label(column, words): column for column in measures}
        figures = {label: _expression(column) for label, column in columns.items()}
        code = TOTALS.format(
            table=table.name,
            time=literal(time.name),
            codes=[code for code, _ in time.sentinels],
            period=period,
            whole_rule=whole_rule(words),
            figures="\n".join(
                f"        {literal(label)}: {expression},"
                for label, expression in (figures | {words("records"): "len(rows)"}).items()
            ),
        )
        cell = Code("link", code, "_key_figures")
        return Totals(table, cell, {label: column.name for label, column in columns.items()})
    return None


def _label(column: Column, words: Words) -> str:
    return words("sum_of" if is_additive(column) else "average_of", measure=column.name)


def _expression(column: Column) -> str:
    codes = [code for code, _ in column.sentinels]
    masked = f".replace({codes}, np.nan)" if codes else ""
    return f"rows[{literal(column.name)}]{masked}.{'sum' if is_additive(column) else 'mean'}()"


def data_ends(dataset: Dataset, used: Mapping[str, Collection[str]]) -> date | None:
    """Give the day after the last date, or later where the dates usually skip days."""
    columns = (c for t in dataset.tables for c in t.columns if c.name in used.get(t.name, ()))
    spans = [span for column in columns if column.type == "date" and (span := _span(column))]
    return next((last + timedelta(round(max(1, 2.5 * gap - 1.5))) for last, _, gap in spans), None)


def _span(time: Column) -> tuple[date, int, float] | None:
    """Give its last day, the days since its first, and the mean gap between its values."""
    try:
        low, high = (datetime.fromisoformat(str(end)) for end in (time.minimum, time.maximum))
    except ValueError:
        return None
    days = (high - low).days
    return (
        (high.date(), days, days / max((time.distinct or days) - 1, 1))
        if high.year < 2200
        else None
    )


def _period(time: Column) -> str:
    """Reviews are by the month, unless the dates are further apart or span too little."""
    _, days, gap = _span(time) or (None, 0, 0)
    if 7 <= gap < 7.5:  # A month of five weeks would seem to have grown.
        return "W"
    if gap >= 28 or days >= 56:
        return "Y" if gap > 300 else "Q" if gap > 80 else "M"
    return "W" if days >= 14 else "D" if days >= 2 else ""
