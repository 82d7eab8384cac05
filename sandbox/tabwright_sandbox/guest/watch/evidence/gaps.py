"""This module finds values that an operation turned into missing ones."""

from typing import Any

import pandas as pd

from tabwright_common.missing import is_placeholder

from .columns import column_of, sample


def newly_missing(before: Any, after: Any) -> Any:
    """Give the values that were lost, apart from those that only ever stood for "missing"."""
    if isinstance(after, pd.DataFrame) and isinstance(before, pd.Series):
        after = after.iloc[:, 0].where(after.iloc[:, 0].notna(), after.iloc[:, -1])
    before, after = column_of(before), column_of(after)
    if before is None or after is None or len(before) != len(after):
        return None
    if not sample(after.array).isna().any():
        return None
    lost = before[after.isna().to_numpy()].dropna()
    distinct = lost.unique()[:1000].tolist()
    lost = lost[~lost.isin([value for value in distinct if is_placeholder(value)])]
    return lost if len(lost) else None
