"""This module makes the query for a text file from the recipe for its sample, and proves it."""

import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from tabwright_common.missing import PANDAS_MISSING

from ..reading.cells import show
from ..reading.columns.codes import are_short_codes
from ..reading.recipe import Recipe
from ..sql_engine import Connection, Relation, one_row
from ..table import TABLE_SLOT, Note
from .csv_query import CsvQuery, Scan, Surprises, typed
from .streamed import CannotStreamError, NoRowsError
from .text_sample import TextSample
from .translating import SqlColumn, SqlTable, translate

MOST_LEFT_OUT, MOST_AT_THE_FOOT = 300, 100
# These rows can go without changing the rows around them, unlike a heading or a run-on line.
LEFT_OUT_ALONE = ("title", "wording", "divider", "total", "footnote")
RAGGED = ("long_rows", "short_rows", "last_row_cut")
NATIVE_TYPES = {"i": "DOUBLE", "u": "DOUBLE", "f": "DOUBLE", "b": "BOOLEAN"}


class MisreadError(Exception):
    """DuckDB does not split the sample into the rows that our own reader finds."""


def kept_rows(recipe: Recipe) -> list[int]:
    """Give the place in the sample of each row of the recipe's frame."""
    runs = recipe.layout.row_runs
    return [row - 1 for first, length in runs for row in range(first, first + length)]


def plan_query(recipe: Recipe, sample: TextSample, scan: Scan) -> CsvQuery:
    rows, kept = [record.cells for record in sample.records], kept_rows(recipe)
    if recipe.frame.empty and len(rows) < MOST_AT_THE_FOOT:
        raise NoRowsError("it has no rows")
    is_report = any(why not in LEFT_OUT_ALONE for _, why, _ in recipe.layout.left_out)
    if is_report or not kept or kept[-1] < len(rows) - MOST_AT_THE_FOOT:
        raise CannotStreamError("it holds several tables, or a report rather than rows of data")
    reading = recipe.lines[0].removeprefix(f"{TABLE_SLOT} = ")
    first: pd.DataFrame = recipe.evaluate(reading)
    spy = {"pd": _Spy, "paths": recipe.scope["paths"]}
    given = eval(re.sub("\0path\\d+\0", "''", reading), spy)
    markers = list(given.get("na_values", PANDAS_MISSING))
    query = CsvQuery(sample.dialect, scan, kept[0], first.shape[1], markers)
    if any(0 < len(row) != query.width for row in rows[kept[0] :]):
        scan.spare_cells = scan.spare_cells or 4

    # NA may be Namibia, so in a column of such codes it must be seen before it is judged.
    codes = {name for name, cells in first.items() if are_short_codes(str(name), cells)}
    seen = ["NA"] * (bool(codes) and "NA" in markers)
    seen += ["None"] * any(".fillna('None')" in line for line in recipe.lines)
    markers[:] = [marker for marker in markers if marker not in seen]
    table = SqlTable()
    for source, (name, cells) in zip(query.sources, first.items(), strict=True):
        column = SqlColumn(source, source)
        for word in seen:
            column = column.replace(word)
        if name in codes and "NA" in seen:
            column = replace(column, suspects=(f"{source} = 'NA'",))
        kind = "b" if pd.api.types.infer_dtype(cells) == "boolean" else cells.dtype.kind
        table[name] = column.parsed(NATIVE_TYPES[kind]) if kind in NATIVE_TYPES else column
    query.columns = translate(recipe.lines[1:], table)
    _plan_rows(query, recipe, rows, kept)
    return query


class _Spy:
    @staticmethod
    def read_csv(_: object, **keywords: object) -> dict[str, object]:
        return keywords


