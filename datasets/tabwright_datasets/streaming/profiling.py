"""This module profiles a table on disk: exactly where that is cheap, or else by a sample."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabwright_common.missing import SENTINELS, is_placeholder
from tabwright_common.sql import quoted

from ..profile.columns import FREQUENT, LISTED_VALUES, LONGEST_CELL, cell, column_notes
from ..sql_engine import Relation, one_row
from ..table import CellValue, Column, Note

SAMPLE_ROWS, SAMPLE_BYTES, SAMPLE_CELLS = 48_000, 16 << 20, 600_000
# Each costs the unpacking of a page of every column.
STRETCHES, COLUMNS_AT_ONCE = 12, 40
# The values of text columns are counted in up to this many cells, which takes about a second.
COUNTED_CELLS = 250_000_000
# A column with this many rows for each value in the sample has shown most of its values.
ROWS_PER_VALUE = 10
# A value that the sample has fewer times is only an example, as its share is chance.
FEWEST_SCALED = 5


def take_sample(
    table: Relation, rows: int, row_bytes: float, stretches: int = STRETCHES
) -> pa.Table:
    """Take stretches from the first row to the last. DuckDB skips the row groups between them."""
    wanted = min(SAMPLE_ROWS, SAMPLE_BYTES / max(1, row_bytes), SAMPLE_CELLS / len(table.columns))
    length = max(1, int(wanted) // STRETCHES)
    starts = [step * (rows - length) // (stretches - 1) for step in range(stretches)]
    if rows <= length * stretches:
        starts, length = [0], rows
    names, columns = list(map(quoted, table.columns)), []
    for first in range(0, len(names), COLUMNS_AT_ONCE):
        some = table.select(", ".join(names[first : first + COLUMNS_AT_ONCE]))
        columns += pa.concat_tables(
            some.limit(length, at).to_arrow_table() for at in starts
        ).columns
    return _plain(pa.table(columns, names=table.columns))


def _plain(sample: pa.Table) -> pa.Table:
    """Decimals count as numbers in a profile, and NaN as missing."""
    for index, field in enumerate(sample.schema):
        if pa.types.is_decimal(field.type) or pa.types.is_floating(field.type):
            data = sample.column(index).cast(pa.float64(), safe=False)
            sample = sample.set_column(index, field.name, pc.if_else(pc.is_nan(data), None, data))
    return sample.combine_chunks()


def whole_profile(
    table: Relation,
    rows: int,
    sampled: list[Column],
    sample: pa.Table,
    values: dict[str, list[str]],
) -> tuple[list[Column], list[Note]]:
    """Turn the profile of a sample into that of its table. `values` is completed as well."""
    columns, notes, budget = [], [], COUNTED_CELLS
    for column, kind, exact in zip(
        sampled, table.types, _stored_facts(table, sampled), strict=True
    ):
        column = replace(column, dtype=str(kind))
        if len(sample) < rows:
            is_few = _is_few(column, len(sample))
            column = _scaled(column, rows, len(sample), *exact)
            if column.minimum is not None and _is_sorted(sample[column.name]):
                column = replace(column, histogram=(), frequent=())
                column = column if column.unique else replace(column, distinct=None)
            is_category = is_few and (column.distinct is None or column.type in ("text", "boolean"))
            if is_category and (budget := budget - rows) >= 0:
                column = _counted(table, column, values)
            stated = (name for name in column.estimated if _is_stated(getattr(column, name)))
            column = _with_rare_codes(table, replace(column, estimated=tuple(stated)))
        columns.append(column)
        notes += column_notes(column, values.get(column.name, []))
    return columns, notes


def _is_few(column: Column, rows: int) -> bool:
    return column.distinct is not None and column.distinct * ROWS_PER_VALUE <= rows - column.missing


def _is_stated(figure: object) -> bool:
    return figure is not None and figure is not False and figure != ()


def _is_sorted(data: Any) -> bool:
    """Where the file is ordered by a column, a few stretches of rows say little of its values."""
    numbers = data.drop_null().to_numpy().astype("float64")
    if len(numbers) < 2 * STRETCHES:
        return False
    with np.errstate(all="ignore"):
        widths = [np.ptp(stretch) for stretch in np.array_split(numbers, STRETCHES)]
        return bool(2 * np.median(widths) < np.ptp(np.percentile(numbers, [10, 90])))


def _stored_facts(table: Relation, columns: list[Column]) -> list[tuple[Any, ...]]:
    """Give each column's count of values and its ends. Parquet's footer usually has them."""
    asked = []
    for column in columns:
        name = quoted(column.name)
        form = {"number": "{}", "date": "CAST({} AS VARCHAR)"}.get(column.type, "NULL")
        asked += [f"count({name})", form.format(f"min({name})"), form.format(f"max({name})")]
    found = one_row(table, asked)
    return [found[start : start + 3] for start in range(0, len(found), 3)]


def _end(value: Any) -> CellValue:
    if isinstance(value, str):
        return value.removesuffix(" 00:00:00")
    return cell(value if isinstance(value, int | None) else float(value))


def _scaled(column: Column, rows: int, sample_rows: int, count: int, low: Any, high: Any) -> Column:
    def scaled(pairs: tuple[tuple[CellValue, int], ...]) -> tuple[tuple[CellValue, int], ...]:
        return tuple((value, round(n * factor) if n >= FEWEST_SCALED else 1) for value, n in pairs)

    seen = sample_rows - column.missing
    factor = count / max(1, seen)
    has_room = not isinstance(low, int) or high - low + 1 >= rows
    unique = column.unique and count == rows and has_room
    is_few = _is_few(column, sample_rows)
    # To DuckDB, NaN is the largest number.
    has_nan = isinstance(high, float) and math.isnan(high)
    guesses = ["distinct", "unique", "median", "mean", "std", "frequent", "histogram", "sentinels"]
    guesses += ["longest", *["maximum"] * has_nan]
    whole = replace(
        column,
        missing=rows - count,
        distinct=rows if unique else column.distinct if is_few and (seen or not count) else None,
        unique=unique,
        minimum=_end(low),
        maximum=column.maximum if has_nan else _end(high),
        frequent=scaled(column.frequent),
        histogram=tuple(round(n * factor) for n in column.histogram),
        sentinels=tuple((code, round(n * factor)) for code, n in column.sentinels),
    )
    # A list of values that lacks one of the ends is known to be incomplete.
    unlisted = {whole.minimum, whole.maximum} - {None, *(value for value, _ in whole.frequent)}
    if unlisted and whole.frequent:
        whole = replace(whole, distinct=None, frequent=())
    if not count or (low is not None and low == high):
        guesses.remove("distinct")
    return replace(whole, estimated=tuple(guesses))


def _counted(table: Relation, column: Column, values: dict[str, list[str]]) -> Column:
    """A rare category is just what a sample misses, and what a question may ask for."""
    name = quoted(column.name)
    shown = f"CAST({name} AS VARCHAR)" if column.type == "date" else name
    groups = table.filter(f"{name} IS NOT NULL").aggregate(f"{shown}, count(*)", name)
    counts = groups.limit(LISTED_VALUES + 1).fetchall()
    if len(counts) > LISTED_VALUES:
        return replace(column, distinct=None)
    if column.type in ("number", "date"):
        is_listed = column.type == "number" and len(counts) <= FREQUENT
        frequent = tuple((_end(v), n) for v, n in sorted(counts, key=lambda p: -p[1]) if is_listed)
        rest = tuple(name for name in column.estimated if name not in ("distinct", "frequent"))
        return replace(column, distinct=len(counts), frequent=frequent, estimated=rest)
    counts.sort(key=lambda pair: (-pair[1], pair[0]))
    frequent = tuple((cell(value), count) for value, count in counts[:FREQUENT])
    column = replace(column, distinct=len(counts), frequent=frequent, estimated=())
    if column.type != "text":
        return column
    longest = max((len(str(value)) for value, _ in counts), default=0)
    if longest <= LONGEST_CELL:
        values[column.name] = [str(value) for value, _ in counts]
    sentinels = tuple(pair for pair in frequent if is_placeholder(pair[0]))
    return replace(column, longest=longest, sentinels=sentinels)


def _with_rare_codes(table: Relation, column: Column) -> Column:
    """A code such as -999 may be in too few rows for the sample, but it shows as an end."""
    if column.sentinels or column.mean is None or not column.std:
        return column
    codes = [
        end
        for end in (column.minimum, column.maximum)
        if isinstance(end, int | float)
        and end in SENTINELS
        and abs(end) > 9
        and abs(end - column.mean) > 10 * column.std
    ]
    found = [(code, len(table.filter(f"{quoted(column.name)} = {code}"))) for code in codes]
    return replace(column, sentinels=tuple(found))
