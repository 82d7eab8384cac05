"""Recognises what plotting calls return, which is never an answer in itself."""

import sys
from itertools import islice

_DEPTH = 3
_ITEMS_LOOKED_AT = 8


def is_plotting_object(obj: object) -> bool:
    return "matplotlib" in sys.modules and _holds_artist(obj, _DEPTH)


def _holds_artist(obj: object, depth: int) -> bool:
    if obj is sys.modules.get("matplotlib.pyplot"):
        return obj is not None
    if any(kind.__module__.startswith(_LIBRARIES) for kind in type(obj).__mro__):
        return True
    items = _first_items(obj) if depth else []
    # plt.hist and plt.xticks return numbers beside their artists, always in a tuple.
    enough = any if isinstance(obj, tuple) else all
    filled = [item for item in items if not (isinstance(item, list) and not item)]
    return bool(filled) and enough(_holds_artist(item, depth - 1) for item in filled)


_LIBRARIES = ("matplotlib.", "mpl_toolkits.", "seaborn.")


def _first_items(obj: object) -> list[object]:
    import numpy as np
    import pandas as pd

    if isinstance(obj, pd.Series) and obj.dtype == object:
        obj = obj.to_numpy()
    if isinstance(obj, np.ndarray):
        return list(obj.flat[:_ITEMS_LOOKED_AT]) if obj.dtype == object else []
    if isinstance(obj, dict):
        return list(islice(obj.values(), _ITEMS_LOOKED_AT))
    return list(obj[:_ITEMS_LOOKED_AT]) if isinstance(obj, list | tuple) else []
