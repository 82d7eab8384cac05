"""This module finds a value that is too far out to be the tail of a skewed column."""

import numpy as np

from ..record.difference import briefly
from . import Fault, Numbers

_MOST, _TAIL = 3, 12
_LEAST_LEAP = 5
_CHANCE = 0.002
# A leap of this size is what a slip of the decimal point makes, so less proof is asked of it.
_SLIP, _CHANCE_OF_SLIP = 25, 0.02


def outlier(values: Numbers) -> Fault | None:
    known = values[np.isfinite(values)]
    if len(known) < 8:
        return None
    some = known[:: len(known) // 3000 | 1]
    centre = np.median(some)
    # In nearly every long column, a few values show that the farthest is not far enough.
    usual = np.sort(np.abs(some - centre))[-_MOST - 1]
    if max(known.max() - centre, centre - known.min()) < _LEAST_LEAP * usual:
        return None
    distances = np.abs(np.where(np.isfinite(values), values, centre) - centre)
    ranked = np.sort(distances[distances > 0])[::-1]
    for count in range(1, min(_MOST, 1 + len(known) // 100) + 1):
        tail = ranked[count : count + min(_TAIL, max(len(known) // 3, 4))]
        if len(tail) < 4 or (leap := ranked[count - 1] / tail[0]) < _LEAST_LEAP:
            continue
        # Hill's estimate says how heavy the tail is, and so how likely such a leap is within it.
        heaviness = np.log(tail[:-1] / tail[-1]).mean()
        chance = _CHANCE_OF_SLIP if leap >= _SLIP and count == 1 else _CHANCE
        if count * np.log(leap) > -np.log(chance) * heaviness:
            is_out = distances > tail[0]
            found, others = values[distances.argmax()], values[~is_out & np.isfinite(values)]
            nearest = others.max() if found > centre else others.min()
            cells = {"found": briefly(found), "next": briefly(nearest)}
            return Fault("outlier", np.where(is_out, np.nan, values), {"n": count}, cells, 0.05)
    return None
