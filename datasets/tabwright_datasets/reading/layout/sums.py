"""This module tests whether numbers add up, and how unlikely that would be by chance."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .body import Numbers

FINEST = 1e-4
# Parts that were rounded one by one may miss their total by this share of it.
ROUNDING = 0.002
MOST_TERMS = 5


@dataclass(frozen=True, slots=True)
class Fit:
    """This says how well a row is the sum of the `count` rows nearest to it."""

    count: int
    # These columns add up. Those that miss are neither sums nor, like rates, among their parts.
    hits: NDArray[np.bool_]
    misses: NDArray[np.bool_]
    # Chance would give such a fit about once in ten to the power of `digits` tries.
    digits: float
    witnesses: int


def step_of(values: Numbers) -> float:
    """Give the largest step of which all the values are multiples, such as 0.01 or 50."""
    values = np.abs(values[np.abs(values) < 1e14])
    return max(1, int(np.gcd.reduce(np.rint(values / FINEST).astype(np.int64)))) * FINEST


def steps_of(numbers: Numbers) -> Numbers:
    return np.array([step_of(column[:2_000]) for column in numbers.T])


def _slack(total: Numbers, terms: Numbers | int, steps: Numbers) -> Numbers:
    size = np.abs(total)
    slack: Numbers = np.minimum(size * ROUNDING, terms * steps / 2) + size * 1e-9
    return slack


def best_fit(total: Numbers, parts: Numbers, steps: Numbers, least: int = 1) -> Fit | None:
    """Find how many of the parts, nearest first, add up to the total in the most columns."""
    if len(parts) < least:
        return None
    known = np.where(parts == parts, parts, 0.0)
    terms = (known != 0).cumsum(axis=0)
    gaps = np.abs(known.cumsum(axis=0) - total)
    hits = (gaps <= _slack(total, terms, steps)) & (terms >= least) & (total != 0)
    if not hits.any():
        return None
    exact = hits & (gaps <= np.abs(total) * 1e-9)
    last = int((2 * hits.sum(axis=1) + exact.sum(axis=1) / len(total)).argmax())
    used = known[: last + 1]
    is_among = (used.min(axis=0) <= total) & (total <= used.max(axis=0))
    misses = (total == total) & (gaps[last] > 0) & ~hits[last] & ~is_among
    return Fit(last + 1, hits[last], misses, *_surprise(total, used, gaps[last], hits[last]))


def _surprise(
    total: Numbers, parts: Numbers, gaps: Numbers, hits: NDArray[np.bool_]
) -> tuple[float, int]:
    # Columns in proportion, such as pay and the tax on it, are one witness.
    digits: dict[float, float] = {}
    for column in np.flatnonzero(hits):
        terms = parts[:, column][parts[:, column] != 0]
        if len(terms) > 1:
            window = step_of(np.append(terms[:200], total[column])) + 4 * gaps[column]
            typical = float(np.median(np.abs(terms)))
            share = round(float(terms[0] / total[column]), 3)
            found = min(6.0, math.log10(max(1.0, typical / window)))
            digits[share] = max(digits.get(share, 0.0), found)
    return sum(digits.values()), len(digits)


def signed_fit(line: Numbers, earlier: Numbers, steps: Numbers) -> Fit | None:
    """Find whether a line is one of the earlier lines, nearest first, less some after it."""
    earlier = np.nan_to_num(earlier)
    best = None
    for count in range(2, len(earlier) + 1):
        signs = np.full((1, count - 1), -1.0)
        if count <= MOST_TERMS:
            signs = np.array(list(itertools.product((-1.0, 1.0), repeat=count - 1)))
        gaps = np.abs(signs @ earlier[: count - 1] + earlier[count - 1] - line)
        hits = (gaps <= _slack(line, count, steps)) & (line != 0)
        choice = int(hits.sum(axis=1).argmax())
        if hits[choice].any() and (best is None or hits[choice].sum() > best.hits.sum()):
            misses = (line == line) & (line != 0) & ~hits[choice]
            surprise = _surprise(line, earlier[:count], gaps[choice], hits[choice])
            best = Fit(count, hits[choice], misses, *surprise)
    return best


def is_middle(row: Numbers, parts: Numbers) -> bool:
    """Tell whether, in most of its columns, the row is the mean or the median of the parts."""
    verdicts = []
    for value, column in zip(row, parts.T, strict=True):
        if value == value and len(known := column[column == column]) > 1:
            slack = min(step_of(np.array([value])), step_of(known), 1.0) * 0.51
            verdicts.append(min(abs(known.mean() - value), abs(np.median(known) - value)) <= slack)
    return sum(verdicts) * 2 >= len(verdicts) > 0


def total_columns(names: list[str], numbers: Numbers) -> dict[str, tuple[str, ...]]:
    """Find the columns that add up their neighbours, or their namesakes in a header tree."""
    found: dict[str, tuple[str, ...]] = {}
    if len(names) < 3 or len(numbers) < 2:
        return found
    steps = steps_of(numbers.T).clip(max=1)
    leaves = [name.rpartition(" / ")[2] for name in names]
    for direction in (1, -1):
        order = list(range(len(names)))[::direction]
        for place, column in enumerate(order):
            before = [other for other in order[:place][::-1] if names[other] not in found]
            namesakes = [other for other in before if leaves[other] == leaves[column]]
            total = numbers[:, column]
            for parts in (before, namesakes):
                if names[column] in found:
                    break
                fit = best_fit(total, numbers[:, parts].T, steps, least=2)
                if fit and fit.digits >= 3 and fit.hits.sum() >= 0.6 * (np.abs(total) > 0).sum():
                    added = np.nansum(numbers[:, parts[: fit.count]], axis=1)
                    if (np.abs(added - total) > _slack(total, fit.count, steps)).mean() <= 0.1:
                        found[names[column]] = tuple(names[i] for i in sorted(parts[: fit.count]))
    return found
