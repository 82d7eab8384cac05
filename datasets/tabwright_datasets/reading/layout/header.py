"""This module finds where the header is, and what the columns are called."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from ...errors import DataError
from ...table import Note
from ..cells import kind_of, show
from ..frames import distinct_names
from .grid import TopCells, are_years

MOST_TITLE_ROWS = 60
SETTLE = "If that is wrong, give `header_row=` (0 for none)."
UNIT = re.compile(
    r"[(\[（].*[)\]）]|[%‰°€$£¥].{0,5}|[kmcµu]?(?:g|m|l|s|wh?|v|a|pa|hz)[23²³]?(?:/\w{1,3})?|"
    r"pcs|units?|min|h|t|days?|years?|usd|eur|gbp|cny|[万千]?元|个|件|人|吨",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Header:
    # Positions among the file's rows: the header is rows[start:end], and data follows.
    start: int
    end: int
    names: list[str]
    notes: list[Note] = field(default_factory=list)


def find_header(rows: list[list[str]], header_row: int | None, label: str) -> Header:
    if not any(cell.strip() for row in rows for cell in row):
        raise DataError(f"{label} is empty. Check that the export finished.")
    grid = TopCells(rows)
    if header_row is None:
        header = _guess(grid)
    elif header_row == 0:
        first = grid.order[0] + rows[0][0].lower().startswith("sep=") if rows[0] else grid.order[0]
        header = Header(first, first, [])
    elif header_row - 1 in grid.filled:
        header = Header(header_row - 1, header_row, rows[header_row - 1])
    else:
        raise DataError(f"Row {header_row} of {label} is empty. Give another `header_row=`.")
    if header.start == header.end:
        width = max(len(row) for row in rows[header.start :] or rows)
        header.names = [f"column_{number + 1}" for number in range(width)]
    titles = [rows[i] for i in grid.order if i < header.start]
    if titles := [row for row in titles if not row[0].lower().startswith("sep=")]:
        message = f"Skipped above the table: {'; '.join(map(show, titles[:5]))}"
        more = f" and {len(titles) - 5} more rows." if len(titles) > 5 else "."
        header.notes.insert(0, Note(None, "title", message + more))
    if header_row is None and (other := _other_table(grid, header)) is not None:
        doubt = f"There may be another table at row {other + 1}."
        header.notes.append(Note(None, "ambiguous", f"{doubt} Save each one by itself.", doubt))
    if repeated := [name for name, n in Counter(header.names).items() if n > 1 and name.strip()]:
        message = f"Repeated column names were numbered: {show(repeated)}."
        header.notes.append(Note(None, "header", message))
    header.names = distinct_names(name if name.strip() else "" for name in header.names)
    return header


def _other_table(grid: TopCells, header: Header) -> int | None:
    """Find a row of names, at the top or after a gap, with rows of values under it."""
    for index in grid.order:
        follows_row = index - 1 in grid.filled and len(grid.filled[index - 1]) > 1
        if follows_row and not (index > header.end and _renames_columns(grid, index)):
            continue
        is_own = header.start <= index <= header.end or grid.rows[index] == grid.rows[header.start]
        if is_own or len(grid.filled[index]) < 2 or grid.has_values(index):
            continue
        below = (index + 1, index + 2)
        is_pair = any(cell.endswith((":", "：")) for cell in grid.filled[index].values())
        is_names = index < header.start or any(
            kind_of(cell) == "text" for cell, _ in grid.typed_cells(index)
        )
        if is_names and not is_pair and all(i in grid.filled and grid.has_values(i) for i in below):
            return index
    return None


def _renames_columns(grid: TopCells, index: int) -> bool:
    if len(grid.typed) < 2 or grid.has_values(index):
        return False
    return len({cell for cell, _ in grid.typed_cells(index)}) == len(grid.typed)


def _guess(grid: TopCells) -> Header:
    start = _first_table_row(grid)
    above = start - 1
    if above in grid.filled and _is_group_row(grid, above):
        start = above
    end = start + 1
    while end - start < 3 and _is_group_row(grid, end - 1):
        end += 1
    if _is_unit_row(grid, end):
        end += 1
    if end - start > 1:
        message = f"Rows {start + 1} to {end} were joined into one header."
        return Header(start, end, _joined(grid, start, end), [Note(None, "header", message)])
    header = Header(start, end, grid.rows[start])
    is_data, is_sure = _looks_like_data(grid, start)
    below = grid.typed_cells(end) if end in grid.filled else []
    doubt = None
    if is_data:
        header.end = start
        message = "There is no header, so the columns were numbered."
        header.notes.append(Note(None, "header", message, message))
        doubt = None if is_sure else f"Row {start + 1} was read as data, not as a header."
    elif not is_sure or (start > grid.order[0] and not grid.typed and above in grid.filled):
        doubt = f"Row {start + 1} was taken for the header."
    elif len(below) > 1 and not any(fits for _, fits in below) and grid.names_typed_columns(end):
        doubt = f"Row {end + 1} was read as data, but may belong to the header."
    if doubt:
        header.notes.append(Note(None, "ambiguous", f"{doubt} {SETTLE}", doubt))
    return header


def _first_table_row(grid: TopCells) -> int:
    candidates = grid.order[:MOST_TITLE_ROWS]
    first = next((i for i in candidates if not _is_title(grid, i)), grid.order[0])
    # Lines of "name, value" above the table can be as wide as the table itself.
    for index in candidates:
        below = grid.after(index)
        if index <= first or below is None:
            continue
        cells = grid.filled[index]
        is_full = len(cells) >= max(grid.usual_fill, 2) and len(set(cells.values())) == len(cells)
        if grid.typed:
            is_header = grid.names_typed_columns(index) and any(
                kind_of(cell) == "text" for cell in cells.values()
            )
            is_header = is_header and any(fits for _, fits in grid.typed_cells(below))
        else:
            is_header = index - 1 not in grid.filled and not grid.recurring(index)
        if is_full and is_header:
            above = [i for i in candidates if first <= i < index]
            if all(_is_metadata(grid, i, index) for i in above):
                return index
            break
    return first


def _is_title(grid: TopCells, index: int) -> bool:
    cells, row = grid.filled[index], grid.rows[index]
    if len(grid.used) == 1:
        return row[0].lower().startswith("sep=")
    below = grid.after(index)
    if below is None:
        return False
    if row[0].startswith("#") and len(row) != grid.length:
        return True
    if len(cells) > max(1, grid.usual_fill / 2):
        return False
    # A header may leave most names blank; then data follows at once.
    typed_below = grid.typed_cells(below)
    data_follows = below == index + 1 and any(fits for _, fits in typed_below)
    if data_follows and not grid.names_typed_columns(below) and len(row) >= grid.length:
        return list(cells) == grid.used[:1] and len(grid.used) > 2
    return len(cells) == 1 and 0 in cells if len(grid.used) == 2 else True


def _is_metadata(grid: TopCells, index: int, header: int) -> bool:
    cells = grid.filled[index]
    first = next(iter(cells.values()))
    if first.startswith("#") or first.endswith((":", "：")) or len(cells) == 1:
        return True
    if len(grid.rows[index]) != len(grid.rows[header]) or len(cells) < len(grid.filled[header]) - 1:
        return True
    is_set_apart = any(i not in grid.filled for i in range(index, header))
    is_pair = len(cells) == 2 and (header < 12 or len(grid.filled[header]) > 2)
    return is_pair and (is_set_apart or (len(grid.filled[header]) > 2 and bool(grid.typed)))


def _is_group_row(grid: TopCells, index: int) -> bool:
    """Tell whether the row's names span several of the names in the next row."""
    if index + 1 not in grid.filled or grid.after(index + 1) is None:
        return False
    upper, lower = grid.filled[index], grid.filled[index + 1]
    if len(grid.rows[index]) < len(grid.rows[index + 1]) - 2 and len(upper) < 3:
        return False
    if any(len(cell) > 40 or ":" in cell or "：" in cell for cell in upper.values()):
        return False
    spans = [i for i in lower if i > min(upper) and upper.get(i) in (None, upper.get(i - 1))]
    covered = all(i in upper or i in lower for i in grid.used[1:])
    if not spans or not covered or len(lower) < 2:
        return False
    if len(set(upper.values())) == 1 and min(upper) == grid.used[0]:
        return False
    if len(upper) == 1 and len(set(lower.values())) == len(grid.used):
        return False
    if grid.typed:
        return grid.names_typed_columns(index + 1) and not grid.recurring(index + 1)
    return grid.used[0] not in lower and grid.used[0] in upper and not grid.recurring(index + 1)


