"""This module defines when the cells of a text column are lists, and what their items are."""

import re
from collections import Counter
from collections.abc import Sequence

BRACKETS = "[]"
SEPARATORS = "|;；、,，"
_LOOKED_AT = 500
_LONGEST_ITEM = 40
_ITEM = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]+?))\s*(?:,|$)""")


def list_style(distinct: Sequence[str]) -> str | None:
    """Give BRACKETS for cells such as `[a, b]`, or the separator for cells such as `a|b`."""
    cells = [cell for cell in distinct[:_LOOKED_AT] if cell]
    bracketed = [cell for cell in cells if is_bracketed(cell)]
    if bracketed and len(bracketed) >= 0.8 * len(cells):
        # Intervals and coordinates are one value each.
        is_pair = all(re.fullmatch(r"\[[^a-z,]+,[^a-z,]+\]", cell, re.I) for cell in bracketed)
        return BRACKETS if not is_pair and any("," in cell for cell in bracketed) else None
    return next((mark for mark in SEPARATORS if _separates(mark, cells)), None)


def is_bracketed(cell: str) -> bool:
    return cell.startswith("[") and cell.endswith("]")


def list_items(cell: str, style: str) -> list[str]:
    if style != BRACKETS:
        return [item for part in cell.split(style) if (item := part.strip())]
    if not is_bracketed(cell):
        return [cell]
    return [item for parts in _ITEM.findall(cell[1:-1]) if (item := "".join(parts).strip())]


def _separates(mark: str, cells: list[str]) -> bool:
    """Items recur, and in any position. The parts of "Leeds, UK" keep theirs, and prose varies."""
    several = [cell for cell in cells if mark in cell]
    if len(several) < max(3, 0.15 * len(cells)):
        return False
    lists = [items for cell in several if (items := list_items(cell[:1000], mark))]
    counts = Counter(item for items in lists for item in set(items))
    recurring = {
        item
        for item, count in counts.items()
        if count > 1 and len(item) <= _LONGEST_ITEM and any(map(str.isalpha, item))
    }
    firsts, later = {items[0] for items in lists}, {item for items in lists for item in items[1:]}
    moving = recurring & firsts & later
    is_mostly_recurring = 2 * sum(counts[item] for item in recurring) > counts.total()
    return is_mostly_recurring and len(moving) >= max(1, len(recurring) / 4)
