"""This module recognises what plotting calls return, which is never an answer in itself."""

import sys
from itertools import islice
from types import ModuleType

_DEPTH = 3
_ITEMS_LOOKED_AT = 8
_LIBRARIES = ("matplotlib.", "mpl_toolkits.", "seaborn.")


class Limits(tuple[object, ...]):
    """What plt.ylim, plt.axis and plt.xticks return is marked, so as not to pass for an answer."""


def is_plotting_object(obj: object) -> bool:
    return "matplotlib" in sys.modules and _holds_artist(obj, _DEPTH)


def _holds_artist(obj: object, depth: int) -> bool:
    import numpy as np

    if isinstance(obj, Limits) or any(
        str(kind.__module__).startswith(_LIBRARIES) for kind in type(obj).__mro__
    ):
        return True
    if isinstance(obj, ModuleType):
        return obj.__name__ == "matplotlib.pyplot"
    items = _first_items(obj) if depth else []
    others = [item for item in items if not _holds_artist(item, depth - 1)]
    # plt.hist returns arrays beside its artists; ax.set returns None among them.
    return len(others) < len(items) and all(
        item is None
        or (isinstance(item, list) and not item)
        or (isinstance(item, np.ndarray) and isinstance(obj, tuple))
        for item in others
    )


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
