"""This module cuts a sheet into its tables, which may be stacked or stand side by side."""

from dataclasses import replace
from itertools import pairwise

from ...sheet_layout import Region
from ..cells import kind_of
from ..words import FOOTNOTE, RULED, is_total_label
from .grid import are_years
from .sheet import PLAIN, Sheet, filled_cells, without_page_mark

MOST_TABLES = 60
MOST_HEADER_ROWS = 5
VALUES = ("number", "date")


class Block:
    """These are the filled cells of a region, by row and then by column."""

    def __init__(self, sheet: Sheet, region: Region) -> None:
        self.sheet, self.region = sheet, region
        self.rows = sheet.cut(region)
        self.filled = {
            index: cells
            for index, row in enumerate(self.rows)
            if (cells := filled_cells(row)) and not RULED.fullmatch("".join(cells.values()))
        }
        self.order = list(self.filled)
        self.wide = [index for index in self.order if len(self.filled[index]) > 1]

    def values(self, index: int) -> dict[int, str]:
        kinds = {column: kind_of(cell) for column, cell in self.filled[index].items()}
        return {column: kind for column, kind in kinds.items() if kind in VALUES}

    def is_names(self, index: int) -> bool:
        """Tell whether a row could be a header: it has words or years, and no other values."""
        cells, values = self.filled[index], []
        for cell in cells.values():
            if kind_of(cell) in VALUES:
                if len(cell) != 4:
                    return False
                values.append(cell)
        if values and not are_years(values):
            return False
        names = [cell for cell in cells.values() if kind_of(cell) != "empty"]
        return len(names) > 1 and not any(cell.endswith((":", "：")) for cell in names)

    def named_values(self, place: int, least: int) -> set[int]:
        """Give the columns in which the wide row at this place stands over values of one kind."""
        index, below = self.wide[place], self.wide[place + 1 : place + MOST_HEADER_ROWS + 2]
        while below and self.is_names(below[0]) and below[0] - index < MOST_HEADER_ROWS:
            del below[0]
        if len(below) < least or below[0] - index > MOST_HEADER_ROWS:
            return set()
        shared = set.intersection(*(set(self.values(row).items()) for row in below[:least]))
        cells = self.filled[index]
        return {c for c, _ in shared if c in cells and kind_of(cells[c]) != "empty"}

    def first_header(self) -> int | None:
        places = range(min(len(self.wide), 60))
        found = (p for p in places if self.is_names(self.wide[p]) and self.named_values(p, 2))
        return next(found, None)


def find_tables(sheet: Sheet, within: Region) -> list[Region]:
    """Give the regions in reading order. Each has a table with its captions and footnotes."""
    regions = _cut(Block(sheet, within), depth=0)
    return regions if len(regions) <= MOST_TABLES else [within]


def _cut(block: Block, depth: int) -> list[Region]:
    regions = _side_by_side(block) or _stacked(block)
    if not regions or depth > 3 or len(regions) > MOST_TABLES:
        return regions or [block.region]
    return [part for region in regions for part in _cut(Block(block.sheet, region), depth + 1)]


def _side_by_side(block: Block) -> list[Region]:
    used = sorted({column for index in block.wide for column in block.filled[index]})
    edges = [b for a, b in pairwise(used) if b > a + 1]
    region = block.region
    for edge in edges[:20]:
        left = Block(block.sheet, replace(region, right=region.left + edge))
        right = Block(block.sheet, replace(region, left=region.left + edge))
        if _are_separate(left, right):
            return [left.region, right.region]
    return []


def _are_separate(left: Block, right: Block) -> bool:
    """An empty column may be a mere spacer, but then the rows beyond it have no labels."""
    places = left.first_header(), right.first_header()
    if places[0] is None or places[1] is None:
        return False
    tops = left.wide[places[0]], right.wide[places[1]]
    body = [index for index in right.wide if index > tops[1] and not right.is_names(index)]
    labels = [kind_of(right.filled[index].get(0, "")) for index in body]
    first_name = next(iter(left.filled[tops[0]].values()))
    if right.filled[tops[1]].get(0) == first_name and 0 in left.filled[left.wide[-1]]:
        return True
    if tops[0] == tops[1] and (labels.count("text") + labels.count("date")) * 2 <= len(labels):
        return False
    has_captions = left.order[0] < tops[0] and right.order[0] < tops[1]
    is_unbroken = right.wide[-1] - tops[1] < len(right.wide)
    differs = left.wide[-1] != right.wide[-1] or abs(tops[0] - tops[1]) > 1
    return labels.count("number") * 2 < len(labels) and (has_captions or (is_unbroken and differs))


