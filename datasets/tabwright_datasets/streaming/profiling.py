"""This module profiles a table on disk: exactly where that is cheap, or else by a sample."""

import math
from dataclasses import replace
from typing import Any

import pyarrow as pa

from tabwright_common.missing import SENTINELS, is_placeholder

from ..profile.columns import FREQUENT, LISTED_VALUES, LONGEST_CELL, cell, column_notes
from ..sql_engine import Relation, one_row, quoted
from ..table import CellValue, Column, Note

SAMPLE_ROWS, SAMPLE_BYTES, SAMPLE_CELLS = 48_000, 16 << 20, 600_000
STRETCHES = 24
# The values of text columns are counted in up to this many cells, which takes about a second.
COUNTED_CELLS = 250_000_000
# A column with this many rows for each value in the sample has shown most of its values.
ROWS_PER_VALUE = 10
# A value that the sample has fewer times is only an example, as its share is chance.
FEWEST_SCALED = 5


def take_sample(table: Relation, rows: int, row_bytes: float, most: int = SAMPLE_ROWS) -> pa.Table:
    """Take stretches from the first row to the last. DuckDB skips the row groups between them."""
    wanted = min(most, SAMPLE_BYTES / max(1, row_bytes), SAMPLE_CELLS / len(table.columns))
    length = max(1, int(wanted) // STRETCHES)
    if rows <= length * STRETCHES:
        return _plain(table.to_arrow_table())
    starts = [step * (rows - length) // (STRETCHES - 1) for step in range(STRETCHES)]
    return _plain(pa.concat_tables(table.limit(length, at).to_arrow_table() for at in starts))


def _plain(sample: pa.Table) -> pa.Table:
    """Decimals count as numbers in a profile, and NaN as missing."""
    import pyarrow.compute as pc

    for index, field in enumerate(sample.schema):
        if pa.types.is_decimal(field.type) or pa.types.is_floating(field.type):
            data = sample.column(index).cast(pa.float64(), safe=False)
            sample = sample.set_column(index, field.name, pc.if_else(pc.is_nan(data), None, data))
    return sample.combine_chunks()


def whole_profile(
    table: Relation,
    rows: int,
    sampled: list[Column],
    sample_rows: int,
    values: dict[str, list[str]],
) -> tuple[list[Column], list[Note]]:
    """Turn the profile of a sample into that of its table. `values` is completed as well."""
    columns, notes, budget = [], [], COUNTED_CELLS
    for column, kind, exact in zip(
        sampled, table.types, _stored_facts(table, sampled), strict=True
    ):
        column = replace(column, dtype=str(kind))
        if sample_rows < rows:
            column = _scaled(column, rows, sample_rows, *exact)
            is_category = column.type in ("text", "boolean") and not column.unique
            if is_category and column.distinct is not None and (budget := budget - rows) >= 0:
                column = _counted(table, column, values)
            column = _with_rare_codes(table, column)
        columns.append(column)
        notes += column_notes(column, values.get(column.name, []))
    return columns, notes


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
    is_few = column.distinct is not None and column.distinct * ROWS_PER_VALUE <= seen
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
    stated = (name for name in guesses if getattr(whole, name) not in (None, (), False))
    return replace(whole, estimated=tuple(stated))


def _counted(table: Relation, column: Column, values: dict[str, list[str]]) -> Column:
    """A rare category is just what a sample misses, and what a question may ask for."""
    name = quoted(column.name)
    groups = table.filter(f"{name} IS NOT NULL").aggregate(f"{name}, count(*)", name)
    counts = groups.limit(LISTED_VALUES + 1).fetchall()
    if len(counts) > LISTED_VALUES:
        return replace(column, distinct=None)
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
