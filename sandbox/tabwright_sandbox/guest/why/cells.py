"""This module reduces a table to arrays. A cell is one combination of the dimensions' values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .periods import CLOCK, ChangeError, Period, Timeline

Array = np.ndarray[Any, Any]
Grouping = tuple[int, ...]
Segment = tuple[tuple[int, int], ...]
"""It is one or two dimensions, each with one of its values, all by number."""

MOST_DIMENSIONS = 24
MOST_ON_DISK = 500_000
_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|code|no|nr|sku))$|[a-z]I[dD]$|[号码]$")
_TOTAL_LABEL = re.compile(r"(?i)\b(total|all|overall|sum|world)\b|[合总小]\s*计|全")


@dataclass
class Rows:
    """These are the rows of one period. Of a table on disk, each stands for `count` rows."""

    cell: Array
    amount: Array
    count: Array
    units: Array


@dataclass
class Dimension:
    name: str
    values: list[Any]
    codes: Array
    """This is the number of each cell's value."""
    twins: dict[str, dict[int, Any]] = field(default_factory=dict)
    """These columns part the rows in the same way, as a name and its id do. Each is by code."""


class Source:
    """It reads a DataFrame, or has DuckDB add up a table that is too large for one."""

    def __init__(self, table: Any, time: str, measure: str | None, per: str | None) -> None:
        self.table, self.time, self.measure, self.per = table, time, measure, per
        self.in_memory = isinstance(table, pd.DataFrame)
        self.require(name for name in (time, measure, per) if name is not None)
        self.head = table if self.in_memory else self._query("FROM given LIMIT 20000")
        if self.in_memory:
            self._moments, values = pd.factorize(_by_day(table[time]))
        else:
            is_moment = self.head[time].dtype.kind == "M"
            self._day = f"CAST({_quoted(time)} AS {'DATE' if is_moment else 'VARCHAR'})"
            self._day = f"regexp_replace(CAST({self._day} AS VARCHAR), '{CLOCK}', '')"
            days = self._query(f"SELECT DISTINCT {self._day} FROM given ORDER BY 1")
            values = self._days = pd.Index(days.iloc[:, 0].dropna())
        self.timeline = Timeline(time, values.tolist())

    def require(self, names: Iterable[str]) -> None:
        columns = list(self.table.columns)
        for name in names:
            if columns.count(name) != 1:
                raise ChangeError(f"The table has no one column {name!r}. It has {columns[:40]}.")

    def likely_dimensions(self) -> list[str]:
        """Whole numbers count if they are named as keys, or are few and unlike the measure."""
        found = []
        for name in self.head.columns.drop_duplicates(keep=False):
            column = self.head[name]
            if name in (self.time, self.measure, self.per) or column.dtype.kind in "mMc":
                continue
            if column.dtype.kind in "iuf" and not _KEY_NAME.search(str(name)):
                if column.nunique() > 100 or (column.dropna() % 1 != 0).any():
                    continue
                sizes = _numbers(self.head, self.measure) if self.measure else column * 0
                with np.errstate(all="ignore"):
                    if abs(column.rank().corr(pd.Series(sizes, column.index).rank())) > 0.3:
                        continue
            found.append(name)
        return found

    def read(self, periods: Sequence[Period], by: Sequence[str]) -> "Cells":
        days = np.array([day.toordinal() if day else 0 for day in self.timeline.days])
        within: Any = np.array(
            [(days >= a.toordinal()) & (days < b.toordinal()) for a, b in periods]
        )
        if self.in_memory:
            # A row with no time has the code -1.
            within = np.pad(within, ((0, 0), (0, 1)))
            kept = within.any(axis=0)[self._moments]
            names = list(dict.fromkeys([*by, *filter(None, (self.measure, self.per))]))
            rows, moment = self.table[names][kept], self._moments[kept]
            count = np.ones(len(moment))
            amount = _numbers(rows, self.measure) if self.measure else count
            units = _numbers(rows, self.per) if self.per else count
            keys = {name: rows[name] for name in by}
        else:
            within, group = np.unique(within, axis=1, return_inverse=True)
            slots = pd.DataFrame({"day": self._days, "slot": group})[within.any(axis=0)[group]]
            by, rows = self._added_up(slots, list(by))
            moment, amount, count, units = (rows.iloc[:, n].to_numpy(float) for n in range(4))
            moment = moment.astype(int)
            keys = {name: rows.iloc[:, n] for n, name in enumerate(by, 4)}
        return Cells(keys, moment, within, amount, count, units)

    def _added_up(self, slots: pd.DataFrame, by: list[str]) -> tuple[list[str], pd.DataFrame]:
        """Leave out the dimensions with the most values, until the sums fit in memory."""
        sizes = ", ".join(["0", *(f"approx_count_distinct({_quoted(name)})" for name in by)])
        size = dict(zip(by, self._query(f"SELECT {sizes} FROM given").iloc[0, 1:], strict=True))
        amount, units = (
            f"TRY_CAST({_quoted(name)} AS DOUBLE)" if name else "1.0"
            for name in (self.measure, self.per)
        )
        rows = f"given JOIN slots _slots(_day, _slot) ON {self._day} = _day"
        by = [name for name in by if size[name] < MOST_ON_DISK / 10]
        while True:
            keys = ", ".join(["_slot", *map(_quoted, by)])
            cells = self._query(f"SELECT approx_count_distinct(hash({keys})) FROM {rows}", slots)
            if cells.to_numpy().item() <= MOST_ON_DISK:
                break
            by.remove(max(by, key=size.__getitem__))
        sums = ", ".join(["_slot", f"fsum({amount})", "count(*)", f"fsum({units})"])
        return by, self._query(
            f"SELECT {', '.join([sums, *map(_quoted, by)])} FROM {rows} "
            f"WHERE isfinite({amount}) GROUP BY {keys} ORDER BY {keys}",
            slots,
        )

    def _query(self, text: str, slots: pd.DataFrame | None = None) -> pd.DataFrame:
        import duckdb

        given = self.table  # noqa: F841  DuckDB finds it, and `slots`, among the variables here.
        relation: Any = duckdb.sql(text)
        return pd.DataFrame(relation.df())


