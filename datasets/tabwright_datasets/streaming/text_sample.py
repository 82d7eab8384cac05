"""A sample of a large text file is a small file that our usual rules can read."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..reading.blob import Blob
from ..reading.encoding import Encoding
from ..reading.formats.delimited import head_of
from ..reading.formats.dialect import Dialect, find_dialect

HEAD_BYTES, HEAD_ROWS = 600 << 10, 3_000
PIECES, PIECE_BYTES, PIECE_ROWS = 48, 12 << 10, 60
TAIL_BYTES, TAIL_ROWS = 128 << 10, 150
FEWEST_ROWS, MOST_STARTS = 40, 50


class Record(NamedTuple):
    text: str
    cells: list[str]


@dataclass(slots=True)
class TextSample:
    """It has the top of the file, stretches from its middle, and its end if that can be found."""

    dialect: Dialect
    top: list[Record]
    end: list[Record]
    # These are rows that did not fit what the others showed.
    surprises: list[Record] = field(default_factory=list)

    @property
    def records(self) -> list[Record]:
        return [*self.top, *self.surprises, *self.end]

    def add(self, cells: list[str]) -> None:
        dialect, text = self.dialect, io.StringIO()
        ending = "\r\n" if self.top[0].text.endswith("\r\n") else self.top[0].text[-1]
        csv.writer(
            text,
            delimiter=dialect.sep,
            quotechar=dialect.quote,
            quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            escapechar=dialect.escape,
        ).writerow(cells)
        self.surprises.append(Record(text.getvalue().removesuffix("\r\n") + ending, cells))

    def write(self, path: Path) -> None:
        path.write_bytes("".join(record.text for record in self.records).encode())


def take_text_sample(path: Path, label: str, sep: str | None) -> TextSample:
    """The file is not packed. Bytes that are not UTF-8 are left for the whole pass to find."""
    blob = Blob([path], 0, label, path.stat().st_size)
    start = head_of(blob, Encoding("utf-8"))
    dialect = find_dialect(start, sep)
    line_bytes = len(start.encode()) // max(1, start.count("\n"), start.count("\r"))
    with path.open("rb") as file:

        def text_at(offset: int, size: int) -> str:
            file.seek(offset)
            return file.read(size).decode(errors="replace")

        head_bytes = max(HEAD_BYTES, FEWEST_ROWS * line_bytes)
        top = list(_records(text_at(0, head_bytes).removeprefix("\ufeff"), dialect))
        if blob.size <= head_bytes and len(top) <= HEAD_ROWS:
            return TextSample(dialect, top[:-TAIL_ROWS] or top[:1], top[1:][-TAIL_ROWS:])
        top = top[:-1][:HEAD_ROWS]
        width = Counter(len(r.cells) for r in top if r.cells).most_common(1)[0][0]
        seen = sum(len(record.text.encode()) for record in top)
        tail_at = max(seen - 1, blob.size - max(TAIL_BYTES, 10 * line_bytes))
        end = _in_step(text_at(tail_at, -1), dialect, width)[-TAIL_ROWS:]
        middle = blob.size - sum(len(record.text.encode()) for record in end) - seen
        for offset in range(seen, seen + middle - PIECE_BYTES, max(PIECE_BYTES, middle // PIECES)):
            text = text_at(offset, PIECE_BYTES)
            piece = _in_step(text[: text.rfind("\n") + 1], dialect, width)[:-1][:PIECE_ROWS]
            top += [record for record in piece if len(record.cells) == width]
    return TextSample(dialect, top, end)


def _records(text: str, dialect: Dialect, strict: bool = False) -> Iterator[Record]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            taken.append(line)
            yield line

    for cells in dialect.rows(lines(), strict):
        yield Record("".join(taken), cells)
        taken.clear()


def _in_step(text: str, dialect: Dialect, width: int) -> list[Record]:
    """A piece starts anywhere, perhaps in a quoted cell, so find a line that starts a row."""
    lines = list(io.StringIO(text, newline=""))
    for start in range(1, min(MOST_STARTS, len(lines))):
        found: list[Record] = []
        try:
            found.extend(_records("".join(lines[start:]), dialect, strict=True))
        except csv.Error as error:
            if "end of data" in str(error):
                continue
            found = list(_records("".join(lines[start:]), dialect))
        widths = [len(record.cells) for record in found if record.cells]
        if widths[:1] == [width] and 2 * widths.count(width) > len(widths):
            return found
    return []
