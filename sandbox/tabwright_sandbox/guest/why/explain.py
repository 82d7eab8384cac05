"""This module splits a change into exact parts, and gathers all that bears on it in one record."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np

from .cells import Array, Segment, Source
from .periods import ChangeError, Period, Timeline
from .search import MATERIAL, Search
from .signals import is_regular
from .waterfall import draw_waterfall

EARLIER_PERIODS, MOST_LISTED, FEW_VALUES = 7, 5, 50


def explain_change(
    table: Any,
    measure: str | None,
    time: str,
    before: object = None,
    after: object = None,
    *,
    by: str | Sequence[str] | None = None,
    how: str = "sum",
    per: str | None = None,
    chart: bool = True,
    language: str | None = None,
) -> dict[str, Any]:
    """Tell why the sum or the mean of `measure` differs between two periods, such as "2025-06".

    With no measure, rows are counted. `by` names the dimensions to search. `per` is the column in
    which volume is counted, and by whose sum a mean divides. The record has the `change` and its
    `drivers`, strongest first, of which there are none if nothing stands out.
    """
    if how not in ("sum", "mean", "count") or (how == "mean" and measure is None):
        raise ChangeError('`how` is "sum" or "mean", with a measure, or else "count".')
    if how == "count" or measure is None:
        how, measure, per = "count", None, None
    source = Source(table, time, measure, per)
    by = source.likely_dimensions() if by is None else [by] if isinstance(by, str) else list(by)
    source.require(by)
    timeline = source.timeline
    first, second = timeline.choose(before, after)
    earlier = [min(first, second).moved(n) for n in range(-EARLIER_PERIODS, 0)]
    earlier = [one for one in earlier if timeline.has_rows(one) and timeline.covered(one) == one]
    last_year = [first.year_earlier(), second.year_earlier()]
    if max(last_year).end > min(first, second).start or not all(map(timeline.has_rows, last_year)):
        last_year = []
    cells = source.read([first, second, *earlier, *last_year], by)
    for period, rows in zip((first, second), cells.periods, strict=False):
        if not len(rows.cell) or (how == "mean" and not rows.units.sum()):
            empty = per if len(rows.cell) else measure
            raise ChangeError(f"{empty!r} has no values in {timeline.name(period)}.")

    days = [timeline.length(period) or 1 for period in (first, second)]
    with np.errstate(all="ignore"):
        search = Search(cells, len(earlier), how == "mean", days[1] / days[0])
        account = _Account(search, how, has_units=per is not None)
        record: dict[str, Any] = {"measure": measure, "how": how, "per": per}
        record |= {"from": timeline.name(first), "to": timeline.name(second)}
        record |= account.record()
        record |= account.against_history(len(earlier)) | _calendar(timeline, first, second)
    searched = [name for one in cells.dimensions for name in (one.name, *one.twins)]
    notes = {"totals_left_out": cells.totals, "blank_rows": cells.blank_rows}
    notes |= {"not_searched": [name for name in by if name not in searched]}
    record |= {"searched": searched} | {key: note for key, note in notes.items() if note}
    if chart:
        has_han = re.search("[\u4e00-\u9fff]", f"{measure}{time}{before}{after}")
        parts = record["drivers"] or record.get("largest", ())
        draw_waterfall(record, parts, language == "zh" if language else bool(has_han))
    return {key: item for key, item in record.items() if item is not None}


class _Account:
    """Every figure here is a plain sum over rows. Only the choice of segments is statistical."""

    def __init__(self, search: Search, how: str, has_units: bool) -> None:
        self.search, self.cells, self.is_mean = search, search.cells, how == "mean"
        self.figures, self.whole = search.figures, search.figures.sum(axis=1)
        self.before, self.after = self.levels(self.whole)
        self.change = self.after - self.before
        counts = [self.cells.sums(rows, rows.count) for rows in self.cells.periods[:2]]
        self.has_totals = is_regular(*counts)
        # Where rows come by a timetable, their number is no volume.
        self.has_volume = how == "mean" or (how == "sum" and (has_units or not self.has_totals))

    def levels(self, figures: Array) -> tuple[Any, Any]:
        if self.is_mean:
            return figures[0] / figures[1], figures[3] / figures[4]
        return figures[0], figures[3]

    def contribution(self, figures: Array) -> Any:
        """A segment adds to a mean by how far its rows lie from the earlier mean."""
        if not self.is_mean:
            return figures[3] - figures[0]
        pulls = [(figures[n] - figures[n + 1] * self.before) / self.whole[n + 1] for n in (0, 3)]
        return pulls[1] - pulls[0]

    def record(self) -> dict[str, Any]:
        found, seasonal = self.search.find()
        rest = self.figures[:, ~self._inside([*found, *seasonal])].sum(axis=1)
        excess = {}
        for n, one in enumerate(found):
            # A segment gets no credit for a likelier one that lies within it.
            own = self.figures[:, self.cells.inside(one) & ~self._inside(found[:n])].sum(axis=1)
            excess[one] = float(self.search.excess(own, rest))
        found.sort(key=lambda one: -abs(excess[one]))
        found = [one for one in found if abs(excess[one]) >= abs(excess[found[0]]) / 10]
        found = found[:MOST_LISTED]
        drivers = [self._part(one) | {"excess": excess[one]} | self._effects(one) for one in found]
        named = self._inside(found)
        others = self.figures[:, ~named].sum(axis=1)
        twice = sum(self.cells.inside(one).astype(int) for one in found) - named.astype(int)
        record = {
            "before": float(self.before),
            "after": float(self.after),
            "change": float(self.change),
            "change_percent": _percent(self.before, self.after),
            "drivers": drivers,
            "rest": float(self.contribution(others)) if found else None,
            "rest_percent": _percent(*self.levels(others)) if found else None,
            "overlap": float(self.contribution(self.figures @ twice)) if twice.any() else None,
            "seasonal": list(map(self._part, seasonal)) or None,
            "largest": None if found else self._largest(),
        }
        record |= self._split(found) | self._new_and_lost() | self._single_row()
        return {key: item for key, item in record.items() if item is not None}

    def against_history(self, earlier: int) -> dict[str, Any]:
        """Give the size of the earlier changes of the whole, and this one a year before."""
        levels = [
            rows.amount.sum() / (rows.units.sum() if self.is_mean else 1)
            for rows in self.cells.periods[2:]
        ]
        changes = map(_percent, levels[:earlier], levels[1:earlier])
        sizes = [abs(change) for change in changes if change is not None]
        return {
            "usual_percent": float(np.median(sizes)) if len(sizes) >= 3 else None,
            "year_before_percent": _percent(*levels[earlier:]) if levels[earlier:] else None,
        }

    def _inside(self, segments: Sequence[Segment]) -> Array:
        nothing = np.zeros(self.cells.size, bool)
        return np.asarray(np.any([nothing, *map(self.cells.inside, segments)], axis=0))

    def _of(self, segment: Segment) -> Array:
        return np.asarray(self.figures[:, self.cells.inside(segment)].sum(axis=1))

    def _by(self, *grouping: int) -> Array:
        return self.cells.add_up(grouping, np.arange(self.cells.size), self.figures)

    def _part(self, segment: Segment) -> dict[str, Any]:
        own = self._of(segment)
        before, after = (float(level) if np.isfinite(level) else None for level in self.levels(own))
        named, size = self.cells.named(segment), float(self.contribution(own))
        part = {"segment": named, "contribution": size, "before": before, "after": after}
        return part | ({"same_as": names} if (names := self.cells.other_names(segment)) else {})

    def _rate_effect(self, figures: Array) -> Array:
        """It is what the later units gained by a change in the amount per unit."""
        effect = figures[3] - figures[4] * figures[0] / figures[1]
        effect = np.where((figures[1] != 0) & (figures[4] != 0), effect, 0)
        return np.asarray(effect / (self.whole[4] if self.is_mean else 1))

    def _effects(self, segment: Segment) -> dict[str, float]:
        own = self._of(segment)
        rate = float(self._rate_effect(own))
        effects = {"mix" if self.is_mean else "volume": float(self.contribution(own)) - rate}
        return effects | {"rate": rate} if self.has_volume else {}

    def _few(self) -> list[int]:
        return [n for n, one in enumerate(self.cells.dimensions) if len(one.values) <= FEW_VALUES]

    def _split(self, found: Sequence[Segment]) -> dict[str, Any]:
        """Mix is along the first driver's dimensions, or else the one where it is largest."""
        if not (self.has_volume and self.whole[1] and self.whole[4]):
            return {}
        per_unit = float(self._rate_effect(self.whole))
        choices = [tuple(n for n, _ in found[0])] if found else [(n,) for n in self._few()]
        mixes = {one: per_unit - float(self._rate_effect(self._by(*one)).sum()) for one in choices}
        along = max(mixes, key=lambda one: abs(mixes[one]), default=())
        mix = mixes.get(along, 0.0)
        mix = mix if abs(mix) > 1e-12 * abs(self.before) else 0.0
        return {
            "volume": None if self.is_mean else float(self.change - per_unit),
            "mix": mix,
            "rate": per_unit - mix,
            "mix_by": [self.cells.dimensions[n].name for n in along],
        }

    def _largest(self) -> list[dict[str, Any]] | None:
        """Give the largest parts along the dimension whose values moved least in step."""

        def unevenness(dimension: int) -> float:
            own = self._by(dimension)
            share = (own[2] + own[5]) / (self.whole[2] + self.whole[5])
            gaps = np.nan_to_num(np.abs(self.contribution(own) - share * self.change))
            return float(np.sort(gaps)[-3:].sum())

        if not (choices := self._few() or range(len(self.cells.dimensions))):
            return None
        along = max(choices, key=unevenness)
        sizes = np.abs(self.contribution(self._by(along)))
        codes = np.argsort(-sizes, kind="stable")[:MOST_LISTED]
        return [self._part(((along, int(code)),)) for code in codes if sizes[code]] or None

    def _new_and_lost(self) -> dict[str, Any]:
        """Name the values that only one period has, unless such values come and go anyway."""
        first, second = (self.cells.sums(rows, rows.count) for rows in self.cells.periods[:2])
        gross = self.figures[2] + self.figures[5]
        sizes: dict[str, dict[Segment, float]] = {"new": {}, "lost": {}}
        for n, one in enumerate(self.cells.dimensions):
            was, now, size = (np.bincount(one.codes, part) for part in (first, second, gross))
            is_usual = np.count_nonzero((was > 0) != (now > 0)) > 2 * MOST_LISTED
            is_chance = is_usual | ((was + now < 5) & (not self.has_totals))
            is_large = size > gross.sum() * MATERIAL * np.where(is_chance, 10, 0.02)
            for key, only in (("new", was == 0), ("lost", now == 0)):
                sizes[key] |= {((n, int(c)),): size[c] for c in np.flatnonzero(only & is_large)}
        record: dict[str, Any] = {}
        for key, found in sizes.items():
            told = gross == 0
            # A new region is named, and then not each of its shops.
            for segment in sorted(found, key=lambda one: -round(found[one] / gross.sum(), 9)):
                if ((inside := self.cells.inside(segment)) & ~told).any():
                    record.setdefault(key, []).append(self._part(segment))
                    told |= inside
        return record

    def _single_row(self) -> dict[str, Any]:
        """One row is no pattern, but it can be the whole story."""
        amount, count = (
            np.concatenate([getattr(rows, name) for rows in self.cells.periods[:2]])
            for name in ("amount", "count")
        )
        if self.has_totals or len(amount) < 20 or count.max() > 1:
            return {}
        second, largest = np.argsort(np.abs(amount))[-2:]
        is_after = largest >= len(self.cells.periods[0].amount)
        pull = amount[largest] / (self.whole[4 if is_after else 1] if self.is_mean else 1)
        explains = (pull if is_after else -pull) / self.change > 0.5
        if not (explains and abs(amount[largest]) > 3 * abs(amount[second])):
            return {}
        return {"single_row": {"in": "to" if is_after else "from", "value": float(amount[largest])}}


def _percent(before: float, after: float) -> float | None:
    percent = 100 * (np.float64(after) - before) / abs(before)
    return float(percent) if np.isfinite(percent) else None


def _calendar(timeline: Timeline, first: Period, second: Period) -> dict[str, Any]:
    days = {"from": timeline.length(first), "to": timeline.length(second)}
    partial = {
        timeline.name(period): f"{covered.start}..{covered.end - timedelta(1)}"
        for period in (first, second)
        if (covered := timeline.covered(period)) != period
    }
    record = {"days": days if days["from"] != days["to"] else None, "partial": partial}
    return {key: item for key, item in record.items() if item}