def _plan_rows(query: CsvQuery, recipe: Recipe, rows: list[list[str]], kept: list[int]) -> None:
    """The rows that the recipe left out are known by their cells, wherever else they stand."""
    gone = sorted(set(range(kept[0], len(rows))).difference(kept))
    query.left_out = list(dict.fromkeys(query.row_is(rows[row]) for row in gone if rows[row]))
    if len(query.left_out) > MOST_LEFT_OUT:
        raise CannotStreamError("too many of its rows are not data")
    known = {*query.left_out, *(query.row_is(rows[row]) for row in kept if not any(rows[row][:1]))}
    header = next((row for row in reversed(rows[: kept[0]]) if row), [])
    shapes = dict.fromkeys(map(query.row_is, ([], header)))
    query.odd_shapes = [test for test in shapes if test not in known and query.width > 1]
    used = [query.sources.index(column.source) for column in query.columns.values()]
    query.odd_shapes += [f"{c} IS NOT NULL" for i, c in enumerate(query.sources) if i not in used]
    short = [rows[row] for row in kept if len(rows[row]) <= used[-1]]
    query.has_short_rows = bool(short)
    if short and not any(note.key in RAGGED for note in recipe.notes):
        recipe.note(None, "ambiguous", "short_rows", cells={"found": show(short[0])})


def prove(
    database: Connection,
    query: CsvQuery,
    recipe: Recipe,
    path: Path,
    surprises: Surprises,
    as_text: Collection[str],
) -> list[Note]:
    """Settle each column on SQL that gives what the recipe gave. Failing that, it stays text."""
    cells, frame, notes = query.cells(database, path).to_arrow_table(), recipe.frame, []
    if len(cells) != len(frame):
        raise MisreadError
    counts = [f"count_if({test})" for test in ["false", *query.odd_shapes]]
    _, *seen = one_row(database.from_arrow(cells), counts)
    query.odd_shapes = [test for test, n in zip(query.odd_shapes, seen, strict=True) if not n]
    for name in frame.columns.difference(list(query.columns)):
        notes.append(Note.of(None, "ambiguous", "implied_column", cells={"name": name}))
    for name, column in query.columns.items():
        choices = _choices(column, frame[name]) if name in frame and name not in as_text else ()
        own = database.from_arrow(cells.select([column.source])).select("*, NULL AS cells")
        proven = next((c for c in choices if _gives(own, c, frame[name], surprises)), None)
        query.columns[name] = proven or SqlColumn(column.source, column.source)
        if proven is None:
            notes.append(Note.of(name, "ambiguous", "text_on_disk"))
        elif str(getattr(frame[name].dtype, "tz", "UTC")) != "UTC":
            notes.append(Note.of(name, "zone", "converted_to_utc"))
    return notes


def _choices(column: SqlColumn, wanted: pd.Series) -> Iterator[SqlColumn]:
    types: list[Any] = [None]
    if column.parsing and column.parsing.type == "DOUBLE":
        # pandas needs floats where whole numbers have gaps. SQL does not.
        types = ["BIGINT", "DOUBLE"]
    elif isinstance(wanted.dtype, pd.DatetimeTZDtype):
        types = ["TIMESTAMPTZ"]
    for suspects in dict.fromkeys([column.suspects, ()]):
        for kind in types:
            parsing = replace(column.parsing, type=kind) if kind and column.parsing else None
            yield replace(column, parsing=parsing or column.parsing, suspects=suspects)


def _gives(cells: Relation, column: SqlColumn, wanted: pd.Series, surprises: Surprises) -> bool:
    surprises.start(limit=0)
    with contextlib.suppress(duckdb.Error, TypeError, ValueError):
        found = typed(cells, {"found": column}).to_arrow_table()["found"]
        return same_values(found.to_pandas(), wanted)
    return False


def same_values(found: pd.Series, wanted: pd.Series) -> bool:
    if not np.array_equal(found.isna(), wanted.isna()):
        return False
    found, wanted = found.dropna(), wanted.dropna()
    if wanted.dtype.kind == "f" and found.dtype.kind in "if":
        return bool(np.allclose(found, wanted, rtol=1e-12, atol=0))
    if wanted.dtype.kind == "m":
        found = found.map(lambda span: pd.Timedelta(days=span.days, nanoseconds=span.nanoseconds))
    if wanted.dtype.kind == "M":
        wanted = wanted.dt.floor("us")
    return found.tolist() == wanted.tolist()
