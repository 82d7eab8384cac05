"""These functions find what a figure has done over time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..table import Column
from .groups import CHANCE, fit, steadied
from .movement import FEW, PERIODS_IN_YEAR, contrast, movement_of
from .records import CYCLES, Figure, Pattern, Split, Timeline
from .sample import Sample
from .whole import are_whole

MOST_MOVERS, MOST_CYCLE_PERIODS = 60, 200_000
CLEAR = 4.5
"""A shift must be so many standard errors, as the largest of many is the one that is tested."""


class History:
    """It holds when each row of a sample happened."""

    def __init__(self, sample: Sample, timeline: Timeline) -> None:
        self.timeline, self._sample = timeline, sample
        self._times = sample.times(timeline)
        self._order = self._times.dropna().sort_values(kind="stable").index
        self._moments = self._times[self._order].drop_duplicates()
        self._periods = self._complete_periods(timeline.period)
        rows = self._times.value_counts()
        steps = self._moments.diff().dropna()
        is_paced = (steps - steps.median()).abs().le(0.1 * steps.median()).mean() > 0.7
        self.is_regular = bool(is_paced and rows.std() <= 0.05 * rows.mean())
        """Rows are readings that come at a fixed pace, so their number says nothing."""
        self.is_series = self.is_regular and len(rows) >= 0.95 * self._times.count()

    def is_panel_of(self, split: Split) -> bool:
        """Tell whether each group has one row at most moments."""
        groups = self._sample.groups(split)
        is_full = len(groups) > 0.4 * (groups.max() + 1) * len(self._moments)
        return bool(is_full and self._times.to_frame().assign(_=groups).duplicated().mean() < 0.01)

    def is_copied(self, column: Column, within: Split | None) -> bool:
        """Tell whether a value belongs to the moment, and is repeated in each of its rows."""
        cells = self._sample.cells(column)
        keys = [self._times, self._sample.groups(within)] if within else [self._times]
        each = cells.groupby(keys).agg(["count", "min", "max"]).query("count > 1")
        is_varied = cells.value_counts(normalize=True).max() < 0.5
        return bool(len(each) >= 10 and is_varied and (each["min"] == each["max"]).mean() > 0.95)

    def only_grows(self, column: Column, within: Split | None) -> bool:
        values = self._sample.cells(column)[self._order].dropna()
        groups = self._sample.groups(within)[values.index] if within else np.zeros(len(values))
        steps = values.groupby(groups).diff().dropna()
        return bool(len(steps) > 30 and (steps < 0).mean() < 0.005 and (steps > 0).mean() > 0.7)

    def change_together(self, one: Column, other: Column) -> bool:
        """Any two series that drift look related. Related ones also move from step to step."""
        both = [self._sample.cells(c)[self._order].reset_index(drop=True) for c in (one, other)]
        drifts = [abs(series.rank().corr(series.index.to_series())) for series in both]
        if min(drifts) > 0.6 or drifts[1] > 0.8:
            return False
        first, second = (series.diff().rank() for series in both)
        return bool(abs(first.corr(second, min_periods=10)) > 0.3 + 1.5 / math.sqrt(len(first)))

    def trend(self, figure: Figure) -> Pattern | None:
        """A trend with no strength is still background."""
        values = self._sample.values(figure)
        series = _summed_up(values, self._periods, figure)
        if len(series) < 2:
            return None
        movement = movement_of(series.tolist(), self.timeline.period)
        is_real = movement and (self.is_series or self._varies(values, series, figure))
        # A total's line would leave out the periods in which nothing happened.
        span = series.index[-1].ordinal - series.index[0].ordinal + 1
        is_sparse = figure.adds_up and not self.is_regular and len(series) < 0.7 * span
        strength = movement.strength if movement and is_real and not is_sparse else 0
        is_plain = figure.column is not None and self._periods.count() == self._periods.nunique()
        return Pattern("trend", strength, figure, timeline=self.timeline, is_plain=is_plain)

    def cycles(self, figure: Figure) -> Iterator[Pattern]:
        """Find the months, weekdays and hours that are high or low again and again."""
        values = self._sample.values(figure)
        for cycle, (period, length) in CYCLES.items():
            series = _summed_up(values, self._complete_periods(period), figure)
            places = set(getattr(series.index, cycle))
            span = series.index[-1].ordinal - series.index[0].ordinal + 1 if len(series) else 0
            if len(places) < 0.3 * length or not 2 * length <= span <= MOST_CYCLE_PERIODS:
                continue
            if self._is_weekly and figure.adds_up:
                continue
            every = pd.period_range(series.index[0], series.index[-1])
            series = series.reindex(every, fill_value=0 if figure.adds_up else np.nan)
            series = series.where(getattr(every, cycle).isin(places))
            place = getattr(every, cycle).to_numpy()
            swings = series - series.rolling(length, center=True, min_periods=2).mean()
            found = fit(swings.rank().to_numpy(), place)
            means, pure = series.groupby(place).mean(), swings.groupby(place).mean()
            size = contrast(means.min(), means.max())
            # Growth alone would make the late months the high ones.
            if found.chance < CHANCE / 10 and size > 0.07 and means.corr(pure) > 0.8:
                strength = found.explained**0.25 * min(0.4 + size, 0.8)
                timeline = replace(self.timeline, period=period)
                yield Pattern("cycle", strength, figure, timeline=timeline, cycle=cycle)

    def movers(self, figure: Figure, splits: Sequence[Split]) -> Iterator[Pattern]:
        """Find a group whose total went another way than that of the rest."""
        values, count = self._sample.values(figure), self._periods.nunique()
        year = PERIODS_IN_YEAR.get(self.timeline.period, count)
        window = year if count >= 2 * year else count // 2
        for split in (split for split in splits if split.by == "name" and window >= FEW / 2):
            groups = pd.Series(self._sample.groups(split))
            if groups.max() >= MOST_MOVERS or groups.max() < 1:
                continue
            totals = values.groupby([self._periods, groups.where(groups >= 0)]).sum()
            totals = totals.unstack(fill_value=0).tail(2 * window)
            if len(totals) == 2 * window and totals.min(axis=None) >= 0:
                strength = _divergence(totals[:window], totals[window:])
                if strength:
                    yield Pattern("mover", strength, figure, split, self.timeline, window=window)

    @property
    def _is_weekly(self) -> bool:
        return bool(self._moments.diff().median() == pd.Timedelta(days=7))

    def _complete_periods(self, period: str) -> Any:
        periods = self._times.dt.to_period(period)
        if len(self._moments) < 2:
            return periods
        ends = pd.PeriodIndex([periods.min(), periods.max()])
        return periods.mask(periods.isin(ends[~are_whole(ends, self._moments)]))

    def _varies(self, values: Any, series: Any, figure: Figure) -> bool:
        """Tell whether the periods differ by more than the luck of which rows fell into them."""
        if self.is_regular and len(series) > FEW:
            return True
        if figure.adds_up and not self.is_regular:
            luck = (values**2).groupby(self._periods).sum().mean()
            if series.var() > (1 + 4 / math.sqrt(len(series))) * luck:
                return True
        steady = pd.Series(steadied(values, figure)).rank().to_numpy()
        periods = pd.factorize(self._periods, sort=True)[0]
        thirds = np.where(periods < 0, -1, 3 * periods // (periods.max() + 1))
        # The totals of a few rows are no sample of anything, but simply the facts.
        are_facts = len(values) <= 30 and figure.statistic == "sum"
        return are_facts or min(fit(steady, parts).chance for parts in (periods, thirds)) < CHANCE


def across(sample: Sample, figure: Figure, columns: Sequence[Column]) -> Pattern | None:
    """Follow a figure that has a column for each period, in the rows that have them all."""
    frame = pd.DataFrame({column.name: sample.cells(column) for column in columns}).dropna()
    movement = movement_of(frame.agg(figure.statistic).tolist(), "") if len(frame) else None
    if movement is None:
        return None
    return Pattern("across", movement.strength, figure, columns=tuple(columns))


def _summed_up(values: Any, periods: Any, figure: Figure) -> Any:
    how = "sum" if figure.adds_up else "median" if figure.statistic == "median" else "mean"
    return values.dropna().groupby(periods).agg(how)


def _divergence(before: Any, after: Any) -> float:
    earlier, later = before.sum(), after.sum()
    if not (earlier.sum() and later.sum()):
        return 0
    shifts = later / later.sum() - earlier / earlier.sum()
    group = shifts.abs().idxmax()
    one, other = (part[group] / part.sum(axis=1) for part in (before, after))
    error = math.sqrt((one.var() + other.var()) / len(one))
    rest = earlier.drop(group).sum()
    if not (rest and earlier[group] and abs(one.mean() - other.mean()) > CLEAR * error):
        return 0
    size = contrast(later[group] / earlier[group], later.drop(group).sum() / rest)
    return float(min(0.35 + size + 2 * abs(shifts[group]), 0.9)) if size > 0.06 else 0
