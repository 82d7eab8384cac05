"""This module finds the few segments that moved out of step, by more than chance would have it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from .cells import Array, Cells, Grouping, Segment
from .chance import LEAST_NOISE, Chance
from .signals import signals_between

FALSE_ALARMS = 0.03
"""All the tests share this bound on the chance of naming a segment when none is a cause."""
MATERIAL = 0.005
"""A segment matters if it moves the whole by this share, or makes a fifth of the change."""
MOST_PICKS, MOST_MISSES, FEW_CELLS = 8, 2, 12
AFTER_A_FIND, AFTER_A_MISS = 4, 10
"""Each further search is another chance to be wrong, and so is this many times as strict."""
MOST_PAIR_SEGMENTS, MOST_PAIR_WORK = 10_000, 40_000_000


@dataclass
class Verdicts:
    """These arrays have an entry for each segment of one grouping."""

    evidence: Array
    """It is twice the logarithm of the odds that this segment is the one that moved."""
    margin: Array
    """It is the logarithm of the factor by which the segment passes its best test."""
    signal: Array


class Search:
    """It takes out the likeliest segment, and searches again among the cells that remain."""

    def __init__(self, cells: Cells, earlier: int, is_mean: bool, days_ratio: float) -> None:
        """After the two periods, `cells` has `earlier` ones in order, then perhaps last year's."""
        self.cells, self.is_mean, self.days_ratio = cells, is_mean, days_ratio
        before, after, *others = cells.periods
        self.signals = signals_between(cells, before, after, is_mean)
        last_year = others[earlier:]
        self.last_year = (
            signals_between(cells, others[-2], others[-1], is_mean) if last_year else {}
        )
        self.figures = np.array(
            [
                cells.sums(rows, values)
                for rows in (before, after)
                for values in (rows.amount, rows.units, np.abs(rows.amount))
            ]
        )
        """For each cell, these are its amount, units and gross amount before, then after."""
        self.groupings = [(n,) for n in range(len(cells.dimensions))] + self._pairs()
        self._terms = {name: (one.cell, one.terms()) for name, one in self.signals.items()}
        present = self.signals["rows"].cell
        self._terms["figures"] = present, self.figures.take(present, axis=1)
        history = [signals_between(cells, a, b, is_mean) for a, b in pairwise(others[:earlier])]
        self._chance = {
            name: Chance(cells, [past[name] for past in history if name in past])
            for name in self.signals
        }
        sizes = before.amount[before.units > 0] / before.units[before.units > 0]
        self._row_spread = sizes.std() if len(sizes) else 0

    def find(self) -> tuple[list[Segment], list[Segment]]:
        """Give the segments that stand out, and apart from them those that did last year too."""
        left = np.ones(self.cells.size, bool)
        sums = self._sums(self.groupings, left)
        picks: list[tuple[Segment, bool]] = []
        misses = 0
        while len(picks) < MOST_PICKS and misses <= MOST_MISSES:
            # Two causes hide each other, so it goes on after a miss, but asks for more.
            caution = AFTER_A_MISS if misses else AFTER_A_FIND if picks else 1
            verdicts = {g: self._judge(g, sums[g], caution) for g in self.groupings}
            if not (pick := self._pick(verdicts, sums, left)):
                break
            picks.append(pick)
            misses = 0 if pick[1] else misses + 1
            taken = left & self.cells.inside(pick[0])
            left &= ~taken
            for grouping, parts in self._sums(self.groupings, taken).items():
                for name, part in parts.items():
                    sums[grouping][name] -= part
        return self._confirmed(picks[: len(picks) - misses])

    def excess(self, own: Array, rest: Array) -> Array:
        """Give how far the whole would have been from where it is, had `own` moved as `rest`."""
        before, _, gross, after, _, _ = own
        if self.is_mean:
            whole = own + rest
            moved = [part[3] / part[4] - part[0] / part[1] for part in (whole, rest)]
            return np.asarray((moved[0] - moved[1]) * whole[4] / self.figures[4].sum())
        # Gains and losses that nearly cancel have no rate of growth to speak of.
        share = np.where(np.abs(rest[0]) > 0.3 * rest[2], before / rest[0], gross / rest[2])
        return np.asarray(after - before - np.nan_to_num(share, posinf=0) * (rest[3] - rest[0]))

    def _pairs(self) -> list[Grouping]:
        """A city with its region says no more than the city."""
        cell = self.signals["rows"].cell

        def count(grouping: Grouping) -> int:
            return int(np.count_nonzero(np.bincount(self.cells.keys(grouping, cell))))

        singles = [count((n,)) for n in range(len(self.cells.dimensions))]
        pairs = sorted(
            combinations(range(len(singles)), 2), key=lambda g: np.prod(self.cells.shape(g))
        )
        # Where rows come by chance, a segment with a handful of them can show nothing.
        most = self.signals["rows"].freedom.sum() / 8 or np.inf
        return [
            pair
            for pair in pairs[: MOST_PAIR_WORK // len(cell)]
            if np.prod(self.cells.shape(pair)) <= MOST_PAIR_SEGMENTS
            and max(singles[n] for n in pair) < count(pair) <= max(most, 100)
        ]

    def _sums(self, groupings: list[Grouping], chosen: Array) -> dict[Grouping, dict[str, Array]]:
        sums: dict[Grouping, dict[str, Array]] = {grouping: {} for grouping in groupings}
        for name, (cell, terms) in self._terms.items():
            own = chosen[cell]
            cell, terms = cell[own], terms.compress(own, axis=1)
            for grouping in groupings:
                sums[grouping][name] = self.cells.add_up(grouping, cell, terms)
        return sums

    def _judge(self, grouping: Grouping, sums: dict[str, Array], caution: int = 1) -> Verdicts:
        own = sums["figures"]
        rest = own.sum(axis=1, keepdims=True) - own
        excess, present = self.excess(own, rest), sums["rows"][0] > 0.5
        whole = self.figures.sum(axis=1)
        per = whole[[1, 4]] if self.is_mean else np.ones(2)
        scale, change = (whole[[2, 5]] / per).mean(), np.diff(whole[[0, 3]] / per)[0]
        matters = np.abs(excess) > np.clip(abs(change) / 5, MATERIAL * scale / 5, MATERIAL * scale)
        share = (own[2] + own[5]) / (whole[2] + whole[5])
        alike = sum(len(other) == len(grouping) for other in self.groupings)
        kinds = len({len(other) for other in self.groupings})
        tests = kinds * alike * max(int(present.sum()) - 1, 1)
        allowed = np.log(FALSE_ALARMS / (tests * len(self.signals)) / caution)
        is_strict = caution == AFTER_A_MISS

        gains, margins = [], []
        for name in self.signals:
            gap, gain, chance = self._chance[name].test(grouping, sums[name], is_strict)
            way = self._way_of_more(own, rest, excess, sums) if name in ("rows", "units") else 1
            agrees = gap * way * excess > 0
            # The mean of a handful of rows is far from normal, which tells among many segments.
            agrees &= sums["rows"][5] >= min(10, sums["rows"][5].sum() / 50)
            if name == "rows" and not sums[name][5].any():
                agrees &= share > 3 * MATERIAL  # Small rows drop out of any table of totals.
            gains.append(np.maximum(np.nan_to_num(gain) - 2, 0))
            margins.append(np.where(agrees & np.isfinite(chance), allowed - chance, -np.inf))
        # Of two halves, the one that moved is the one that leaves the rest where it was.
        growth = rest[3] / rest[0] * (rest[1] / rest[4] if self.is_mean else 1)
        drift = np.fmin(*(np.abs(np.log(growth / usual)) for usual in (1, self.days_ratio)))
        doubt = 2 * np.log(tests) + 2 * np.log1p((np.nan_to_num(drift, nan=3, posinf=3) / 0.1) ** 2)
        best = np.max(margins, axis=0)
        if len(margins) > 1:  # Fewer rows and smaller ones add up as evidence, by Fisher's method.
            both = 2 * allowed - margins[0] - margins[1]
            best = np.fmax(best, allowed - both - np.log1p(-both))
        margin = np.where(present & matters, best, -np.inf)
        evidence = np.where(margin > -np.inf, np.sum(gains, axis=0) - doubt, -np.inf)
        return Verdicts(evidence, margin, np.argmax(margins, axis=0))

    def _way_of_more(self, own: Array, rest: Array, excess: Array, sums: dict[str, Array]) -> Array:
        """Give the sign of what more rows of each segment do to the whole, or 0 for nothing."""
        level = (own[0] + own[3]) / (own[1] + own[4])
        if not self.is_mean:
            return np.asarray(np.sign(np.nan_to_num(level, nan=1)))
        # They move a mean only if they are unlike the rest.
        level -= (rest[0] + rest[3]) / (rest[1] + rest[4])
        mix = level * (own[4] / (own + rest)[4] - own[1] / (own + rest)[1])
        rows = sums["rows"][5]
        is_unlike = (np.abs(level) * np.sqrt(rows) > 3 * self._row_spread) | (not rows.any())
        return np.asarray(np.sign(level) * (is_unlike & (np.abs(mix) > np.abs(excess) / 2)))

    def _pick(
        self,
        verdicts: dict[Grouping, Verdicts],
        sums: dict[Grouping, dict[str, Array]],
        left: Array,
    ) -> tuple[Segment, bool] | None:
        """Give the likeliest segment, and whether it stands out."""

        def best(allowed: dict[Grouping, Array]) -> tuple[Grouping, int] | None:
            evidence = {g: np.where(allowed[g], v.evidence, -np.inf) for g, v in verdicts.items()}
            grouping = max(evidence, key=lambda g: evidence[g].max(), default=())
            found = grouping and evidence[grouping].max() > -np.inf
            return (grouping, int(evidence[grouping].argmax())) if found else None

        passed = best({g: v.margin > 0 for g, v in verdicts.items()})
        if passed is None:
            # Among a few cells, two causes leave each other hardly any evidence.
            least = 0 if len(self.signals["rows"].cell) > FEW_CELLS else -np.inf
            doubtful = best({g: v.evidence > least for g, v in verdicts.items()})
            return (self._segment(*doubtful), False) if doubtful else None
        # Something moved here. A part of it, or a whole that holds it, may tell that better.
        rows = self.signals["rows"]
        own = (left & self.cells.inside(self._segment(*passed)))[rows.cell]
        nested = {}
        for grouping in verdicts:
            common = self.cells.add_up(grouping, rows.cell[own], rows.weight[None, own])[0]
            smaller = np.minimum(sums[grouping]["rows"][1], common.sum())
            nested[grouping] = (common > 0.9 * smaller) & (verdicts[grouping].margin > -5)
        grouping, key = best(nested) or passed
        name = list(self.signals)[verdicts[grouping].signal[key]]
        segment = self._widened(self._segment(grouping, key), sums[grouping][name])
        return self._simplest(segment), True

    def _simplest(self, segment: Segment) -> Segment:
        """Give the first single value that has the very same rows, if there is one."""
        cell = self.signals["rows"].cell
        own = self.cells.inside(segment)[cell]
        singles = (
            ((n, int(one.codes[cell[own][0]])),) for n, one in enumerate(self.cells.dimensions)
        )
        return next(
            (one for one in singles if (self.cells.inside(one)[cell] == own).all()), segment
        )

    def _widened(self, segment: Segment, sums: Array) -> Segment:
        """If nearly all else in one of a pair's parents went the same way, name the parent."""
        if len(segment) == 1:
            return segment
        grid = sums.reshape(-1, *self.cells.shape(tuple(n for n, _ in segment)))
        for axis, (_, code) in enumerate(segment):
            family, own = grid.take(code, axis + 1), segment[1 - axis][1]
            cells, weight, moved, squares = (sums.sum(axis=1) - family.sum(axis=1))[:4]
            if cells < 1.5:
                continue
            noise = (squares - moved**2 / weight + sums[4].sum()) / (cells - 1 + sums[5].sum())
            gaps = family[2] / family[1] - moved / weight
            siblings = np.where(family[0] > 0.5, family[1], 0) * (np.arange(len(gaps)) != own)
            error = np.sqrt(max(noise, 0) * (1 / siblings + 1 / weight) + LEAST_NOISE**2)
            follows = (gaps / gaps[own] > 0.25) & (np.abs(gaps) > 3 * error)
            if siblings[follows].sum() > 0.75 * siblings.sum():
                return (segment[axis],)
        return segment

    def _segment(self, grouping: Grouping, key: int) -> Segment:
        codes = np.unravel_index(key, self.cells.shape(grouping))
        return tuple(zip(grouping, map(int, codes), strict=True))

    def _confirmed(self, picks: list[tuple[Segment, bool]]) -> tuple[list[Segment], list[Segment]]:
        """Test each again with the others out of the way, and look at last year."""
        inside = [self.cells.inside(segment) for segment, _ in picks]
        left = ~np.any([np.zeros(self.cells.size, bool), *inside], axis=0)
        drivers, seasonal = list[Segment](), list[Segment]()
        for n, ((segment, _), own) in enumerate(zip(picks, inside, strict=True)):
            grouping, codes = zip(*segment, strict=True)
            key = np.ravel_multi_index(codes, self.cells.shape(grouping))
            verdicts = self._judge(grouping, self._sums([grouping], left | own)[grouping])
            is_settled = all(stands_out for _, stands_out in picks[: n + 1])
            if not verdicts.margin[key] > (-np.inf if is_settled else 0):
                return self._confirmed(picks[:n] + [(one, False) for one, _ in picks[n + 1 :]])
            now, *then = self._gaps(list(self.signals)[verdicts.signal[key]], own, left)
            (seasonal if then and then[0] / now > 0.6 else drivers).append(segment)
        return drivers, seasonal

    def _gaps(self, name: str, own: Array, rest: Array) -> Iterator[float]:
        for signals in (self.signals, self.last_year):
            if one := signals.get(name):
                yield one.mean_shift(own[one.cell]) - one.mean_shift(rest[one.cell])
