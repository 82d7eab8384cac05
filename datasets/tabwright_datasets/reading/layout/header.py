"""This module finds where the header is, and what the columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ...errors import DataError
from ...sheet_layout import Region
from ...table import Note
from ..cells import kind_of, show
from ..columns.wrapping import GUARDED
from ..frames import distinct_names
from .grid import TopCells, are_years
from .units import MEASURE

MOST_TITLE_ROWS = 60
DEEPEST = 6
STAND_IN = re.compile(
    r"(?:column|col|field|spalte|colonne|columna|столбец|列)[ _]?\d+", re.IGNORECASE
)
UNIT = re.compile(rf"[(\[（].*[)\]）]|[%‰°€$£¥].{{0,5}}|[万千]元|{MEASURE}", re.IGNORECASE)


@dataclass(slots=True)
class Header:
    # Positions among the file's rows: the header is rows[start:end], and data follows.
    start: int
    end: int
    names: list[str]
    notes: list[Note] = field(default_factory=list)
    # Rows under the names that only explain them, such as the wording of a survey's questions.
    wording: range = range(0)


def find_header(
    rows: list[list[str]],
    header_row: int | None,
    label: str,
    depth: int | None = None,
    merged: Sequence[Region] = (),
) -> Header:
    """`header_row` and `depth`, the count of header rows, are given if the user settled them."""
    if not any(cell.strip() for row in rows for cell in row):
        raise DataError(f"{label} is empty. Check that the export finished.")
    grid = TopCells(rows)
    if header_row is None and depth is None:
        header = _guess(grid, merged)
    elif header_row == 0 or depth == 0:
        first = grid.order[0] + rows[0][0].lower().startswith("sep=") if rows[0] else grid.order[0]
        header = Header(first, first, [])
    elif (start := header_row - 1 if header_row else _guess(grid, merged).start) in grid.filled:
        end = min(start + (depth or 1), len(rows))
        names = _joined(grid, start, end, merged) if end > start + 1 else rows[start]
        header = Header(start, end, names)
    else:
        raise DataError(f"Row {header_row} of {label} is empty. Give another `header_row=`.")
    if header.start == header.end:
        width = max(len(row) for row in rows[header.start :] or rows)
        header.names = [f"column_{number + 1}" for number in range(width)]
    titles = [rows[i] for i in grid.order if i < header.start]
    if titles := [row for row in titles if not row[0].lower().startswith("sep=")]:
        cells, more = {"found": "; ".join(map(show, titles[:5]))}, len(titles[5:]) or None
        header.notes.insert(0, Note.of(None, "title", "titles_skipped", more=more, cells=cells))
    header.names = _unwrapped(header.names)
    if repeated := [name for name, n in Counter(header.names).items() if n > 1 and name.strip()]:
        header.notes.append(Note.of(None, "header", "names_numbered", found=show(repeated)))
    header.names = distinct_names(name if name.strip() else "" for name in header.names)
    return header


def _unwrapped(names: list[str]) -> list[str]:
    """Exports write ="Code" to make spreadsheets keep a cell as it is typed."""
    return [found[1] if (found := GUARDED.fullmatch(name)) else name for name in names]


def _guess(grid: TopCells, merged: Sequence[Region]) -> Header:
    start = _first_table_row(grid)
    above = start - 1
    if above in grid.filled and _is_group_row(grid, above):
        start = above
    while start - 1 in grid.filled and _spans_columns(grid, start - 1, merged):
        start -= 1
    end = max(start, above + 1) + 1
    if start == end - 1 and above not in grid.filled and _tells_apart(grid, above - 1, start):
        start = above - 1
    while end - start < 3 and _is_group_row(grid, end - 1):
        end += 1
    while end - start < DEEPEST:
        level = end if end in grid.filled else end + 1
        if not _is_lower_level(grid, start, level, merged):
            break
        end = level + 1
    if _is_unit_row(grid, end):
        end += 1
    if end - start > 1:
        note = Note.of(None, "header", "header_joined", first=start + 1, last=end)
        return Header(start, end, _joined(grid, start, end, merged), [note])
    if wording := _wording_rows(grid, start):
        note = Note.of(None, "header", "header_explained", first=end + 1, last=wording.stop)
        return Header(start, wording.stop, grid.rows[start], [note], wording)
    header = Header(start, end, grid.rows[start])
    is_data, is_sure = _looks_like_data(grid, start)
    below = grid.typed_cells(end) if end in grid.filled else []
    if is_data:
        header.end = start
        header.notes.append(Note.of(None, "header", "no_header"))
        if not is_sure:
            header.notes.append(Note.of(None, "ambiguous", "read_as_data", row=start + 1))
    elif not is_sure or (start > grid.order[0] and not grid.typed and above in grid.filled):
        header.notes.append(Note.of(None, "ambiguous", "taken_for_header", row=start + 1))
    elif len(below) > 1 and not any(fits for _, fits in below) and grid.names_typed_columns(end):
        header.notes.append(Note.of(None, "ambiguous", "may_be_header", row=end + 1))
    return header


def _tells_apart(grid: TopCells, index: int, below: int) -> bool:
    """Tell whether a row names each of the groups in which the names below it repeat."""
    groups, names = grid.filled.get(index, {}), grid.filled[below]
    firsts = {names.get(column) for column in groups}
    if len(groups) < 2 or len(firsts) > 1 or len(set(groups.values())) < len(groups):
        return False
    return list(names.values()).count(str(firsts.pop())) == len(groups)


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
            if len(above) == 1 and _is_header_over_gap(grid, first, index):
                break
            if all(_is_metadata(grid, i, index) for i in above):
                return index
            break
    return first


def _is_header_over_gap(grid: TopCells, index: int, below: int) -> bool:
    """In a table of words, a gap alone does not make the row under it the header."""
    cells = grid.filled[index]
    first = next(iter(cells.values()))
    if grid.typed or first.startswith("#") or first.endswith((":", "：")):
        return False
    return cells.keys() >= grid.filled[below].keys() and not grid.has_values(index)


def _is_facts(grid: TopCells, index: int) -> bool:
    """Tell whether a row holds pairs of a label and a value, such as an account and its number."""
    cells = list(grid.filled[index].values())
    has_digits = [len(re.findall(r"\d", cell)) > 4 for cell in cells]
    is_paired = len(cells) % 2 == 0 and len(set(cells)) == len(cells)
    is_adjacent = max(grid.filled[index]) - min(grid.filled[index]) < len(cells)
    return is_paired and is_adjacent and any(has_digits[1::2]) and not any(has_digits[::2])


def _spans_columns(grid: TopCells, index: int, merged: Sequence[Region]) -> bool:
    """Tell whether a row has merged names over some, but not all, of the columns of values."""
    spans = [cell for cell in merged if cell.top == index and cell.left in grid.filled[index]]
    texts = grid.filled[index].values()
    if len(texts) < 2 or any(":" in text or "：" in text for text in texts) or not grid.typed:
        return False
    return not _is_facts(grid, index) and any(
        (cell.right or 0) - cell.left > 1 and cell.left >= min(grid.typed) for cell in spans
    )


def _is_lower_level(grid: TopCells, start: int, index: int, merged: Sequence[Region]) -> bool:
    """Tell whether a row names columns that the header so far leaves blank or merges."""
    if index not in grid.filled or grid.after(index) is None or grid.has_values(start):
        return False
    cells, upper = grid.filled[index], grid.filled.get(index - 1) or grid.filled[start]
    values = [cell for cell in cells.values() if kind_of(cell) in ("number", "date")]
    reaching = [cell for cell in merged if start <= cell.top < index < (cell.bottom or 0)]
    # Under a name that is merged downwards, even numbers and dates are names.
    if any(cell.left in grid.filled.get(cell.top, ()) for cell in reaching):
        is_group = any((cell.bottom or 0) - start > DEEPEST - 1 for cell in reaching)
        spans = [range(c.left, c.right or 0) for c in merged if c.top >= start and c.top < index]
        is_split = any(len(cells.keys() & span) > 1 for span in spans)
        is_names = not values and bool(grid.typed_cells(index))
        if not is_group and (is_split or is_names) and min(cells) > grid.used[0]:
            return True
    typed = grid.typed_cells(index)
    if (
        (values and not are_years(values))
        or not typed
        or any(fits for _, fits in typed if not values)
    ):
        return False
    if values and are_years([cell for cell, _ in grid.typed_cells(grid.body[-1])]):
        return False
    is_open = any(column not in upper for column in cells if column in grid.typed)
    return is_open and len(typed) > 1 and not grid.recurring(index)


def _wording_rows(grid: TopCells, start: int) -> range:
    end = start + 1
    while end in grid.filled and end - start < 4 and len(grid.typed) > 1:
        cells = grid.typed_cells(end)
        is_words = all(kind_of(cell) == "text" for cell, _ in cells)
        if not is_words or len({cell for cell, _ in cells}) < len(grid.typed):
            break
        end += 1
    rows = range(start + 1, end)
    # One such row could be a record with words in place of its values.
    is_sure = len(rows) > 1 or (
        bool(rows)
        and any(
            cell.endswith(("?", "？")) or cell.replace(" ", "") == grid.filled[start].get(column)
            for column, cell in grid.filled[start + 1].items()
        )
    )
    return rows if is_sure and end in grid.filled and grid.has_values(end) else range(0)


def _is_title(grid: TopCells, index: int) -> bool:
    cells, row = grid.filled[index], grid.rows[index]
    if len(grid.used) == 1:
        return row[0].lower().startswith("sep=")
    below = grid.after(index)
    if below is None:
        return False
    if all(map(STAND_IN.fullmatch, cells.values())) and grid.typed:
        # A spreadsheet's import puts such names over the file's own first rows.
        return len(grid.filled[below]) == 1 or grid.names_typed_columns(below)
    if row[0].startswith("#") and len(row) != grid.length:
        return True
    if len(cells) > max(1, grid.usual_fill / 2):
        return False
    if len(grid.used) > 4 and next(iter(cells.values())).endswith((":", "：")):
        return True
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
    if _is_facts(grid, index) or (
        is_set_apart and cells.keys() - grid.filled[header].keys() and grid.typed
    ):
        return True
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
    first, first_typed = min(upper), min(grid.typed, default=0)
    spans = [i for i in lower if i > first and upper.get(i) in (None, upper.get(i - 1))]
    # The columns of labels at the left need no names.
    named = [i for i in grid.used[1:] if i >= first_typed]
    covered = all(i in upper or i in lower for i in named) and not _is_facts(grid, index)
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


def _joined(grid: TopCells, start: int, end: int, merged: Sequence[Region]) -> list[str]:
    width = max(len(grid.rows[index]) for index in range(start, end))
    levels = [grid.filled.get(index, {}) for index in range(start, end)]
    # A merged name ends where its cell ends. One that is typed once runs on to the next name.
    ends = {(cell.top - start, cell.right) for cell in merged if (cell.right or 0) > cell.left + 1}
    names = []
    carried = [""] * len(levels)
    for column in range(width):
        for depth, cells in enumerate(levels):
            spans = any(column in lower for lower in levels[depth + 1 :])
            if column in cells or not spans or (depth, column) in ends:
                carried[depth:] = [cells.get(column, "")] + [""] * (len(levels) - depth - 1)
        names.append(" / ".join(dict.fromkeys(filter(None, carried))))
    return names


def _is_like_items(grid: TopCells, index: int) -> bool:
    """Tell whether the top of a list is written just as its items are, and not as one word."""

    def shape(row: int) -> str:
        text = re.sub(
            r"[^\W\d]+",
            lambda word: "A" if word[0][0].isupper() else "a",
            "".join(grid.filled[row].values()),
        )
        return re.sub(r"\d+", "9", text)

    return len(shape(index)) > 1 and all(shape(row) == shape(index) for row in grid.body)


def _all_rise(grid: TopCells) -> bool:
    rows = ([int(cell) for cell, _ in grid.typed_cells(i) if cell.isdecimal()] for i in grid.body)
    return all(row == sorted(row) for row in rows)


def _looks_like_data(grid: TopCells, index: int) -> tuple[bool, bool]:
    """Judge a would-be header, and say whether the judgement is sure."""
    cells, typed = grid.filled[index], grid.typed_cells(index)
    if grid.after(index) is None:
        kinds = [kind_of(cell) for cell in cells.values()]
        return "text" not in kinds or {"date", "number"} <= set(kinds), True
    recurring = grid.recurring(index)
    if not typed:
        if grid.typed:
            return False, True
        if len(grid.used) == 1 and _is_like_items(grid, index):
            return False, False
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
