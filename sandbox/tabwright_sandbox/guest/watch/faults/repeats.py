"""This module finds rows that were entered twice, as opposed to rows that are alike by chance."""

from typing import Any

import numpy as np
import pandas as pd

from tabwright_common.roles import name_suggests

from . import Fault

_SCREENED_COLUMNS = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SURE_FROM_ROWS = 3


def repeated_rows(table: pd.DataFrame) -> Fault | None:
    if len(table) < 6 or table.shape[1] < 2 or not table.columns.is_unique:
        return None
    repeats = _alike_in_numbers(table)
    try:
        if not repeats.any() or table.iloc[:, 0][repeats].is_unique:
            return None
        repeats[repeats.copy()] = table[repeats].duplicated().to_numpy()
    except TypeError:  # The cells hold lists.
        return None
    if repeats.any():
        repeats = repeats & (table.notna().mean(axis=1).to_numpy() >= 0.3)
    if not 0 < (count := int(repeats.sum())) <= 0.7 * len(table):
        return None
    distinct = table[~repeats]
    chances = {name: _chance_of_match(distinct[name]) for name in table.columns}
    has_key = any(not p and name_suggests("identifier", name) for name, p in chances.items())
    if not (has_key or _is_copied_run(table, repeats) or _beats_chance(table, repeats, chances)):
        return None
    tolerance = 0.0 if has_key and count >= _SURE_FROM_ROWS else 0.005
    return Fault("repeated_rows", ~repeats, {"n": count}, {}, tolerance)


def _alike_in_numbers(table: pd.DataFrame) -> "np.ndarray":
    """Sorting one hash of a few numbers clears most rows, at a fraction of the cost."""
    kinds = enumerate(table.dtypes)
    places = [
        n for n, k in kinds if isinstance(k, np.dtype) and k.kind in "ifM" and k.itemsize == 8
    ]
    keys = np.zeros(len(table), np.uint64)
    for place in places[:_SCREENED_COLUMNS]:
        keys ^= table.iloc[:, place].to_numpy().view(np.uint64)
        keys *= _MIXER
        keys ^= keys >> np.uint64(29)
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return pd.Index(keys).isin(twice) if len(twice) else np.zeros(len(table), bool)


def _chance_of_match(column: "pd.Series[Any]") -> float:
    counts = column.value_counts(dropna=False).to_numpy(float)
    return float((counts * (counts - 1)).sum() / max(len(column) * (len(column) - 1), 1))


def _beats_chance(table: pd.DataFrame, repeats: "np.ndarray", chances: dict[str, float]) -> bool:
    distinct, count = table[~repeats], int(repeats.sum())
    if distinct.shape[1] < 3 or count > len(distinct) / 2:
        return False
    varied = [name for name in sorted(chances, key=chances.__getitem__) if chances[name] < 1]
    pairs = len(distinct) * (len(distinct) - 1) / 2
    # Columns depend on each other, so only the most telling ones are multiplied.
    if len(varied) < 3 or pairs * np.prod([chances[name] for name in varied[:4]]) > count / 5:
        return False
    if chances[varied[0]] == 0:
        return True
    # Rows of unnamed things that are merely alike also come in threes and fours, and with many
    # more that match in all columns but one.
    is_in_pairs = table[repeats].duplicated().sum() <= count / 5
    return bool(is_in_pairs and distinct.duplicated(varied[1:]).sum() <= count * 2)


def _is_copied_run(table: pd.DataFrame, repeats: "np.ndarray") -> bool:
    """Tell whether most repeats follow each other in the order of their first appearance."""
    hashes = pd.util.hash_pandas_object(table, index=False).to_numpy()
    firsts = pd.factorize(hashes)[0][repeats]
    in_step = int((np.diff(firsts) == 1).sum())
    return in_step >= 4 and in_step >= 0.8 * len(firsts) and len(firsts) <= firsts.max() + 1
