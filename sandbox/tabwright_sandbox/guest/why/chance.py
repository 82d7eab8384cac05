"""This module works out how likely it is that a segment moved as it did by chance."""

import numpy as np

from .cells import Array, Cells, Grouping
from .signals import Signal

LEAST_NOISE, STEADY = 0.01, 0.05
"""Any figure may move by the first share. Totals that move by less than the second are steady."""
ENOUGH_FREEDOM = 20
DRIFTS = np.array([0, 0.01, 0.02, 0.04, 0.07, 0.11, 0.16, 0.24, 0.36, 0.55, 0.8, 1.2])[:, None]
DRIFT_ODDS = np.log([0.6, 0.12, 0.15, 0.11, 0.015, 2e-3, 4e-4, *[1e-4] * 5])[:, None]
"""Segments drift apart by about one of these shares a period, with these odds before the data."""


class Chance:
    """It knows the usual variation of one signal, from its rows, its cells and earlier periods."""

    def __init__(self, cells: Cells, earlier: list[Signal]) -> None:
        self._cells, self._earlier = cells, earlier
        self._past: dict[Grouping, Array] = {}
        self._past_noise = self._noise_in_history()

    def test(self, grouping: Grouping, sums: Array, is_strict: bool) -> tuple[Array, Array, Array]:
        """Give each segment's gap to the rest, how much that explains, and its log p-value."""
        cells, weight, moved, squares, scatter, freedom = sums[:6]
        others, other_weight, other_moved, other_squares = sums[:4].sum(1, keepdims=True) - sums[:4]
        exists = (cells > 0.5) & (others > 0.5)
        inner = np.maximum(squares - moved**2 / weight, 0)
        if len(sums) > 6:  # The signal has a `balance`.
            count, size, surplus = sums[6:]
            moved, weight = moved - size * surplus / count, weight - surplus**2 / count
            exists &= weight > 1e-6 * count
            weight, cells = np.where(exists, weight, 0), cells * exists
        gap = np.where(exists, moved / weight - other_moved / other_weight, np.nan)
        outer = np.maximum(other_squares - other_moved**2 / other_weight, 0)
        rows, row_freedom = scatter.sum(), freedom.sum().round()

        all_freedom = sums[0].sum() + row_freedom
        unexplained = inner + outer + rows + LEAST_NOISE**2 * weight.sum()
        gain = all_freedom * np.log1p(gap**2 / (1 / weight + 1 / other_weight) / unexplained)

        # The noise is learnt outside the segment, so that a cause cannot hide itself.
        degrees = others - 1 + row_freedom
        past, past_degrees = np.multiply.outer(self._past_noise, degrees < ENOUGH_FREEDOM)
        degrees = degrees + past_degrees
        noise = (outer + rows + past) / np.maximum(degrees, 1)
        if row_freedom >= ENOUGH_FREEDOM:
            by_cell = np.maximum(noise, outer / (others - 1))
            noise = np.where(others > ENOUGH_FREEDOM, by_cell, rows / row_freedom)
        is_many = cells >= 10
        own_noise = (scatter + inner * is_many + 4 * noise) / (freedom + (cells - 1) * is_many + 4)
        variance = np.maximum(own_noise, noise) / weight + noise / other_weight
        variance += np.maximum(LEAST_NOISE, STEADY / (1 + degrees)) ** 2
        # A few totals that all stood still are evidence enough, as any reader would agree.
        wobble = np.sqrt(noise * others / other_weight)
        wobble = np.where(degrees < 1, np.abs(other_moved / other_weight), wobble)
        is_stark = (np.abs(gap) > 5 * STEADY) & (degrees >= 2 * is_strict)
        is_steady = (wobble < np.where(is_stark, STEADY, LEAST_NOISE)) & (degrees >= is_strict)
        degrees = degrees + 5 * is_steady

        drift, odds = np.zeros((1, 1)), np.zeros((1, 1))
        is_finest = not row_freedom and cells.max() < 1.5  # Then the noise holds any drift.
        if (gap**2 > 6 * variance).any():
            likeliest = noise[np.nanargmax(gap**2 / variance)]
            errors = np.where(cells > 0.5, likeliest / weight + LEAST_NOISE**2, np.inf)
            history = self._history_of(grouping)
            if not is_finest:
                drift, odds = DRIFTS**2, _drift_odds(moved / weight, errors, history, likeliest)
            drift = np.maximum(drift, _own_swings(history))
        concentration = ((weight**2).sum() - weight**2) / other_weight**2
        total = variance + drift * (1 + concentration)
        chances = _log_tail(gap**2 / total, degrees * (total / variance) ** 2)
        return gap, gain, np.logaddexp.reduce(odds + chances, axis=0)

    def _history_of(self, grouping: Grouping) -> Array:
        """Give each segment's earlier shifts, less the common one and its trend, with weights."""
        if grouping not in self._past:
            terms = ((one.cell, [one.weight, one.weight * one.shift]) for one in self._earlier)
            sums = [self._cells.add_up(grouping, *one) for one in terms]
            sums = [one for one in sums if np.count_nonzero(one[0]) > 1]
            self._past[grouping] = np.zeros((2, 0, 1))
            if sums:
                weights, moved = np.array(sums).transpose(1, 0, 2)
                shifts = moved / weights - (moved.sum(axis=1) / weights.sum(axis=1))[:, None]
                shifts = np.nan_to_num(shifts)
                shifts -= shifts.mean(axis=0) * (len(sums) >= 3)
                self._past[grouping] = np.array([shifts * (weights > 0), weights])
        return self._past[grouping]

    def _noise_in_history(self) -> Array:
        each = [one.weight @ (one.shift - one.mean_shift()) ** 2 for one in self._earlier]
        if not each:
            return np.zeros(2)
        degrees = sum(len(one.cell) - 1 for one in self._earlier)
        return np.array([np.minimum(each, 3 * np.median(each)).sum(), degrees])