class Cells:
    """It holds the rows of each period, the two that are compared first."""

    def __init__(
        self,
        keys: dict[str, "pd.Series[Any]"],
        moment: Array,
        within: Array,
        amount: Array,
        count: Array,
        units: Array,
    ) -> None:
        before, after = within[0][moment], within[1][moment]
        kept = np.isfinite(amount)
        self.blank_rows = int(count[~kept & (before | after)].sum())
        self.totals: list[dict[str, Any]] = []
        """These segments only add up the others, and are left out."""
        found = [Dimension(name, *_encoded(column)) for name, column in keys.items()]
        for one in found:
            for code in _totals_in(one, amount, [before & kept, after & kept]):
                kept &= one.codes != code
                self.totals.append({one.name: one.values[code]})
        self.dimensions = _worth_searching(found, moment, amount, before & kept, after & kept)
        cell = np.zeros(len(moment), int)
        for one in self.dimensions:
            cell = pd.factorize(cell * len(one.values) + one.codes)[0]
        self.size = int(cell.max(initial=0)) + 1
        a_row = np.zeros(self.size, int)
        a_row[cell] = np.arange(len(cell))
        for one in self.dimensions:
            one.codes = one.codes[a_row]
        columns = cell, amount, count, np.where(np.isfinite(units), units, 0)
        chosen = (one[moment] & kept for one in within)
        self.periods = [Rows(*(column[rows] for column in columns)) for rows in chosen]

    def sums(self, rows: Rows, values: Array) -> Array:
        return np.bincount(rows.cell, values, self.size)

    def keys(self, grouping: Grouping, cell: Array) -> Array:
        keys = np.zeros(len(cell), int)
        for n, size in zip(grouping, self.shape(grouping), strict=True):
            keys = keys * size + self.dimensions[n].codes[cell]
        return keys

    def add_up(self, grouping: Grouping, cell: Array, terms: Iterable[Array]) -> Array:
        keys, size = self.keys(grouping, cell), int(np.prod(self.shape(grouping)))
        return np.array([np.bincount(keys, term, size) for term in terms], float)

    def shape(self, grouping: Grouping) -> list[int]:
        return [len(self.dimensions[n].values) for n in grouping]

    def inside(self, segment: Segment) -> Array:
        tests = [self.dimensions[dimension].codes == code for dimension, code in segment]
        return np.asarray(np.all(tests, axis=0))

    def named(self, segment: Segment) -> dict[str, Any]:
        return {self.dimensions[n].name: self.dimensions[n].values[code] for n, code in segment}

    def other_names(self, segment: Segment) -> dict[str, Any]:
        twins = ((self.dimensions[n].twins, code) for n, code in segment)
        return {name: values[code] for some, code in twins for name, values in some.items()}


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _by_day(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None).dt.normalize()
    return column.str.replace(CLOCK, "", regex=True) if column.dtype == "str" else column