def _stacked(block: Block) -> list[Region]:
    first = block.first_header()
    if first is None:
        return _stacked_texts(block)
    tops, header, has_rows = [block.region.top], first, False
    titles = {without_page_mark(block.rows[i]) for i in block.order if i < block.wide[first]}
    for place in range(first + 1, len(block.wide)):
        index = block.wide[place]
        if not block.is_names(index):
            has_rows = True
        elif has_rows and (top := _start_of_table(block, place, header, titles)) is not None:
            tops.append(top)
            header, has_rows = place, False
    return _between(block.region, tops)


def _start_of_table(block: Block, place: int, header: int, titles: set[str]) -> int | None:
    """Give the row at which a new table's captions start, if this row of names opens one."""
    index, last = block.wide[place], block.wide[place - 1]
    cells, captions = block.filled[index], _captions(block, last, index)
    if any(map(is_total_label, list(cells.values())[:1])):
        return None
    top = captions[0] if captions else index
    if any(cells == block.filled[i] for i in block.wide[: header + 1][-3:]):
        # The same header again starts a new page, unless it has a caption of its own.
        is_new = any(without_page_mark(block.rows[i]) not in titles for i in captions)
        return top if is_new and titles else None
    is_apart = top - 1 not in block.filled and block.wide[place - 2] == last - 1
    named = block.named_values(place, 1 if is_apart else 2)
    if len({cells[column] for column in named}) < (1 if is_apart or captions else 2):
        return None
    above = [block.filled[i] for i in block.wide[header + 1 : place][-50:]]
    if any(row.get(column) == cell for row in above for column, cell in cells.items()):
        return None
    if are_years([cells[c] for c in named]) and are_years([above[-1].get(c, "") for c in named]):
        return None
    if is_apart:
        return top
    # A row of data may have words in place of its values, and then the rows go on as before.
    following = block.wide[min(place + 1, len(block.wide) - 1)]
    is_bold = block.sheet.styles.get((index, block.region.left), PLAIN).bold
    is_set_off = bool(captions) or is_bold or top - 1 not in block.filled
    is_new = is_set_off or block.values(following) != block.values(last)
    return top if is_new and len(named) * 2 > len(block.values(last)) else None


def _captions(block: Block, last: int, header: int) -> list[int]:
    """Of the lone cells between two tables, the first belong to the upper one as footnotes."""
    lone = [index for index in range(last + 1, header) if index in block.filled]
    notes = [i for i in lone if FOOTNOTE.match(next(iter(block.filled[i].values())))]
    lone = [index for index in lone if index > max(notes, default=-1)]
    apart = [index for index in lone if index - 1 not in block.filled]
    return [index for index in lone if index >= apart[0]] if apart else lone[-1:]


def _stacked_texts(block: Block) -> list[Region]:
    """Tables of words alone are told apart by a gap, a caption and another width."""
    tops, start = [block.region.top], 0
    for place, index in enumerate(block.wide[:-2]):
        if place - start < 3 or index - 1 not in block.filled or index - 2 in block.filled:
            continue
        widths = [
            {max(block.filled[i]) for i in rows}
            for rows in (block.wide[start:place], block.wide[place : place + 3])
        ]
        has_caption = len(block.filled[index - 1]) == 1
        if has_caption and block.is_names(index) and widths[0].isdisjoint(widths[1]):
            tops.append(index - 1)
            start = place
    return _between(block.region, tops)


def _between(region: Region, tops: list[int]) -> list[Region]:
    bottoms = [*tops[1:], region.bottom]
    parts = [replace(region, top=a, bottom=b) for a, b in zip(tops, bottoms, strict=True)]
    return parts if len(parts) > 1 else []
