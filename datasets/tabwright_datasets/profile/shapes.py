"""These functions tell from a profile's values, in any language, what a column is written as."""

import math
import re
from datetime import datetime

from ..table import CellValue, Column, Table

CLOCK_TEXT = r"^\s*([01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?\s*$"
EPOCH_UNITS = {"s": 1, "ms": 1_000}
# These are 2001 and 2033, in seconds since 1970.
EPOCH_START, EPOCH_END = 1e9, 2e9
MIN_ROWS = 20


def ends_of(column: Column) -> tuple[float, float]:
    """An end that is no finite number is NaN, so that every comparison with it fails."""
    low, high = (
        end if isinstance(end, int | float) else math.nan
        for end in (column.minimum, column.maximum)
    )
    return low, high


def cells_seen(column: Column, table: Table) -> list[CellValue]:
    """Give every cell that the profile holds of a column."""
    cells = [*(cell for cell, _ in column.frequent), *_sampled(column, table)]
    return [cell for cell in (*cells, column.minimum, column.maximum) if cell is not None]


def whole_numbers(column: Column, table: Table) -> list[int]:
    """Give the numbers seen of a column, or none if any of them has a fraction."""
    cells = cells_seen(column, table)
    whole = [int(cell) for cell in cells if isinstance(cell, int | float) and cell % 1 == 0]
    return whole if column.type == "number" and len(whole) == len(cells) else []


def is_clock(column: Column, table: Table) -> bool:
    """Tell times of day, written as "17:45" or as the number 1745."""
    if column.type == "text":
        texts = list(map(str, cells_seen(column, table)))
        # Without a late hour or a leading zero, they may be minutes and seconds.
        is_telling = any(re.match(r"\s*(0\d|1[3-9]|2\d):|.*:.*:", text) for text in texts)
        return len(texts) > 2 and is_telling and all(re.match(CLOCK_TEXT, text) for text in texts)
    numbers, (low, high) = whole_numbers(column, table), ends_of(column)
    if not (numbers and 0 <= low < 1200 and 1500 <= high <= 2400):
        return False
    # Four in ten numbers are no time, so others soon give themselves away. Round ones do not.
    telling = {number for number in numbers if number % 50}
    is_daytime = 800 <= (column.median or 0) <= 1900
    fits = (column.distinct or 0) <= 0.6 * (high - low) + 60
    return len(telling) > 2 and all(n % 100 < 60 for n in numbers) and is_daytime and fits


def stamp_format(column: Column, table: Table) -> str:
    """Give the format of dates that are held as numbers, or their unit if they count from 1970."""
    numbers, (low, high) = whole_numbers(column, table), ends_of(column)
    if not numbers:
        return ""
    for layout, scale in (("%Y%m%d", 10_000), ("%Y%m", 100)):
        if 1950 * scale < low and high < 2100 * scale and all(_fits(n, layout) for n in numbers):
            return layout
    for unit, scale in EPOCH_UNITS.items():
        # Codes of ten digits, handed out in turn, lie closer together than events do.
        is_spread = high - low > scale * max(86_400, 10 * table.rows)
        is_recent = EPOCH_START * scale < (column.median or 0) and high < EPOCH_END * scale
        if is_recent and is_spread and (column.std or 0) < 0.15 * high:
            return unit if table.rows >= MIN_ROWS else ""
    return ""


def is_run_of_years(column: Column, table: Table) -> bool:
    low, high = ends_of(column)
    is_dense = (column.distinct or 0) >= max(3, (high - low) / 12)
    return bool(whole_numbers(column, table)) and 1900 <= low < high <= 2040 and is_dense


def goes_round(column: Column, table: Table) -> bool:
    """Tell minutes and compass bearings, whose two ends meet."""
    low, high = ends_of(column)
    return bool(whole_numbers(column, table)) and low == 0 and high in (55, 59, 350, 359, 360)


def is_axis(column: Column, table: Table) -> bool:
    """Tell a column that steps evenly down the rows, as a depth or a wavelength does."""
    (low, high), sampled = ends_of(column), _sampled(column, table)
    steps = (low + (high - low) * n / max(len(sampled) - 1, 1) for n in range(len(sampled)))
    return table.rows >= MIN_ROWS and all(
        isinstance(cell, int | float) and abs(cell - step) < 0.01 * (high - low)
        for cell, step in zip(sampled, steps, strict=True)
    )


def is_serial(column: Column, table: Table) -> bool:
    """Tell numbers that were handed out in turn, to rows or to runs of rows."""
    (low, high), distinct = ends_of(column), column.distinct or 0
    if not whole_numbers(column, table) or table.rows < 5:
        return False
    if column.unique and high - low < 1.2 * table.rows:
        return True
    sampled = [cell for cell in _sampled(column, table) if isinstance(cell, int | float)]
    is_in_order = len(sampled) > 3 and sampled == sorted(set(sampled))
    return is_in_order and distinct >= max(50, (high - low) / 10) and _is_flat(column)


def is_long_code(column: Column, table: Table) -> bool:
    """Tell numbers of one width that repeat, or lie too close together to measure anything."""
    numbers, (low, high) = whole_numbers(column, table), ends_of(column)
    if not numbers or low < 10_000 or len(str(int(low))) != len(str(int(high))):
        return False
    if table.rows < MIN_ROWS or all(number % 10 == 0 for number in numbers):
        return False
    return (column.distinct or table.rows) <= table.rows / 10 or high - low < 0.02 * low


def is_numbering(column: Column, table: Table) -> bool:
    """Tell the numbers of things, such as stores 1 to 45, that each have as many rows."""
    (low, high), distinct = ends_of(column), column.distinct or 0
    if not whole_numbers(column, table) or not 2 < distinct <= table.rows / 3:
        return False
    if distinct < 0.9 * (high - low + 1) or not _is_flat(column):
        return False
    is_balanced = table.rows % distinct == 0 and math.isclose(column.mean or 0, (low + high) / 2)
    starts_a_count = low % 100 == 1 and (distinct > 12 or column is table.columns[0])
    return (is_balanced and table.rows >= MIN_ROWS) or starts_a_count


def _is_flat(column: Column) -> bool:
    low, high = ends_of(column)
    even_spread = math.sqrt(((high - low + 1) ** 2 - 1) / 12)
    is_centred = abs((column.mean or 0) - (low + high) / 2) < 0.06 * (high - low)
    return is_centred and math.isclose(column.std or 0, even_spread, rel_tol=0.1)


def _sampled(column: Column, table: Table) -> list[CellValue]:
    place = table.column_names.index(column.name)
    return [row[place] for row in table.sample]


def _fits(number: int, layout: str) -> bool:
    try:
        return datetime.strptime(str(number), layout).strftime(layout) == str(number)
    except ValueError:
        return False