def _numbers(table: pd.DataFrame, name: str) -> Array:
    try:
        if table[name].dtype.kind not in "mM":
            return table[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        pass
    raise ChangeError(f"{name!r} does not hold numbers. Convert it first.")


def _encoded(column: "pd.Series[Any]") -> tuple[list[Any], Array]:
    """A missing value is a value like any other, so that no row is lost."""
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # Its cells are lists.
        codes, values = pd.factorize(column.astype(str), use_na_sentinel=False)
    return list(map(_plain, values.tolist())), codes.astype(np.int32)


def _plain(value: Any) -> Any:
    if pd.isna(value) is True:
        return None
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, str | int) else str(value)


def _totals_in(dimension: Dimension, amount: Array, periods: list[Array]) -> Array:
    size = len(dimension.values)
    sums = [np.bincount(dimension.codes[rows], amount[rows], size) for rows in periods]
    is_half = np.all([np.isclose(2 * one, one.sum(), rtol=2e-3) & (one != 0) for one in sums], 0)
    codes = np.flatnonzero(is_half & (size > 2))
    return np.array([code for code in codes if _TOTAL_LABEL.search(str(dimension.values[code]))])


def _worth_searching(
    found: list[Dimension], moment: Array, amount: Array, before: Array, after: Array
) -> list[Dimension]:
    """Leave out row ids, parts of the date, and all but one of the columns that say the same."""
    rows = before | after
    moments = len(np.unique(moment[rows]))
    kept: dict[bytes, Dimension] = {}
    for one in found:
        first, second = (
            np.bincount(one.codes[r], minlength=len(one.values)) for r in (before, after)
        )
        seen = first + second
        gross = np.bincount(one.codes[rows], np.abs(amount[rows]), len(one.values))
        recurs = all(part[first * second > 0].sum() >= 0.25 * part.sum() for part in (seen, gross))
        pairs = len(pd.unique(moment[rows] * len(one.values) + one.codes[rows]))
        is_of_the_date = pairs == moments and seen.sum() >= 2 * moments
        if np.count_nonzero(seen) > 1 and recurs and not is_of_the_date:
            twin = kept.setdefault(pd.factorize(one.codes[rows])[0].tobytes(), one)
            if twin is not one:
                codes = (pd.unique(each.codes[rows]).tolist() for each in (twin, one))
                twin.twins[one.name] = {a: one.values[b] for a, b in zip(*codes, strict=True)}
    fewest = sorted(kept.values(), key=lambda one: len(one.values))[:MOST_DIMENSIONS]
    return [one for one in found if any(one is other for other in fewest)]
