"""This module finds zeros, or one value over and over, in the place of missing numbers."""

import re

import numpy as np
import pandas as pd

from ..record.difference import briefly
from . import Fault, Numbers

# Of these, nothing at all is an ordinary amount.
_MAY_BE_NONE = re.compile(
    r"discount|balance|bonus|tax|fee|tip|refund|debt|loan|gain|loss|overtime|commission|shipping"
    r"|折扣|优惠|余额|奖金|税|退款|运费|加班",
    re.IGNORECASE,
)


def zero_for_missing(values: Numbers, name: object, table: pd.DataFrame) -> Fault | None:
    is_zero = values == 0
    if (count := int(is_zero.sum())) < 2:
        return None
    others = values[np.isfinite(values) & ~is_zero]
    # A few zeros among many values may well be real, as free tickets are.
    if not len(others) / 24 <= count <= len(others) / 2 or len(others) < 8 or others.min() < 0:
        return None
    low, first, third = np.quantile(others, [0.02, 0.25, 0.75])
    distinct = np.unique(others)
    if len(distinct) < 6 or _MAY_BE_NONE.search(str(name)):
        return None
    # If zero were the low end of the scale, as many values again would lie just above it.
    reach = np.sort(others)[min(max(count, 4), len(others) - 1)] - distinct[0]
    is_apart = low >= 0.6 * (third - first) or (count >= 10 and distinct[0] > 2 * reach)
    # A skewed column may still have a floor well above zero.
    is_apart |= distinct[0] > max(np.median(others) / 8, (distinct[4] - distinct[0]) / 4)
    if not is_apart or distinct[0] < 1.5 * np.diff(distinct[:6]).min():
        return None
    if _is_explained(is_zero, table):
        return None
    facts, cells = {"n": count, "rows": len(values)}, {"found": briefly(distinct[0])}
    return Fault("zero_for_missing", np.where(is_zero, np.nan, values), facts, cells, 0.03)


def _is_explained(rows: "np.ndarray", table: pd.DataFrame) -> bool:
    """Tell whether these are just the rows of some categories, such as the cancelled orders."""
    for _, column in table.iloc[:, :40].items():
        is_category = isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype)
        if is_category or column.dtype.kind == "b":
            theirs = column[rows].unique()
            if len(theirs) <= min(2, rows.sum() / 4) and not column[~rows].isin(theirs).any():
                return True
    return False


def stuck_value(values: Numbers) -> Fault | None:
    rows = np.flatnonzero(np.isfinite(values))
    if len(rows) < 10:
        return None
    known = values[rows]
    stuck = _long_run(known)
    is_run = stuck is not None
    if stuck is None and (stuck := _spike(known)) is None:
        return None
    mended = values.copy()
    mended[rows[stuck]] = np.nan
    facts = {"n": int(stuck.sum()), "rows": len(values), "run": is_run}
    return Fault("stuck_value", mended, facts, {"found": briefly(known[stuck][0])})


def _long_run(known: Numbers) -> "np.ndarray | None":
    starts = np.flatnonzero(np.diff(known, prepend=np.nan) != 0)
    lengths = np.diff(starts, append=len(known))
    longest = int(lengths.argmax())
    length, start = int(lengths[longest]), int(starts[longest])
    if length < max(5, len(known) / 100) or len(starts) < 6 or length > len(known) / 2:
        return None
    stuck = np.zeros(len(known), bool)
    stuck[start : start + length] = True
    rest, steps = known[~stuck], np.diff(known)
    is_sorted = min((steps > 0).sum(), (steps < 0).sum()) < len(starts) / 20
    # A series may well begin or end at rest, and a sorted one at its floor or its ceiling.
    is_idle = longest in (0, len(starts) - 1) and (is_sorted or known[start] == known.min())
    if is_idle or np.delete(lengths, longest).max() > length / (4 if is_sorted else 2):
        return None
    again = max(1 - (len(starts) - 1) / len(rest), (rest == known[start]).mean())
    return stuck if again < 0.5 and len(known) * again ** (length - 1) < 5e-3 else None


def _spike(known: Numbers) -> "np.ndarray | None":
    """Find a value that fills many rows where all others are rare, as a filled-in mean does."""
    distinct, counts = np.unique(known, return_counts=True)
    top = int(counts.argmax())
    count = counts[top]
    if count < max(12, len(known) / 20) or distinct[top] == 0 or top in (0, len(distinct) - 1):
        return None
    is_alone = np.delete(counts, top).max() <= count / 8
    is_free = len(distinct) > 0.5 * (len(known) - count)
    return known == distinct[top] if is_alone and is_free else None
