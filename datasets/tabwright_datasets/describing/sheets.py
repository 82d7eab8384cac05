"""This module tells a model what stands around a table in its sheet."""

import re
from itertools import groupby

from ..table import Table
from .facts import Detail, Facts, literal

# A grid is worth more of the room for a form than for a table that was read well.
GRID_SIZE, FORM_SIZE = 1_500, 9_000
ROWS_LISTED = 30
GRID_HEADING = "its cells:"


def sheet_lines(facts: Facts, table: Table, detail: Detail) -> list[str]:
    """A title or a footnote could quote any column, so they go only when nothing is held back."""
    layout, lines = table.layout, []
    if not layout.is_report:
        return []
    if layout.total_rows:
        listed = " ".join(map(str, layout.total_rows[:ROWS_LISTED]))
        more = " …" * bool(layout.total_rows[ROWS_LISTED:])
        lines.append(f"rows that are totals, by position: {listed}{more}")
    if not facts.is_open:
        return lines
    grid = _grid_lines(table, detail)
    shown = {int(re.sub(r"\D", "", place)) for place, _ in layout.grid if grid}
    width, most = 6 * detail.width, 2 * detail.examples
    about = [f"from {layout.range}"]
    about += [f"title {literal(layout.title, width)}"] * bool(layout.title)
    about += [f"footnote {literal(text, width)}" for text in layout.footnotes[:most]]
    lines.append("; ".join(about))
    gone = [row for row in layout.left_out if row[0] not in shown]
    gone = [row for row in gone if row[1] not in ("title", "footnote")]
    for row, why, text in gone[:most]:
        lines.append(f"left out row {row} ({why}): {literal(text, width)}")
    return lines + grid


def _grid_lines(table: Table, detail: Detail) -> list[str]:
    layout = table.layout
    if not (detail.whole or (layout.irregular and detail.sample_rows)):
        return []
    rows = groupby(layout.grid, lambda cell: re.sub(r"\D", "", cell[0]))
    lines = [" ".join(f"{at} {literal(text, 300)}" for at, text in cells) for _, cells in rows]
    room = FORM_SIZE if layout.irregular else GRID_SIZE
    return [GRID_HEADING, *lines] if 0 < sum(map(len, lines)) <= room else []
