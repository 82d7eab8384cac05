"""This module measures how each cell moved between two periods: in its rows, and in their size.

A sum mixes the two, and a few large rows drown both. Apart, each is close to normal.
"""

from dataclasses import dataclass

import numpy as np

from .cells import Array, Cells, Rows


@dataclass
class Signal:
    """`shift` is about the logarithm of each cell's growth, with a variance of noise / `weight`."""

    cell: Array
    shift: Array
    weight: Array
    scatter: Array
    freedom: Array
    """These are the squares of the rows about their cell's mean, and their degrees of freedom."""
    balance: Array | None = None
    """Where cells are not paired, these are their rows, their sizes and their surplus of later
    rows. A segment needs them to tell larger rows from more of its usual ones."""

    def mean_shift(self, chosen: Array | bool = True) -> float:
        weight = self.weight * chosen
        return np.float64(weight @ self.shift / weight.sum())

    def terms(self) -> Array:
        """Give all that is added up for a segment."""
        moved = self.weight * self.shift
        parts = self.weight, moved, moved * self.shift, self.scatter, self.freedom
        return np.array(
            [np.ones(len(moved)), *parts, *(() if self.balance is None else self.balance)]
        )


def signals_between(cells: Cells, before: Rows, after: Rows, is_mean: bool) -> dict[str, Signal]:
    if not (len(before.cell) and len(after.cell)):
        return {}
    cell, amount, count, units = (
        np.concatenate([getattr(before, name), getattr(after, name)])
        for name in ("cell", "amount", "count", "units")
    )
    is_after = np.arange(len(cell)) >= len(before.cell)
    weight = units if is_mean else count
    size = amount / np.where(weight > 0, weight, np.nan)
    found = {"rows": _row_signal(cells, before, after)}

    def add(name: str, values: Array, rows: Array, weight: Array) -> None:
        if len(set(is_after[rows])) == 2 and np.ptp(values[rows]) > 0:
            found[name] = _size_signal(
                cells, cell[rows], is_after[rows], values[rows], weight[rows]
            )

    add("size", np.log(size), size > 0, weight)
    if (size <= 0).any():
        add("signed", _signed_scale(cell, is_after, size), weight > 0, weight)
    if is_mean:
        add("units", np.log(units / count), units > 0, count)
    return found


def is_regular(before: Array, after: Array) -> bool:
    """Tell from the rows of each cell whether they come by a timetable, and not by chance."""
    seen = (before > 0) | (after > 0)
    shares = after[seen] / (before + after)[seen]
    usual = np.median(shares)
    return bool(0 < usual < 1 and np.isclose(shares, usual).mean() >= 0.6)


def _row_signal(cells: Cells, before: Rows, after: Rows) -> Signal:
    first, second = cells.sums(before, before.count), cells.sums(after, after.count)
    cell = np.flatnonzero(first + second)
    rows, share = (first + second)[cell], second.sum() / (first + second).sum()
    spread = share * (1 - share)
    # Rows that come by chance have the noise of a binomial count, which is 1 on this scale.
    chance = rows * (not is_regular(first, second))
    return Signal(cell, (second[cell] / rows - share) / spread, rows * spread, chance, chance)


def _signed_scale(cell: Array, is_after: Array, size: Array) -> Array:
    """This is like a logarithm that takes zeros and losses, once common growth is taken out."""
    sizes = np.nan_to_num(np.abs(size))
    growth = sizes[is_after].mean() / sizes[~is_after].mean()
    first, second = (
        np.bincount(cell, sizes * rows, cell.max() + 1) for rows in (~is_after, is_after)
    )
    if np.bincount(2 * cell + is_after).max() == 1 and (both := first * second > 0).any():
        growth = np.median(second[both] / first[both])
    growth = growth if 0 < growth < np.inf else 1
    typical = np.median(sizes[sizes > 0]) if sizes.any() else 1
    return np.asarray(np.arcsinh(size / np.where(is_after, growth, 1) / typical))


def _size_signal(cells: Cells, cell: Array, is_after: Array, size: Array, weight: Array) -> Signal:
    """Compare like with like: each cell with itself if most recur, and else by its dimensions."""
    present, place = np.unique(cell, return_inverse=True)
    weight = weight / weight.mean()

    def by_cell(values: Array) -> Array:
        return np.bincount(place, values, len(present))

    share = by_cell(weight * is_after) / by_cell(weight)
    group = 2 * place + is_after
    rows = np.bincount(group, minlength=2 * len(present))
    recurs = (rows[::2] > 0) & (rows[1::2] > 0)
    has_one_each = rows.max() == 1
    is_paired = weight[recurs[place]].sum() >= (0.5 if has_one_each else 0.9) * weight.sum()
    if is_paired:
        contrast = is_after - share[place]
    else:
        contrast = is_after - np.average(is_after, weights=weight)
        size = _without_main_effects(cells, cell, is_after, size, weight)
    information = by_cell(weight * contrast**2)
    shift = by_cell(weight * contrast * size) / information
    scatter = by_cell(weight * (size - _means(group, size, weight)) ** 2)
    freedom = np.maximum(rows - 1, 0).reshape(-1, 2).sum(axis=1)
    kept = recurs | (not is_paired)
    signal = Signal(present[kept], shift[kept], information[kept], scatter[kept], freedom[kept])
    if not is_paired:
        signal.balance = np.array([by_cell(weight * part) for part in (1, size, contrast)])
    elif has_one_each:
        signal.weight *= _steadiness(signal, (by_cell(size) / 2)[kept])
    return signal


def _means(group: Array, values: Array, weight: Array) -> Array:
    return np.asarray((np.bincount(group, weight * values) / np.bincount(group, weight))[group])


def _without_main_effects(
    cells: Cells, cell: Array, is_after: Array, size: Array, weight: Array
) -> Array:
    groups, room = [is_after.astype(int)], len(cell) / 20
    for one in sorted(cells.dimensions, key=lambda one: len(one.values)):
        if (room := room - len(one.values)) > 0:
            groups.append(one.codes[cell])
    for group in groups * 2:
        size = size - _means(group, size, weight)
    return size


def _steadiness(signal: Signal, level: Array) -> Array:
    """In a table of totals the larger ones often move less. Learn how much less, cautiously."""
    squares = signal.weight * (signal.shift - np.median(signal.shift)) ** 2
    level = level - level.mean()
    noise = np.log(squares + 0.01 * np.median(squares) + 1e-12)
    # The logarithm of a squared normal has a variance of about 4. Before the data, 0.3 ± 0.4.
    power = (-(level @ noise) / 4 + 0.3 / 0.16) / (level @ level / 4 + 1 / 0.16)
    return np.asarray(np.exp(np.clip(power, 0, 1) * level))