def _log_tail(square: Array, degrees: Array) -> Array:
    """Give the logarithm of both tails of Student's t, to within a few per cent of their size."""
    z = np.sqrt(np.maximum(degrees - 0.5, 0) * np.log1p(square / np.maximum(degrees, 0.5)))
    return np.asarray(-(z**2) / 2 - np.log(0.828 * z + 0.425 * np.sqrt(z**2 + 5.51)))


def _drift_odds(shifts: Array, errors: Array, history: Array, noise: float) -> Array:
    """Give the log odds of each drift, from earlier periods and from each segment's siblings."""

    def terms(shifts: Array, errors: Array) -> Array:
        weight, shifts = 1 / (errors + DRIFTS**2), np.nan_to_num(shifts) * (errors < np.inf)
        logs = np.log(np.where(weight > 0, weight, 1))
        return np.array([logs, weight, weight * shifts, weight * shifts**2])

    def likelihood(sums: Array) -> Array:
        return np.asarray((sums[0] - np.log(sums[1]) - sums[3] + sums[2] ** 2 / sums[1]) / 2)

    def normalised(odds: Array) -> Array:
        return np.asarray(odds - np.logaddexp.reduce(odds, axis=0))

    odds = DRIFT_ODDS
    if history.size:
        spreads = (history[1] * history[0] ** 2).sum(axis=1)
        # One old incident is not the rule.
        is_usual = spreads <= np.median(spreads) * (3 + 20 / np.count_nonzero(history[1][0]))
        for past, weights in history.transpose(1, 0, 2)[is_usual]:
            own = terms(past, np.where(weights > 0, noise / weights + LEAST_NOISE**2, np.inf))
            odds = odds + likelihood(own.sum(axis=2, keepdims=True))
        # These two periods may be further apart than those were, or simply wilder.
        odds = np.logaddexp(normalised(odds), DRIFT_ODDS + np.log(0.05))
    own = terms(shifts, errors)
    return normalised(odds + likelihood(own.sum(axis=2, keepdims=True) - own))


def _own_swings(history: Array) -> Array:
    """Give the variance of each segment that always swings far more than the others."""
    shifts, weights = history
    if len(shifts) < 4:
        return np.zeros(1)
    typical = (1.48 * np.median(np.abs(shifts), axis=0)) ** 2
    scaled = typical * weights.mean(axis=0)
    return np.where(scaled > 12 * np.median(scaled[scaled > 0]) if scaled.any() else 0, typical, 0)
