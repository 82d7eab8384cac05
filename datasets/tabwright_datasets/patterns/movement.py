"""This module decides what a series of values has done, beyond its usual ups and downs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import StatisticsError, correlation, fmean, median
from typing import Literal

PERIODS_IN_YEAR = {"W": 52, "M": 12, "Q": 4}
LEAST_CHANGE = 0.025
FEW = 6
JUMP, MOST_OUTLIERS = 5, 5


@dataclass(frozen=True, slots=True)
class Movement:
    kind: Literal["rise", "fall", "peak", "dip"]
    strength: float
    window: int = 1
    """A rise or fall is measured between the means of so many values at each end."""


def contrast(one: float, other: float) -> float:
    """Give 0 for equal values, 1/3 when one is twice the other, and 1 at the most."""
    return abs(one - other) / (abs(one) + abs(other) or 1)


def outliers_among(largest: Sequence[float]) -> int:
    """Count the values, of some in falling order, that lie several times above all others."""
    pairs = enumerate(pairwise(largest[: MOST_OUTLIERS + 1]), 1)
    return max((n for n, (high, low) in pairs if high >= JUMP * low > 0), default=0)


def movement_of(values: Sequence[float], period: str) -> Movement | None:
    if len(set(values)) < 2:
        return None
    found = (_drift(values, period), _excursion(values))
    return max(filter(None, found), key=lambda movement: movement.strength, default=None)


def _drift(values: Sequence[float], period: str) -> Movement | None:
    count, year = len(values), PERIODS_IN_YEAR.get(period, math.inf)
    ranks = {value: rank for rank, value in enumerate(sorted(values))}
    steadiness = correlation(range(count), [ranks[value] for value in values])
    t = abs(steadiness) * math.sqrt((count - 2) / max(1 - steadiness**2, 1e-9))
    if abs(steadiness) < 0.5 or (t < 3.5 and count > 2):
        return None
    # Whole years keep the seasons out of it, and several periods the luck of one.
    window = 1 if count <= FEW or abs(steadiness) > 0.95 else max(count // 4, 2)
    window = int(year) if count >= 2 * year and window > 1 else window
    first, last = fmean(values[:window]), fmean(values[-window:])
    if (last - first) * steadiness <= 0 or (size := contrast(first, last)) < LEAST_CHANGE:
        return None
    strength = math.sqrt(abs(steadiness)) * min(0.4 + 1.8 * size, 1) * min(count / FEW, 1) ** 0.5
    return Movement("rise" if last > first else "fall", strength, window)


def _excursion(values: Sequence[float]) -> Movement | None:
    if len(values) <= FEW:
        return None
    usual = median(values)
    noise = 1.48 * median(abs(value - usual) for value in values)
    extreme = max(values, key=lambda value: abs(value - usual))
    try:
        is_smooth = correlation(*zip(*pairwise(values), strict=True)) > 0.6
    except StatisticsError:
        is_smooth = False
    size = contrast(extreme, usual)
    if size < 0.1 or not (is_smooth or abs(extreme - usual) > 5 * noise):
        return None
    return Movement("peak" if extreme > usual else "dip", min(0.35 + size, 0.65))
