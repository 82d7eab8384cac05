"""This module shows a dataset: one line for each column, then what needs a second look."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from tabwright.cli.screen import code_block, console, listing, plain, section
from tabwright.values.format import format_moment, format_percent, format_value
from tabwright.views.language import system_language
from tabwright.views.notes import note_text
from tabwright.views.options import as_flags
from tabwright.views.wording import ENGLISH, Words
from tabwright_common.text import printable, shorten
from tabwright_datasets import Column, Dataset, Join, Table

T = TypeVar("T")

TABLES_SHOWN, COLUMNS_SHOWN, NOTES_SHOWN, CODE_LINES_SHOWN = 8, 40, 15, 25
HEADINGS = ("column", "type", "missing", "distinct", "spread", "values")
STYLES = ("bold", "dim", "yellow", "", "cyan", "")
RIGHT_ALIGNED = ("missing", "distinct")
BARS = "▁▂▃▄▅▆▇█"
GAP = "  "
LEAST_FOR_VALUES, LONGEST_VALUE, MOST_FOR_VALUES = 24, 24, 100
FIXABLE = {"duplicates", "spelling", "sentinel", "spaces"}


def show_dataset(dataset: Dataset, *, whole: bool = False, started: Path | None = None) -> None:
    screen, words = console(), Words(system_language())
    whole = whole or not screen.is_terminal
    tables = dataset.without_members() if len(dataset.tables) > TABLES_SHOWN else dataset.tables
    profiled = [table for table in tables if table.is_read][: None if whole else TABLES_SHOWN]
    for table in profiled:
        if table is not profiled[0]:
            screen.print()
        _show_table(screen, table, dataset, whole, words)
    shown = {table.name for table in profiled}
    lists = {
        "more_tables": [_listed(table, words) for table in tables if table.name not in shown],
        "documents": [plain(document.name) for document in dataset.documents],
        "not_read": [
            plain(words("labelled", label=item.file, text=as_flags(item.text(words.language))))
            for item in dataset.skipped
        ],
    }
    for key, items in lists.items():
        if not whole and (rest := len(items) - COLUMNS_SHOWN) > 0:
            items = [*items[:COLUMNS_SHOWN], plain(words("profile.more", n=rest), "dim")]
        if items:
            section(screen, words(f"profile.{key}"), listing(("-", item) for item in items))
    if dataset.joins:
        joins = (("-", _join_text(join, words)) for join in dataset.joins)
        section(screen, words("profile.joins"), listing(joins))
    known = dataset.dictionary
    if facts := [*(f"{term}: {meaning}" for term, meaning in known.terms.items()), *known.notes]:
        section(screen, words("profile.dictionary"), listing(("-", fact) for fact in facts))
    if any(note.kind in FIXABLE for t in dataset.tables if t.paths for note in t.notes):
        screen.print(plain("\n" + words("profile.fixable"), "dim"))
    if started:
        screen.print(plain("\n" + words("profile.started", path=str(started))), soft_wrap=True)


def table_title(table: Table, words: Words = ENGLISH) -> Text:
    size = words("profile.size", rows=table.rows, n=len(table.columns), on_disk=table.on_disk)
    size = size if table.is_read else words("profile.unread")
    files = words("profile.files", n=len(table.paths))
    files = table.label or table.paths[0].name if len(table.paths) == 1 else files
    place = table.layout.range if table.layout.is_report else ""
    origin = " · ".join(filter(None, (files if table.paths else "", table.part, place)))
    if copy := table.origin:
        as_of = words("profile.as_of", time=format_moment(copy.as_of)) if copy.as_of else ""
        origin = " · ".join(filter(None, (copy.address, table.part, as_of)))
    title = plain(table.name, "bold cyan").append(f"  {size}", "not bold default")
    return Text.assemble(title, plain(f"  {origin}" if origin else "", "dim"))


def _listed(table: Table, words: Words) -> Text:
    """A database declares its columns, so they are known before the table is read."""
    names = ", ".join(table.column_names) if table.origin and not table.is_read else ""
    return Text.assemble(
        table_title(table, words), plain(f"\n{shorten(names, 300)}" if names else "")
    )


def _show_table(screen: Console, table: Table, dataset: Dataset, whole: bool, words: Words) -> None:
    def some(items: Sequence[T], most: int) -> Sequence[T]:
        return items if whole or len(items) <= most * 5 // 4 else items[:most]

    def mention_rest(shown: Sequence[T], items: Sequence[T], key: str) -> None:
        if rest := len(items) - len(shown):
            screen.print(plain("  " + words(f"profile.{key}", n=rest), "dim"))

    meanings = dataset.dictionary.meanings
    screen.print(table_title(table, words))
    for about in filter(None, (table.layout.title, meanings.get((table.name, None)))):
        screen.print(plain(about))
    screen.print()
    columns = some(table.columns, COLUMNS_SHOWN)
    heading, *lines = _column_lines(screen, columns, table.rows, words)
    body = [heading]
    for column, line in zip(columns, lines, strict=True):
        body.append(line)
        if meaning := meanings.get((table.name, column.name)):
            body.append(plain(f"  {meaning}", "italic"))
    screen.print(Text("\n").join(body), soft_wrap=True)
    mention_rest(columns, table.columns, "more_columns")

    if units := [words("labelled", label=n, text=unit) for n, unit in table.layout.units.items()]:
        section(screen, words("profile.units"), listing(("-", u) for u in some(units, NOTES_SHOWN)))
    notes = [note for note in table.notes if note.kind != "unit"]
    if notes := sorted(notes, key=lambda note: note.kind != "ambiguous"):
        shown = some(notes, NOTES_SHOWN)
        items = [
            ("?" if n.kind == "ambiguous" else "-", as_flags(note_text(n, words))) for n in shown
        ]
        section(screen, words("profile.notes"), listing(items), "yellow")
        mention_rest(shown, notes, "more_notes")

    code = table.code.strip().splitlines()
    # Helper functions come first; the reading itself is at the end.
    ending = some(code[::-1], CODE_LINES_SHOWN)[::-1]
    screen.print(plain("\n" + words("profile.read_with"), "bold dim"))
    mention_rest(ending, code, "more_lines")
    # Unwrapped and unindented, so that it can be copied.
    screen.print(code_block(screen, "\n".join(ending)), soft_wrap=True)


def _column_lines(
    screen: Console, columns: Sequence[Column], rows: int, words: Words
) -> list[Text]:
    """They are laid out here because rich's tables take seconds for a thousand rows."""
    bars = BARS if screen.encoding.startswith("utf") else ".:-=+*#@"
    headings = [words(f"profile.{heading}") for heading in HEADINGS]
    cells = [
        [
            _one_line(column.name),
            words(f"profile.{_type_name(column)}"),
            format_percent(column.missing / rows) if column.missing else "",
            _distinct(column, words),
            column.about("histogram") + _histogram(column.histogram, bars),
        ]
        for column in columns
    ]
    used = [n for n in range(len(HEADINGS) - 1) if n == 0 or any(row[n] for row in cells)]
    widths = {n: max(cell_len(row[n]) for row in [headings, *cells]) for n in used}
    others = sum(widths.values()) - widths[0] + len(GAP) * len(used)
    widths[0] = min(widths[0], max(screen.width - others - LEAST_FOR_VALUES, 12))
    room = min(max(screen.width - others - widths[0], 12), MOST_FOR_VALUES)

    def line(row: Sequence[str], values: str, styles: Sequence[str]) -> Text:
        text = Text()
        for n, width in widths.items():
            cell = _fitted(row[n], width, keep_end=True)
            gap = " " * (width - cell_len(cell))
            text.append(gap + cell if HEADINGS[n] in RIGHT_ALIGNED else cell + gap, styles[n])
            text.append(GAP)
        text.append(_fitted(values, room), styles[-1])
        text.rstrip()
        return text

    pairs = zip(cells, columns, strict=True)
    lines = [line(row, _values(column, rows, room, words), STYLES) for row, column in pairs]
    return [line(headings, headings[-1], ["dim"] * len(HEADINGS)), *lines]


