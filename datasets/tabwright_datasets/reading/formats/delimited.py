"""This module reads CSV and its kin."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd

from tabwright_common.missing import PANDAS_MISSING

from ... import limits
from ...errors import DataError
from ..blob import Blob
from ..cells import show
from ..columns.convert import convert_columns
from ..columns.typed import blank_markers
from ..encoding import Encoding
from ..frames import check_width, distinct_names
from ..layout.body import Rows
from ..layout.draft import Draft
from ..layout.header import Header
from ..layout.plan import HEAD_ROWS, Plan, plan_tables, rows_needed
from ..layout.report import describe_layout
from ..layout.rows import drop_unnamed_empty_columns
from ..layout.shaping import cut_region, shape_rows
from ..layout.sheet import GRID_ROWS, Sheet
from ..recipe import COLUMN, Recipe
from ..settings import FileSettings
from .csv_call import SMALL_BYTES, CsvCall, read_safely
from .dialect import Dialect, find_dialect

HEAD_BYTES = 256 << 10
TAIL_BYTES = 16 << 10


def read_delimited(blob: Blob, encoding: Encoding, settings: FileSettings) -> list[Recipe]:
    text = head_of(blob, encoding)
    dialect = find_dialect(text, settings.options.sep)
    count = (GRID_ROWS if blob.size <= SMALL_BYTES else HEAD_ROWS) + rows_needed(settings)
    rows = dialect.first_rows(text, count)
    check_width(max(map(len, rows), default=0), blob.label)
    sheet = Sheet(None, rows, is_whole=len(rows) < count and blob.size <= HEAD_BYTES)
    recipes = []
    for plan in plan_tables(sheet, settings, blob.label):
        read = _read_whole if plan.is_whole_sheet else _read_region
        recipes.append(read(blob, encoding, dialect, plan))
        note_doubts(recipes[-1], encoding, dialect, text)
    return recipes


def _read_region(blob: Blob, encoding: Encoding, dialect: Dialect, plan: Plan) -> Recipe:
    recipe = Recipe(blob.paths, plan.part)
    recipe.notes += plan.header.notes
    keywords = {**text_keywords(encoding, dialect), "header": None, "skip_blank_lines": False}
    width = max(map(len, plan.sheet.rows))
    if not plan.sheet.is_whole:
        width = max(map(len, all_rows(blob, encoding, dialect)))
        check_width(width, blob.label)
    reader = CsvCall(blob, recipe, {**keywords, "names": range(width)}, [])
    blanks = sorted({"", *(cell for row in plan.sheet.rows for cell in row if cell.isspace())})
    recipe.assign(reader.code(keep_default_na=False, na_values=blanks))
    cut_region(recipe, plan)
    draft = Draft(recipe, plan, lambda index: index)
    shape_rows(draft)
    drop_unnamed_empty_columns(recipe, numbered=False, inner=True)
    blank_markers(recipe)
    convert_columns(recipe, plan.settings, dialect.sep)
    describe_layout(draft)
    return recipe


def _read_whole(blob: Blob, encoding: Encoding, dialect: Dialect, plan: Plan) -> Recipe:
    recipe, header, settings = Recipe(blob.paths), plan.header, plan.settings
    rows = plan.sheet.rows[: HEAD_ROWS + (settings.options.header_row or 0)]
    recipe.notes += header.notes
    reader = _reader(blob, recipe, encoding, dialect, header, rows)
    reader.as_text = {
        name
        for name in reader.names
        if settings.column(name).keys() & {"format"} or settings.column(name).get("type") == "text"
    }
    try:
        point_seen = read_safely(reader, settings, dialect.sep)
    except pd.errors.ParserError as error:
        _widen(reader, header, _widest_row(blob, encoding, dialect, header, error))
        point_seen = read_safely(reader, settings, dialect.sep)
    if not isinstance(recipe.frame.index, pd.RangeIndex):
        raise DataError(f"The rows of {blob.label} are wider than its header. Give `header_row=`.")

    tail = encoding.decode(blob.tail(TAIL_BYTES))
    after_gap, notes = _after_blank_line(tail, dialect), list(recipe.notes)
    # A row that says NA in every cell is an observation, unlike a row of bare separators.
    kinds = {any(row) for row in rows[header.end :] if row and set(row) <= set(PANDAS_MISSING)}
    empty = kinds != {True}
    locate, count = _row_finder(blob, encoding, dialect, plan), len(recipe.frame)
    draft = Draft(recipe, plan, locate)
    shape_rows(draft, after_gap, empty)
    if len(recipe.frame) < count and not reader.as_text.issuperset(reader.names):
        # The rows that went may have bent the types of the columns.
        reader.as_text, recipe.notes = set(reader.names), notes
        reader.read()
        draft = Draft(recipe, plan, locate)
        shape_rows(draft, after_gap, empty)
    drop_unnamed_empty_columns(recipe, numbered=header.start == header.end, inner=False)
    gone = {row - 1 for row, _, _ in draft.left_out}
    kept = [row for index, row in enumerate(rows) if index >= header.end and index not in gone]
    width = len(draft.columns) - len(draft.added)
    _note_ragged_rows(recipe, reader.names[len(header.names) :], kept, tail, dialect, width)
    if reader.keeps_na:
        found = [n for n, c in recipe.frame.items() if c.dtype == "str" and (c == "NA").any()]
        others = [str(name) for name in found if name not in reader.keeps_na]
        recipe.assign_columns(others, f"{COLUMN}.mask({COLUMN} == 'NA')")
    convert_columns(recipe, settings, dialect.sep, point_seen)
    describe_layout(draft)
    return recipe


def _row_finder(
    blob: Blob, encoding: Encoding, dialect: Dialect, plan: Plan
) -> Callable[[Rows], Rows]:
    """pandas passes over blank lines, which still count as rows of the file."""
    end, rows = plan.header.end, plan.sheet.rows

    def records(rows: Iterable[list[str]]) -> list[int]:
        return [
            i for i, row in enumerate(rows) if i >= end and (len(row) > 1 or "".join(row).strip())
        ]

    found = records(rows)
    is_regular = not found or found[-1] - found[0] < len(found)
    if not plan.sheet.is_whole and (not is_regular or _has_blank_line(blob)):
        found = records(all_rows(blob, encoding, dialect))
    known = np.array(found or [end])
    last = len(known) - 1
    return lambda index: known[np.minimum(index, last)] + np.maximum(index - last, 0)


def _has_blank_line(blob: Blob) -> bool:
    if blob.size > SMALL_BYTES:
        return False
    content = blob.head(blob.size).rstrip()
    return b"\n\n" in content or b"\n\r\n" in content


def all_rows(blob: Blob, encoding: Encoding, dialect: Dialect) -> Iterator[list[str]]:
    with blob.open() as file:
        yield from dialect.rows(io.TextIOWrapper(file, encoding.name, "replace", newline=""))


def text_keywords(encoding: Encoding, dialect: Dialect) -> dict[str, object]:
    keywords = dialect.keywords()
    if encoding.name != "utf-8":
        keywords["encoding"] = encoding.name
    if encoding.errors != "strict":
        keywords["encoding_errors"] = encoding.errors
    return keywords


def head_of(blob: Blob, encoding: Encoding) -> str:
    size = HEAD_BYTES
    while True:
        text = encoding.decode(blob.head(size))
        if size >= blob.size:
            return text
        end = max(text.rfind("\n"), text.rfind("\r"))
        is_last_try = size >= limits.MAX_LINE_BYTES
        if end > 0 and (max(text.count("\n"), text.count("\r")) > 20 or is_last_try):
            return text[: end + 1]
        if is_last_try:
            mib = limits.MAX_LINE_BYTES >> 20
            raise DataError(f"{blob.label} has a line longer than {mib} MiB. Is it a table?")
        size *= 4


def _reader(
    blob: Blob,
    recipe: Recipe,
    encoding: Encoding,
    dialect: Dialect,
    header: Header,
    rows: list[list[str]],
) -> CsvCall:
    keywords = text_keywords(encoding, dialect)
    if header.start:
        keywords["skiprows"] = header.start
    reader = CsvCall(blob, recipe, keywords, header.names)
    data = [row for row in rows[header.end :] if row]
    if header.start and not _skips_alike(reader, header.start, rows[header.start]):
        keywords["engine"] = "python"
    width = max(map(len, data), default=0)
    if width > len(header.names):
        has_row_names = all(len(row) == len(header.names) + 1 for row in data)
        if has_row_names and any(row[-1].strip() for row in data):
            header.names = distinct_names(["", *header.names])
            recipe.note(None, "ambiguous", "header_one_short")
        _widen(reader, header, width)
    elif header.end - header.start != 1 or list(reader.peek(nrows=0)) != header.names:
        reader.rename(header.names, header)
    return reader


def _skips_alike(reader: CsvCall, count: int, first: list[str]) -> bool:
    """The C parser counts skipped rows in its own way after bare CRs and stray quotes."""
    try:
        found = reader.peek(skiprows=count, header=None, nrows=1, dtype="str", na_filter=False)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        return False
    return [cell.strip() for cell in found.iloc[0]] == [cell.strip() for cell in first]


def _widen(reader: CsvCall, header: Header, width: int) -> None:
    check_width(width, reader.blob.label)
    reader.rename(distinct_names([*header.names, *[""] * (width - len(header.names))]), header)


def _widest_row(
    blob: Blob, encoding: Encoding, dialect: Dialect, header: Header, error: Exception
) -> int:
    if found := re.search(r"EOF inside string starting at \w+ (\d+)", str(error)):
        raise DataError(
            f"{blob.label} ends inside a quoted cell that starts near row {int(found[1]) + 1}: "
            "it is cut off, or a quote is not closed. Export it again."
        )
    rows = itertools.islice(all_rows(blob, encoding, dialect), header.end, None)
    return max(map(len, rows), default=0)


def _tail_rows(tail: str, dialect: Dialect) -> list[list[str]]:
    try:
        return list(dialect.rows(tail.rstrip().splitlines()[1:][-40:]))
    except csv.Error:
        return []


def _after_blank_line(tail: str, dialect: Dialect) -> list[str]:
    rows = _tail_rows(tail, dialect)
    gaps = [index for index, row in enumerate(rows) if not "".join(row).strip()]
    # Some exports put a blank line after every row.
    if not gaps or len(gaps) > len(rows) / 3 > 3:
        return []
    return [row[0].strip() for row in rows[gaps[0] :] if row]


def _note_ragged_rows(
    recipe: Recipe, extra: list[str], rows: list[list[str]], tail: str, dialect: Dialect, width: int
) -> None:
    frame = recipe.frame
    width = min(width, frame.shape[1])
    if extra := [name for name in extra if name in frame]:
        is_long = frame[extra].notna().any(axis=1)
        count, first = is_long.sum(), is_long.argmax() + 1
        recipe.note(None, "ambiguous", "long_rows", rows=count, first_row=first, extra=extra[0])
        return
    last = _tail_rows(tail, dialect)[-1:]
    is_cut = last and len(last[0]) < width and not tail.endswith(("\n", "\r"))
    if is_cut and len(frame) and pd.isna(frame.iloc[-1, -1]):
        recipe.note(None, "ambiguous", "last_row_cut", cells={"found": show(last[0])})
        return
    short = [row for row in rows[: len(frame)] if 1 < len(row) < width]
    if short:
        recipe.note(None, "ambiguous", "short_rows", cells={"first": show(short[0])})


def note_doubts(recipe: Recipe, encoding: Encoding, dialect: Dialect, text: str) -> None:
    encoding.note_in(recipe)
    if dialect.doubt:
        recipe.notes.append(dialect.doubt)
    if "\0" in text:
        recipe.note(None, "ambiguous", "nul_characters")
    if dialect.swallows_rows(text):
        recipe.note(None, "ambiguous", "open_quote")
