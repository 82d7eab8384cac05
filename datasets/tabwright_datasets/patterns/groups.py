"""These functions find the groups between which a figure differs most."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from tabwright_common.lists import list_items

from .kinship import CLOSE, Kinship, are_nested, determines
from .movement import contrast
from .records import Figure, Pattern, Split
from .sample import Sample, Subject

CHANCE = 0.01
MOST_GAPS, MOST_SHARES = 4, 3


@dataclass(frozen=True, slots=True)
class Fit:
    explained: float
    """This share of the variance lies between the groups, beyond what any groups would hold."""
    chance: float
    """This is the probability of so large a share among groups that are alike."""


def fit(values: Any, groups: Any) -> Fit:
    """This is a one-way analysis of variance, with epsilon squared as the size of the effect."""
    known = (groups >= 0) & ~np.isnan(values)
    values, groups = values[known], groups[known]
    sizes = np.bincount(groups)
    count, free = np.count_nonzero(sizes), len(values) - np.count_nonzero(sizes)
    if count < 2 or free < 2 or not (spread := values.std()) > 1e-12 * np.abs(values).max():
        return Fit(0, 1)
    sums = np.bincount(groups, (values - values.mean()) / spread)
    between = float((sums**2 / np.maximum(sizes, 1)).sum() / len(values))
    within = max(1 - between, 1e-12) / free
    chance = fdtrc(count - 1, free, between / (count - 1) / within)
    return Fit(float(max(between - (count - 1) * within, 0)), float(chance))


def steadied(values: Any, figure: Figure) -> Any:
    """Give values on which a few wild ones have no hold."""
    if figure.statistic == "median":
        return values.rank().to_numpy()
    if figure.statistic == "rate":
        return values.to_numpy()
    clipped = values.clip(*values.quantile([0.005, 0.995]))
    return (clipped if clipped.std() > 0 else values).to_numpy()


def gaps(
    sample: Sample, subject: Subject, splits: Sequence[Split], kinship: Kinship
) -> Iterator[Pattern]:
    """Each split is taken only if it still matters once those before it are allowed for.

    That keeps out a split that restates another, or that only goes along with it.
    """
    values = sample.values(subject.figure)
    steady = steadied(values, subject.figure)
    candidates = []
    for split in splits:
        if not kinship.are_kin(subject.name, split.column.name):
            groups, least = _large_groups(values, sample.groups(split), subject.figure)
            if strength := _strength(values, steady, groups, subject.figure, split):
                rows = math.ceil(least / sample.share)
                pattern = Pattern("groups", strength, subject.figure, split, least_rows=rows)
                candidates.append((pattern, groups, split.column.name))
    candidates.sort(key=lambda candidate: -candidate[0].strength)
    rest, taken = pd.Series(steady), list[tuple[str, Any]]()
    fits = [(fit(steady, groups), groups) for _, groups, _ in candidates]
    for (pattern, groups, name), (alone, _) in zip(candidates, fits, strict=True):
        # If customers differ only as their segments do, the segments are the finding.
        rivals = (g for f, g in fits if f.explained > 0.95 * alone.explained)
        if any(g.max() < groups.max() / 2 and determines(groups, g) for g in rivals):
            continue
        further = fit(rest.to_numpy(), groups)
        # The test is on ranks, since a long tail makes small groups look surer than they are.
        is_real = fit(rest.rank().to_numpy(), groups).chance < CHANCE / len(splits)
        is_new = further.explained * rest.var() > 0.3 * alone.explained * np.nanvar(steady)
        if not (is_real and further.chance < CHANCE and (is_new or further.explained > 0.1)):
            continue
        if not any(kinship.closeness(name, n) > CLOSE or are_nested(groups, g) for n, g in taken):
            # A lesser measure that the groups all but fix, as a route does a distance, is known.
            if subject.weight == 1 or alone.explained < 0.9:
                yield pattern
            taken.append((name, groups))
            rest = rest - rest.groupby(groups).transform("mean")
        if len(taken) == MOST_GAPS:
            break


def shares(sample: Sample, figure: Figure, splits: Sequence[Split]) -> Iterator[Pattern]:
    """Find the splits in which a total is least evenly spread."""
    values = sample.values(figure)
    found = []
    for split in (split for split in splits if split.is_calendar or not split.is_ordered):
        groups = sample.groups(split)
        if (groups >= 0).mean() > 0.5:
            found.append((_unevenness(values[groups >= 0], groups[groups >= 0], split), split))
    taken: list[Any] = []
    for strength, split in sorted(found, key=lambda pair: -pair[0]):
        groups = sample.groups(split)
        if strength and not any(are_nested(groups, other) for other in taken):
            yield Pattern("groups", strength, figure, split)
            taken.append(groups)
        if len(taken) == MOST_SHARES:
            break


def _large_groups(values: Any, groups: Any, figure: Figure) -> tuple[Any, int]:
    """Leave out the groups that are too small to be named the highest or the lowest."""
    groups = np.where(values.notna(), groups, -1)
    sizes = np.bincount(groups + 1)
    rows = int(sizes[1:].sum())
    if not rows:
        return groups, 1
    usual = int(np.quantile(sizes[1:][sizes[1:] > 0], 0.75))
    least = max(3 if rows < 50 else 5, min(rows // 50, 30, usual // 2), rows // 2_000)
    if figure.statistic == "rate":
        rarer = min(values.mean(), 100 - values.mean()) / 100
        least = max(least, math.ceil(4 / max(rarer, 1 / rows)))
    return np.where(sizes[groups + 1] >= least, groups, -1), least


def _strength(values: Any, steady: Any, groups: Any, figure: Figure, split: Split) -> float:
    """It grows with the share of the variance explained, and with the gap between the ends."""
    known, found = groups >= 0, fit(steady, groups)
    coverage = known.sum() / max(values.count(), 1)
    if found.chance > 0.2 or coverage < 0.3:
        return 0
    centre = "median" if figure.statistic == "median" else "mean"
    each = values[known].groupby(groups[known]).agg([centre, "min", "max"])
    size, eta = contrast(each[centre].min(), each[centre].max()), math.sqrt(found.explained)
    if not size or (eta < 0.25 and (eta < 0.04 or size < 0.08)) or _is_made_from(each):
        return 0
    # A few named groups are easier to act on than many, or than the bands of a number.
    plainness = (0.8 if split.by == "band" else 1) * (1 - 0.03 * math.log2(len(each)))
    if split.is_ordered and not split.is_calendar and len(each) > 2:
        # An amount that matters does so in one direction.
        plainness *= 0.5 + 0.5 * np.corrcoef(range(len(each)), each[centre].rank())[0, 1] ** 2
    plainness *= 0.9 if (split.column.longest or 0) > 40 else 1
    return float(math.sqrt(eta * coverage) * (0.5 + 0.5 * size) * plainness)


def _is_made_from(each: Any) -> bool:
    """Tell whether the groups were cut from the figure's own range, or simply set the figure."""
    each = each.sort_values("min")
    widths, span = each["max"] - each["min"], each["max"].max() - each["min"].min()
    is_apart = (each["min"].to_numpy()[1:] >= each["max"].to_numpy()[:-1]).all()
    is_looked_up = (widths <= 1e-9 * span).mean() > 0.9
    return bool(is_looked_up or (is_apart and widths.sum() > 0.75 * span))