def _type_name(column: Column) -> str:
    if column.type == "number" and "int" in column.dtype.lower():
        return "integer"
    return column.type


def _distinct(column: Column, words: Words) -> str:
    if column.unique:
        return column.about("unique") + words("profile.unique")
    if column.distinct is None:
        return "" if column.type == "other" else words("profile.many")
    return f"{column.about('distinct')}{column.distinct:,}"


def _histogram(counts: Sequence[int], bars: str) -> str:
    most = max(counts, default=0)
    return "".join(bars[math.ceil(len(bars) * n / most) - 1] if n else " " for n in counts)


def _values(column: Column, rows: int, room: int, words: Words) -> str:
    if column.missing == rows:
        return words("profile.empty")
    if column.minimum is not None:
        ends = (column.minimum, column.maximum, column.median)
        low, high, median = (format_value(end, digits=4) for end in ends)
        if column.distinct == 1:
            return words("profile.always", value=low)
        span = words("profile.range", low=low, high=high)
        if column.type == "date":
            days = words("profile.range", low=low[:10], high=high[:10])
            return span if cell_len(span) <= room else days
        middle = "" if column.median is None else column.about("median") + median
        fuller = words("profile.range", low=low, high=high, median=middle)
        return span if column.unique or cell_len(fuller) > room else fuller
    items = [
        _label(value)
        + ("" if count == 1 else f" {column.about('frequent')}{format_percent(count / rows)}")
        for value, count in column.frequent
    ]
    for kept in range(len(items), 0, -1):
        text = ", ".join(items[:kept])
        text += (
            ""
            if (kept == column.distinct and not column.estimated) or text.endswith("…")
            else ", …"
        )
        if cell_len(text) <= room:
            return text
    return items[0] if items else ""


def _label(value: object) -> str:
    """Quote a text that would otherwise hide its spaces or read as two values."""
    text = str(value)
    shown = _fitted(_one_line(text), LONGEST_VALUE)
    return f"'{shown}'" if text != text.strip() or not text or "," in text else shown


def _one_line(text: str) -> str:
    return " ".join(printable(text).replace("\t", " ").splitlines())


def _fitted(text: str, width: int, *, keep_end: bool = False) -> str:
    """Long names often differ only at the end, as in `satisfaction_score_2024`."""
    if cell_len(text) <= width:
        return text
    end = set_cell_size(text[::-1], width // 3).rstrip()[::-1] if keep_end else ""
    return f"{set_cell_size(text, width - 1 - cell_len(end)).rstrip(' …')}…{end}"


def _join_text(join: Join, words: Words) -> str:
    return words(
        "profile.join",
        ends=f"{join.left}.{join.left_column} -> {join.right}.{join.right_column}",
        cardinality=words(f"profile.{join.cardinality}"),
        differ=not join.same_type,
        rows=join.unmatched_rows or None,
        table=join.left,
        estimated=join.estimated,
    )