def _is_unit_row(grid: TopCells, index: int) -> bool:
    if index not in grid.filled or grid.after(index) is None:
        return False
    cells = grid.typed_cells(index)
    if grid.used[0] not in grid.filled[index] and are_years(list(grid.filled[index].values())):
        return not are_years([cell for cell, _ in grid.typed_cells(grid.body[-1])])
    if not cells or any(fits for _, fits in cells) or grid.recurring(index):
        return False
    words = [cell for i, cell in grid.filled[index].items() if i not in grid.typed]
    words = [word for word in words if kind_of(word) != "empty"]
    if all(UNIT.fullmatch(cell) for cell in [*words, *(cell for cell, _ in cells)]):
        return True
    return not words and len(cells) > 1 and len({cell for cell, _ in cells}) > 1


def _joined(grid: TopCells, start: int, end: int) -> list[str]:
    width = max(len(grid.rows[index]) for index in range(start, end))
    levels = [grid.filled[index] for index in range(start, end)]
    names = []
    carried = [""] * len(levels)
    for column in range(width):
        for depth, cells in enumerate(levels):
            spans = any(column in lower for lower in levels[depth + 1 :])
            if column in cells or not spans:
                carried[depth:] = [cells.get(column, "")] + [""] * (len(levels) - depth - 1)
        names.append(" / ".join(dict.fromkeys(filter(None, carried))))
    return names


