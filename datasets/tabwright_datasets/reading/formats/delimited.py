"""This module reads CSV and its kin."""

import csv
import io
import re

import pandas as pd

from tabwright_common.missing import PANDAS_MISSING

from ... import limits
from ...errors import DataError
from ..blob import Blob
from ..cells import show
from ..columns.convert import convert_columns
from ..encoding import Encoding
from ..frames import check_width, distinct_names
from ..layout.header import Header, find_header
from ..layout.rows import drop_other_rows, drop_unnamed_empty_columns
from ..recipe import COLUMN, Recipe
from ..settings import FileSettings
from .csv_call import CsvCall, read_safely
from .dialect import Dialect, find_dialect

HEAD_BYTES = 256 << 10
HEAD_ROWS = 300
TAIL_BYTES = 16 << 10


def read_delimited(blob: Blob, encoding: Encoding, settings: FileSettings) -> Recipe:
    recipe = Recipe(blob.paths)
    options = settings.options
    text = _head(blob, encoding)
    dialect = find_dialect(text, options.sep)
    rows = dialect.first_rows(text, HEAD_ROWS + (options.header_row or 0))
    check_width(max(map(len, rows), default=0), blob.label)
    header = find_header(rows, options.header_row, blob.label)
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
    if drop_other_rows(recipe, after_gap, empty) and not reader.as_text.issuperset(reader.names):
        # The rows that went may have bent the types of the columns.
        reader.as_text, recipe.notes = set(reader.names), notes
        reader.read()
        drop_other_rows(recipe, after_gap, empty)
    drop_unnamed_empty_columns(recipe, numbered=header.start == header.end, inner=False)
    _note_ragged_rows(recipe, reader.names[len(header.names) :], rows[header.end :], tail, dialect)
    if reader.keeps_na:
        found = [n for n, c in recipe.frame.items() if c.dtype == "str" and (c == "NA").any()]
        others = [str(name) for name in found if name not in reader.keeps_na]
        recipe.assign_columns(others, f"{COLUMN}.mask({COLUMN} == 'NA')")
    convert_columns(recipe, settings, dialect.sep, point_seen)
    _note_doubts(recipe, encoding, dialect, text)
    return recipe


def _head(blob: Blob, encoding: Encoding) -> str:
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
    keywords = dialect.keywords()
    if encoding.name != "utf-8":
        keywords["encoding"] = encoding.name
    if encoding.errors != "strict":
        keywords["encoding_errors"] = encoding.errors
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
            message = "The header is one name short, so the first column was left unnamed."
            recipe.note(None, "ambiguous", message, message)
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
    with blob.open() as file:
        lines = io.TextIOWrapper(file, encoding.name, "replace", newline="")
        widths = (len(row) for i, row in enumerate(dialect.rows(lines)) if i >= header.end)
        return max(widths, default=0)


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
    recipe: Recipe, extra: list[str], rows: list[list[str]], tail: str, dialect: Dialect
) -> None:
    frame = recipe.frame
    if extra := [name for name in extra if name in frame]:
        is_long = frame[extra].notna().any(axis=1)
        summary = (
            f"Rows with more cells than the header: {is_long.sum():,}, first data row "
            f"{is_long.argmax() + 1:,}. Their cells may be shifted; the rest is in {extra[0]!r}."
        )
        recipe.note(None, "ambiguous", f"{summary} Quote cells that hold a separator.", summary)
        return
    last = _tail_rows(tail, dialect)[-1:]
    is_cut = last and len(last[0]) < frame.shape[1] and not tail.endswith(("\n", "\r"))
    if is_cut and len(frame) and pd.isna(frame.iloc[-1, -1]):
        summary = "The last row is incomplete, so the file may be cut off"
        recipe.note(None, "ambiguous", f"{summary}: {show(last[0])}.", f"{summary}.")
        return
    short = [row for row in rows[: len(frame)] if 1 < len(row) < frame.shape[1]]
    if short:
        summary = "Some rows have fewer cells than the header; their last columns are missing"
        recipe.note(None, "ambiguous", f"{summary}. The first: {show(short[0])}.", f"{summary}.")


def _note_doubts(recipe: Recipe, encoding: Encoding, dialect: Dialect, text: str) -> None:
    encoding.note_in(recipe)
    if dialect.doubt:
        message = f"{dialect.doubt} If that is wrong, give `sep=`."
        recipe.note(None, "ambiguous", message, dialect.doubt)
    if "\0" in text:
        message = "It holds NUL characters, at which cells may be cut short. Export it again."
        recipe.note(None, "ambiguous", message, message)
    if dialect.swallows_rows(text):
        message = "A quote that is not closed may have joined several rows into one cell."
        recipe.note(None, "ambiguous", message, message)
