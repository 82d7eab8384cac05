"""This module writes single facts. Whatever a cell holds passes the sharing rule here."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from tabwright_common.spelling import fold

from ..dataset import Dataset
from ..table import CellValue, Column, Join, Note, Table

Share = Literal["schema", "stats", "samples"]

LONGEST_NAME = 200
FEWEST_FOR_STATS, MEMBERS_LISTED = 10, 4
MARKUP = re.compile(r"<(?=[/|!?A-Za-z])|`|~(?=~~)")
URGENT_NOTES = ("ambiguous", "glance", "key", "check", "family", "totals", "sentinel", "lists")


@dataclass(frozen=True, slots=True)
class Detail:
    """This says how much is said of each column."""

    # A column with no more values than this has them all listed.
    listed: int
    examples: int
    width: int
    sample_rows: int = 0
    whole: bool = False
    """A small table is shown with all its rows."""
    ranges: bool = True
    all_notes: bool = True


def escaped(text: str) -> str:
    return MARKUP.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def literal(value: CellValue, width: int = LONGEST_NAME) -> str:
    """Write a Python literal on one line. An ellipsis after it means that it was cut."""
    if isinstance(value, float):
        return repr(value) if len(repr(value)) <= 10 else repr(float(f"{value:.7g}"))
    if isinstance(value, str):
        return escaped(repr(value[:width])) + "…" * (len(value) > width)
    return repr(value)


def _rounded(number: float) -> float:
    return float(f"{number:.4g}")


class Facts:
    def __init__(self, dataset: Dataset, share: Share, hidden: Collection[str]) -> None:
        self.dataset = dataset
        self.share = share
        self.hidden = set(map(fold, [hidden] if isinstance(hidden, str) else hidden))
        # A document could quote any column, so it is sent only when nothing is held back.
        self.is_open = share == "samples" and not self.hidden
        self._notes: dict[str, dict[str | None, list[Note]]] = {}
        self._kin: dict[str, list[str]] = {}
        for table in dataset.tables if self.hidden else ():
            for member in table.members:
                self._kin.setdefault(member, []).append(table.name)

    def take_in(self, dataset: Dataset, table: Table) -> None:
        """Go on with a dataset in which `table` has now been read."""
        self.dataset = dataset
        self._notes.pop(table.name, None)

    def share_of(self, table: Table, column: Column) -> Share:
        return "schema" if self._is_hidden(table, column.name) else self.share

    def _is_hidden(self, table: Table, column: str) -> bool:
        if not self.hidden:
            return False
        # What is hidden in a member is hidden in its family, and the other way round.
        kin = [table.name, *table.members, *self._kin.get(table.name, ())]
        kin += ["df"] * (self.dataset.tables[0].name in kin)
        owners = ["", *(f"{name}." for name in kin)]
        # A repeated name was numbered on reading; hiding it hides every copy.
        names = (column, re.sub(r"\.\d+$", "", column))
        is_hidden = any(fold(owner + name) in self.hidden for owner in owners for name in names)
        # A view or a query may pass on the hidden column of any table.
        if table.has_note("view") or table.has_note("query"):
            is_hidden |= any(h.endswith(fold(f".{name}")) for h in self.hidden for name in names)
        # A family's column may hold a hidden one that some members name otherwise.
        is_hidden |= bool(table.members) and any(
            name.rpartition(".")[2] in fold(note.summary)
            for note in self._notes_on(table, column)
            for name in self.hidden
        )
        return is_hidden

    def meaning(self, table: Table, column: str | None) -> str | None:
        known, key = self.dataset.dictionary, (table.name, column)
        # A comment may quote the values that it is about.
        about = table.column_names if column is None else (column,)
        if key in known.declared and any(self._is_hidden(table, name) for name in about):
            return None
        return known.meanings.get(key) if self.is_open or key not in known.borrowed else None

    def _notes_on(self, table: Table, column: str | None) -> list[Note]:
        if table.name not in self._notes:
            by_column = self._notes[table.name] = {}
            for note in table.notes:
                by_column.setdefault(note.column, []).append(note)
        return self._notes[table.name].get(column, [])

    def note_texts(self, table: Table, column: str | None, detail: Detail) -> list[str]:
        notes = self._notes_on(table, column)
        texts = [
            note.summary
            for note in notes
            if note.summary and (detail.all_notes or note.kind in URGENT_NOTES)
        ]
        return [escaped(text.rstrip(".")) for text in dict.fromkeys(texts)]

    def size(self, table: Table, brief: bool = False) -> str:
        alias = " (also df)" if self.dataset.tables[0].name == table.name != "df" else ""
        sizes = [f"{table.rows} rows, {len(table.columns)} columns"] * (table.is_read and not brief)
        sizes += ["stays on disk"] * table.on_disk
        if members := table.members:
            listed = members if len(members) <= MEMBERS_LISTED else (members[0], "…", members[-1])
            sizes.append(f"stacks {len(members)} files, each also a table ({' '.join(listed)})")
        return f"{table.name}{alias}: {', '.join(sizes)}".removesuffix(": ")

    def heading(self, table: Table, detail: Detail) -> str:
        parts = [self.size(table)]
        if table.members and not table.is_read:
            parts.append("the figures below are of the last file alone")
        if any(column.estimated for column in table.columns) and self.share != "schema":
            parts.append("~ marks an estimate from a sample")
        if table.duplicate_rows:
            parts.append(f"duplicate rows: {table.duplicate_rows}")
        if meaning := self.meaning(table, None):
            parts.append(f"means {literal(meaning, 4 * detail.width + 100)}")
        return "; ".join(parts + self.note_texts(table, None, detail)[:4])

    def dtype(self, column: Column) -> str:
        return escaped(repr(column.dtype[:60])[1:-1])

    def values_shown(self, table: Table, column: Column, detail: Detail) -> list[CellValue]:
        if self.share_of(table, column) != "samples" or column.type not in ("text", "number"):
            return []
        listed = detail.listed if column.type == "text" else min(detail.listed, 5)
        is_long = (column.longest or 0) > 3 * detail.width
        if column.distinct is not None and column.distinct <= listed and not is_long:
            is_category = column.type == "text" or column.distinct * 2 <= table.rows
            return [value for value, _ in column.frequent] if is_category else []
        count = min(detail.examples, 1 if is_long else 2 if column.unique else detail.examples)
        if column.type != "text":
            return []
        if column.distinct is None:
            position = table.columns.index(column)
            return [row[position] for row in table.sample if row[position]][: min(count, 2)]
        return [value for value, _ in column.frequent[:count]]

    def column_line(self, table: Table, column: Column, detail: Detail) -> str:
        share = self.share_of(table, column)
        parts = [f"{literal(column.name)} {self.dtype(column)}".strip()]
        if column.dtype == "object" and column.type == "boolean":
            parts.append("booleans")
        if column.missing:
            parts.append(
                "all missing" if column.missing == table.rows else f"{column.missing} missing"
            )
        if column.unique and table.rows > 5:
            parts.append("unique in a sample" if "unique" in column.estimated else "unique")
        if share == "samples":
            parts += self._values(table, column, detail)
        elif share == "stats" and detail.ranges:
            parts += _aggregates(table, column)
        if (unit := table.layout.units.get(column.name)) and unit not in column.name:
            parts.append(f"in {literal(unit, 40)}" if share == "samples" else "in a stated unit")
        line = ", ".join(parts)
        if meaning := self.meaning(table, column.name):
            line += f"; means {literal(meaning, 4 * detail.width + 60)}"
        notes = self.note_texts(table, column.name, detail)
        if share == "samples" and detail.all_notes:
            own = self._notes_on(table, column.name)
            notes[:0] = [literal(n.message, 12 * detail.width) for n in own if n.kind == "labels"]
        if share == "samples" and column.sentinels:
            about = column.about("sentinels")
            codes = ", ".join(f"{literal(code)} in {about}{n} rows" for code, n in column.sentinels)
            notes = [text.replace("a likely code", f"{codes}: a likely code") for text in notes]
        return "; ".join([line, *notes[:3]])

    def _values(self, table: Table, column: Column, detail: Detail) -> list[str]:
        values = self.values_shown(table, column, detail)
        if column.type == "number":
            values.sort(key=lambda value: float(value or 0))
        shown = " ".join(literal(value, detail.width) for value in values)
        if values and len(values) == column.distinct:
            return [f"values {'in a sample ' * ('distinct' in column.estimated)}{shown}"]
        if column.type == "text" and column.distinct != 0:
            return _distinct(column) + ([f"e.g. {shown}"] if values else [])
        if column.minimum is None or not detail.ranges:
            return []
        return [f"{literal(column.minimum)} to {literal(column.maximum)}"]

    def sample_lines(self, table: Table, detail: Detail) -> list[str]:
        columns = table.columns
        shared = [i for i, c in enumerate(columns) if self.share_of(table, c) == "samples"]
        rows, title = table.sample[: detail.sample_rows], "sample rows"
        if not shared or not rows or len(columns) > 40:
            return []
        is_short = all((column.longest or 0) <= 3 * detail.width for column in columns)
        is_whole = (detail.whole and is_short) or table.rows <= len(rows)
        if len(table.last_rows) == table.rows and is_whole:
            rows, title = table.last_rows, "all rows"
        else:
            rows, title = (*rows, *table.last_rows[-1:]), "sample rows, ending with the last"
        lines = [f"{title}:" if len(shared) == len(columns) else f"{title} (_ is private):"]
        for row in rows:
            cells = (literal(c, detail.width) if i in shared else "_" for i, c in enumerate(row))
            lines.append(", ".join(cells))
        return lines

    def join_line(self, join: Join) -> str:
        left = f"{join.left}[{literal(join.left_column)}]"
        line = f"join {left} = {join.right}[{literal(join.right_column)}]: {join.cardinality}"
        if join.unmatched_rows:
            count = f"{'~' * join.estimated}{join.unmatched_rows}"
            line += f", {count} rows of {join.left} have no match"
        line += ", judged from a sample" * join.estimated
        return line if join.same_type else f"{line}, one is text and the other numbers"

    def dictionary_lines(self) -> list[str]:
        known = self.dataset.dictionary
        terms = [f"term {literal(k)} means {literal(v, 600)}" for k, v in known.terms.items()]
        return terms + [f"user's note {literal(note, 600)}" for note in known.notes]


def _distinct(column: Column) -> list[str]:
    is_told = column.distinct and not column.unique
    return [f"{column.about('distinct')}{column.distinct} distinct"] if is_told else []


def _aggregates(table: Table, column: Column) -> list[str]:
    parts = _distinct(column)
    is_varied = table.rows - column.missing >= FEWEST_FOR_STATS and (column.distinct or 0) > 2
    if not is_varied or column.mean is None or column.std is None:
        return parts
    cells = {column.minimum, column.maximum, column.median, *(v for v, _ in column.frequent)}
    for label, number in (("mean", column.mean), ("sd", column.std)):
        if cells.isdisjoint((number, _rounded(number))):
            parts.append(f"{label} {column.about('mean')}{_rounded(number):g}")
    return parts
