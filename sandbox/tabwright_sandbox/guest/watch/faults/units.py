"""This module finds a block of rows whose numbers are the others' times a power of ten."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..record.difference import briefly
from . import Fault, Numbers

_LEAST_ROWS = 3
_MOST_GROUPS = 12


def mixed_units(values: Numbers, table: pd.DataFrame) -> Fault | None:
    rows = np.flatnonzero(np.isfinite(values) & (values != 0))
    if len(rows) < 10:
        return None
    sizes = np.log10(np.abs(values[rows]))
    if np.ptp(sizes) < 1 or len(np.unique(sizes)) < 5:
        return None
    for block, by, label in _blocks(sizes, table, rows):
        if power := _power(sizes, block):
            mended = values.copy()
            mended[rows[block]] /= 10.0**power
            facts = {"n": int(block.sum()), "rows": len(values), "by": by}
            factor = f"{10**power:,}" if power > 0 else f"1/{10**-power:,}"
            return Fault("mixed_units", mended, facts, {"factor": factor, "found": label}, 0.05)
    return None


def _blocks(sizes: Numbers, table: pd.DataFrame, rows: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Give each set of rows that stands apart, with the column and the value that it shares."""
    middle = float(np.median(sizes))
    # Most columns have no three rows running that are all far from the middle.
    far = np.abs(sizes - middle) > 0.5
    has_run = (far[2:] & far[1:-1] & far[:-2]).any()
    for sign, level in ((s, middle + s * gap) for gap in (0.5, 1.0, 1.5, 2.5) for s in (1, -1)):
        if not has_run or (sign * (sizes - level) > 0).sum() < _LEAST_ROWS:
            continue
        # The best run by Kadane's rule, where no one row counts for much.
        totals = np.concatenate([[0], np.clip(sign * (sizes - level), -1, 1).cumsum()])
        end = int((totals - np.minimum.accumulate(totals)).argmax())
        block = np.zeros(len(sizes), bool)
        block[int(totals[: end + 1].argmin()) : end] = True
        if block.sum() >= _LEAST_ROWS and _is_only_step(sizes, block):
            yield block, None, None
    if len(sizes) < 30 or np.diff(np.quantile(sizes, [0.03, 0.97]))[0] < 1.7:
        return
    for name in table.columns[:40]:
        column = table[name]
        if isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
            if column.iloc[:200].nunique() > _MOST_GROUPS:
                continue
            codes, labels = pd.factorize(column.iloc[rows])
            if 3 <= len(labels) <= _MOST_GROUPS:
                middles = np.array([np.median(sizes[codes == n]) for n in range(len(labels))])
                odd = int(np.abs(middles - np.median(middles)).argmax())
                apart = abs(middles[odd] - np.median(middles))
                if apart > 1.7 and np.ptp(np.delete(middles, odd)) < apart / 4:
                    yield codes == odd, str(name), briefly(labels[odd])


def _is_only_step(sizes: Numbers, block: Any) -> bool:
    """A sorted column, a trend or a table of unlike sections changes level elsewhere too."""
    if block.all():
        return False
    shift = np.median(sizes[block]) - np.median(sizes[~block])
    if abs(shift) < 0.85:
        return False
    width = int(min(block.sum(), (~block).sum(), 25))
    totals = np.concatenate([[0], (sizes - shift * block).cumsum()])
    means = (totals[width:] - totals[:-width]) / width
    return bool(np.abs(means[width:] - means[:-width]).max(initial=0) < 0.55 * abs(shift))


def _power(sizes: Numbers, block: Any) -> int:
    """Give the power of ten by which a block differs, if it is otherwise like the rest."""
    inside, outside = sizes[block], sizes[~block]
    if len(inside) > len(outside) + 1 or len(inside) < _LEAST_ROWS or np.ptp(inside) == 0:
        return 0
    shift = float(np.median(inside) - np.median(outside))
    spread = np.sqrt((inside.var() * len(inside) + outside.var() * len(outside)) / len(sizes))
    error = spread * np.sqrt(1 / len(inside) + 1 / len(outside))
    power = round(shift)
    if abs(power) == 1 and (spread > 0.15 or abs(shift - power) > 0.08 or len(inside) < 8):
        return 0
    is_clear = abs(shift) > 2.5 * spread and abs(shift) > 6 * error
    return power if is_clear and abs(shift - power) < 0.2 + 3 * error else 0
