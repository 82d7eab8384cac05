"""A report opens with its key figures, from a step of its own or else from plain totals."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from tabwright.export.document import Code, KeyFigure, KeyFigures, Output
from tabwright.values.breakdown import breakdowns
from tabwright.values.compare import is_number, is_table
from tabwright.values.format import QUANTITY, format_column
from tabwright.views.blocks import ValueLayout
from tabwright.views.units import as_unit
from tabwright.views.wording import Words
from tabwright.workflows.notebook.items import Item
from tabwright.workflows.notebook.opening import literal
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
# A period is complete unless the data misses more of it than it usually skips.
_gap = _times.dropna().drop_duplicates().sort_values().diff().quantile(0.9)
_slack = max(1.5 * _gap, (_periods.max().end_time - _periods.max().start_time) / 10)
_last = _periods.max() - int(_periods.max().end_time > _times.max() + _slack)
_has_two = (_last - 1).start_time >= _times.min() - _slack and (_periods == _last - 1).any()
_key_figures = pd.DataFrame({{
    str(period.start_time.date() if period.freqstr[0] == "W" else period): {{
{figures}
    }}
    for period in [_last - 1, _last][: 2 * int(_has_two)]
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
    totals = _totals(dataset, used, words)
    for item in (item for item in items if item.code and TITLED.match(item.goal)):
        figures = key_figures(Output(value=item.solution.value), words)
        if figures and not item.solution.figures and (figures.period or not totals):
            item.aside = "figures"
            return None
    return totals


def key_figures(output: Output | None, words: Words) -> KeyFigures | None:
    """Read a few figures for two periods, in rows or in columns, or else a record of figures."""
    if not (output and output.value and 0 < next(iter(output.value.shape), 0) <= MOST_FIGURES):
        return None
    form, units = output.value.to_json(), output.units
    if isinstance(form, dict) and not is_table(form):
        if any(isinstance(item, dict | list) for item in form.values()):
            return None
        layout = ValueLayout(words, MOST_FIGURES, rounded=True, units=units)
        return KeyFigures(tuple(KeyFigure(_name(k), layout.text(v, k)) for k, v in form.items()))
    if not (is_table(form) and (table := next(breakdowns(form), None))):
        return None
    names = [" ".join(label) for label in table.labels]
    if moments := table.moments:
        order = sorted(range(len(names)), key=moments.__getitem__)[-2:]
        periods = [names[row] for row in order]
        rows = {name: [cells[row] for row in order] for name, cells in table.measures.items()}
    else:
        periods = table.period_columns[-2:]
        rows = {name: [table.measures[p][row] for p in periods] for row, name in enumerate(names)}
    if len(periods) < 2:
        return None
    figures = (_compared(name, pair, units, words) for name, pair in rows.items())
    return KeyFigures(tuple(figures)[:MOST_FIGURES], periods[1], periods[0])


def _name(label: str) -> str:
    return label[:1].upper() + label[1:].replace("_", " ")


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


def _period(time: Column) -> str:
    """Reviews are by the month, unless the dates are further apart or span too little."""
    try:
        low, high = (datetime.fromisoformat(str(end)) for end in (time.minimum, time.maximum))
    except ValueError:
        return ""
    days = (high - low).days
    gap = days / max((time.distinct or days) - 1, 1)
    if 7 <= gap < 7.5:  # A month of five weeks would seem to have grown.
        return "W"
    if gap >= 28 or days >= 56:
        return "Y" if gap > 300 else "Q" if gap > 80 else "M"
    return "W" if days >= 14 else "D" if days >= 2 else ""
