"""A sheet is a grid of cells, whether it comes from a workbook or from delimited text."""

import re
from dataclasses import dataclass, field

from ...sheet_layout import Region

# Further tables are looked for this far down.
GRID_ROWS = 2_000
PAGE_MARK = re.compile(
    r"(?:page|seite|página|pagina|стр\.?|第)\s*:?\s*\d+.{0,12}$|\s{2,}\d{1,3}$|"
    r"[-–—(（ ]*(?:continued|cont'?d\.?|cont\.|fortsetzung|suite|续表?)[)）]?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Formula:
    """This is a formula that draws only on other rows of its own column."""

    # "sum" adds them, "statistic" is their mean or the like, and "derived" is anything else.
    kind: str
    offsets: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Style:
    bold: bool = False
    indent: int = 0
    number_format: str = ""


PLAIN = Style()


@dataclass(slots=True)
class Sheet:
    """Rows and columns count from 0. A long sheet has only its first rows here."""

    name: str | None
    rows: list[list[str]]
    is_whole: bool
    merged: list[Region] = field(default_factory=list)
    styles: dict[tuple[int, int], Style] = field(default_factory=dict)
    formulas: dict[tuple[int, int], Formula] = field(default_factory=dict)
    # These are the number formats in each column of a long sheet, from top to bottom.
    formats: dict[int, set[str]] = field(default_factory=dict)

    def cut(self, region: Region) -> list[list[str]]:
        """Give the region's cells. The rows above it are empty, so that rows keep their numbers."""
        inside = self.rows[region.top : region.bottom]
        if region.left or region.right is not None:
            inside = [row[region.left : region.right] for row in inside]
        return [*([] for _ in range(region.top)), *inside]

    def merged_in(self, region: Region) -> list[Region]:
        """Give the merged cells that start in the region, with columns counted from its edge."""
        return [
            Region(cell.top, cell.bottom, cell.left - region.left, (cell.right or 0) - region.left)
            for cell in self.merged
            if region.top <= cell.top < (region.bottom or cell.top + 1)
            and region.left <= cell.left < (region.right or cell.left + 1)
        ]


def filled_cells(row: list[str]) -> dict[int, str]:
    return {column: text for column, cell in enumerate(row) if (text := cell.strip())}


def line_of(row: list[str]) -> str:
    return " ".join(" ".join(dict.fromkeys(filled_cells(row).values())).split())


def without_page_mark(row: list[str]) -> str:
    """Give a row's text so that it is the same on each page of a report."""
    return " ".join(PAGE_MARK.sub("", "  ".join(filled_cells(row).values())).split())
