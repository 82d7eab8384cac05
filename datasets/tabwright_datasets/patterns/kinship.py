"""This module finds the columns that restate each other, whose relation is no news."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from tabwright_common.roles import name_suggests

from ..profile.roles import is_additive
from ..table import Column
from .sample import Sample

ROWS_COMPARED = 3_000
# These are sizes of a rank correlation.
SAME, KIN, CLOSE, SAME_IF_NAMED_ALIKE = 0.98, 0.92, 0.75, 0.6


class Kinship:
    def __init__(self, sample: Sample, measures: Sequence[Column]) -> None:
        step = len(sample) // ROWS_COMPARED + 1
        frame = pd.DataFrame({column.name: sample.cells(column)[::step] for column in measures})
        self._ranks = frame.rank().corr(min_periods=5).fillna(0)
        self._columns = {column.name: column for column in measures}
        positive = frame.loc[:, (frame.gt(0) | frame.isna()).mean() > 0.8]
        # A product or a ratio is a sum of logarithms.
        logarithms = np.log(positive.where(positive > 0))
        self._in_formula = {*_in_one_sum(frame), *_in_one_sum(logarithms)}

    def closeness(self, one: str, other: str) -> float:
        """Give the size of the rank correlation, or 0 unless both columns are measures."""
        are_known = {one, other} <= self._columns.keys()
        return abs(float(self._ranks[one][other])) if are_known else 0

    def are_twins(self, one: str, other: str) -> bool:
        """Tell whether two columns would give the same findings."""
        least = SAME_IF_NAMED_ALIKE if _words(one) & _words(other) else SAME
        return one == other or self.closeness(one, other) >= least

    def are_kin(self, one: str, other: str) -> bool:
        """Tell whether one column follows from the other, wholly or as its part."""
        is_derived = frozenset((one, other)) in self._in_formula
        if is_derived or self.are_twins(one, other) or self.closeness(one, other) >= KIN:
            return True
        if not {one, other} <= self._columns.keys():
            return False
        # What is larger has more of everything, and an amount is a count times a price.
        sizes = [is_additive(self._columns[name]) for name in (one, other)]
        has_price = any(name_suggests("level", name) for name in (one, other))
        is_size = all(sizes) or (any(sizes) and has_price)
        return is_size and bool(self._ranks[one][other] > 0)


def are_nested(one: Any, other: Any) -> bool:
    return determines(one, other) or determines(other, one)


def determines(one: Any, other: Any) -> bool:
    """Tell whether a row's group in one split all but settles its group in another."""
    known = (one >= 0) & (other >= 0)
    pairs = pd.DataFrame({"one": one[known], "other": other[known]}).value_counts()
    if pairs.empty:
        return False
    misses = known.sum() - pairs.groupby(level="one").max().sum()
    return bool(misses <= 0.05 * (known.sum() - np.bincount(other[known]).max()))


def _in_one_sum(frame: Any) -> Iterator[frozenset[str]]:
    """Give the pairs of columns that stand in one exact linear equation."""
    frame = frame.loc[:, frame.notna().mean() > 0.5].dropna()
    frame = frame.loc[:, frame.nunique() > 1]
    if frame.shape[1] < 2 or len(frame) < 2 * frame.shape[1] + 2:
        return
    sizes, directions = np.linalg.eigh(frame.corr().fillna(0))
    equations = directions[:, sizes < 5e-4]
    # Unlike the equations themselves, this does not depend on how several of them were mixed.
    shared = np.abs(equations @ equations.T)
    for one, other in combinations(range(frame.shape[1]), 2):
        if shared[one, other] > 0.01:
            yield frozenset(frame.columns[[one, other]])


def _words(name: str) -> set[str]:
    """Chinese has no spaces, so any two characters in a row count as a word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    latin = set(re.findall(r"[a-z]{3,}", spaced)) - {"per", "the", "and", "for", "avg", "num"}
    return {*latin, *re.findall(r"(?=([\u4e00-\u9fff]{2}))", spaced)}