def _all_rise(grid: TopCells) -> bool:
    rows = ([int(cell) for cell, _ in grid.typed_cells(i) if cell.isdecimal()] for i in grid.body)
    return all(row == sorted(row) for row in rows)


def _looks_like_data(grid: TopCells, index: int) -> tuple[bool, bool]:
    """Judge a would-be header, and say whether the judgement is sure."""
    cells, typed = grid.filled[index], grid.typed_cells(index)
    if grid.after(index) is None:
        return all(kind_of(cell) != "text" for cell in cells.values()), True
    recurring = grid.recurring(index)
    if not typed:
        if grid.typed:
            return False, True
        return recurring * 2 >= len(cells) > 1, not recurring or len(cells) == 1
    fitting = [cell for cell, fits in typed if fits]
    if len(fitting) < len(typed):
        mostly_fits = len(fitting) * 2 > len(typed) and recurring > 0
        return mostly_fits, not mostly_fits
    words = [cell for column, cell in cells.items() if kind_of(cell) == "text"]
    if not recurring and all(cell.isdecimal() and len(cell) < 9 for cell in fitting):
        steps = {int(b) - int(a) for a, b in pairwise(fitting)}
        below = [cell for i in grid.body for cell, _ in grid.typed_cells(i)]
        if are_years(fitting * 2) and not are_years(below[:3] * 2):
            return False, bool(words) or len(fitting) > 1
        if steps == {1} and fitting[0] in "01" and (len(fitting) > 2 or fitting[0] == "0"):
            return False, bool(words) or fitting[0] == "0"
        # Wavelengths, ages or sizes, over values that are written otherwise or are in no order.
        if words and len(fitting) > 2 and min(steps) > 0:
            if not any(map(str.isdecimal, below)):
                return False, True
            if len(steps) == 1 and not _all_rise(grid):
                return False, False
    first_is_blank = grid.used[0] not in cells and all(0 in grid.filled[i] for i in grid.body)
    if first_is_blank:
        return False, False
    has_detail = any(kind_of(cell) == "date" or "." in cell for cell in fitting)
    return True, not words or recurring > 0 or has_detail