def _unevenness(values: Any, groups: Any, split: Split) -> float:
    totals = np.sort(values.groupby(groups).sum().to_numpy())
    if len(totals) < 2 or totals[0] < 0 or not totals[-2]:
        return 0
    count, parts = len(totals), totals / totals.sum()
    gini = float((2 * np.arange(count) - count + 1) @ parts / (count - 1))
    # Rows dealt out at random would leave this much, and a few rows are simply the facts.
    luck = 2 * math.sqrt(count * (values**2).sum()) / values.sum() / math.sqrt(math.pi)
    if gini < 0.1 or (gini < min(luck, 0.35) and len(values) > 30):
        return 0
    # That nearly all is of the usual kind is known, and a tiny leader is no leader.
    is_lopsided = np.bincount(groups).max() > 0.7 * len(groups)
    leads = 1 if split.is_ordered else min(0.5 + 3 * parts[-1], 1)
    if not split.is_ordered:
        leads *= 0 if totals[-1] == totals[-2] else 0.7 if parts[-1] < 1.05 * parts[-2] else 1
    leads *= parts[-1] if gini < luck and len(values) > 30 else 1
    return float((0.4 + 0.5 * min(gini, 0.6)) * leads * (0.2 if is_lopsided else 1))


def items(sample: Sample, split: Split) -> Pattern:
    """Count the items in a column of lists. One that is in half of the rows tells most."""
    cells = sample.cells(split.column).dropna().head(5_000)
    counts = Counter(item for cell in cells for item in set(list_items(cell, split.separator)))
    share = max(counts.values(), default=0) / max(len(cells), 1)
    filled = 1 - split.column.missing / sample.table.rows
    return Pattern("groups", filled * math.sqrt(share * (1 - share)), Figure("count"), split)
