"""This module reads SQLite, Parquet and Arrow files."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator

import pandas as pd

from tabwright_common.sql import quoted

from ... import limits
from ...errors import DataError, TooManyRowsError
from ...table import TABLE_SLOT as TABLE, Note, path_slot
from ..blob import Blob
from ..columns.convert import convert_columns
from ..columns.typed import settle_types
from ..frames import check_width, distinct_names
from ..recipe import Expression, Recipe, call
from ..settings import FileSettings, choose_parts

TABLES = (
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
    " AND sql NOT LIKE 'CREATE VIRTUAL%'"
)
VIEWS = "SELECT name FROM sqlite_master WHERE type = 'view'"
# A view is code, and could run for ever. Each has the first limit, and all together the second.
VIEW_SECONDS, VIEWS_SECONDS, VIEW_ROWS, VIEW_CHARACTERS = 5, 20, 1_000_000, 256 << 20


def _connection_code(recipe: Recipe, blob: Blob) -> str:
    address = f"{recipe.needs('pathlib')}.Path({path_slot(blob.index)}).absolute().as_uri()"
    return f"{recipe.needs('sqlite3')}.connect({address} + '?mode=ro', uri=True)"


def _select_all(name: str) -> str:
    return f"SELECT * FROM {quoted(name)}"


def read_sqlite(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    if not blob.is_plain:
        raise DataError(f"{blob.label} is a packed SQLite database. Unpack it first.")
    probe, options = Recipe(blob.paths), settings.options
    queries, left_out = options.queries, {}
    with contextlib.closing(probe.evaluate(_connection_code(probe, blob))) as database:
        names = [name for (name,) in database.execute(TABLES)]
        # In a stack, a view would repeat the rows of its tables.
        has_views = options.sheet is not None or not options.stack
        views = [name for (name,) in database.execute(VIEWS) if has_views]
        if not names and not views:
            raise DataError(f"{blob.label} is empty: it has no tables. Check the file.")
        names = [
            n for n in choose_parts([*names, *views], settings, blob.label) if n not in queries
        ]
        for name, query in queries.items():
            _check_query(database, name, query, options.max_copy)
        end = time.monotonic() + VIEWS_SECONDS
        for name in (name for name in names if name in views):
            if fault := _fault_of_view(database, name, min(end, time.monotonic() + VIEW_SECONDS)):
                left_out[name] = fault
    selects = queries | {name: _select_all(name) for name in names if name not in left_out}
    if not selects:
        first = next(iter(left_out.values()))
        raise DataError(f"{blob.label} has no table to read. {first.message}")
    for name, select in selects.items():
        recipe = _selected(blob, name, select, settings.for_part(name))
        if name in queries:
            recipe.note(None, "query", "query", cells={"query": select})
        elif name in views:
            recipe.note(None, "view", "view")
        recipe.notes += left_out.values()
        left_out.clear()
        yield recipe


def _selected(blob: Blob, name: str, query: str, settings: FileSettings) -> Recipe:
    recipe = Recipe(blob.paths, name)
    recipe.bind("_database", _connection_code(recipe, blob))
    with contextlib.closing(recipe.scope["_database"]):
        # By way of Python objects, since long integers beside NULL would become floats.
        recipe.bind("_rows", f"_database.execute({query!r})")
        names_code = Expression("[column[0] for column in _rows.description]")
        rows = Expression("_rows.fetchall()")
        recipe.assign(call("pd.DataFrame", rows, columns=names_code, dtype="object"))
    recipe.lines.append("_database.close()")
    if recipe.frame.columns.has_duplicates:
        _plain_axes(recipe, blob)
    settle_types(recipe, settings)
    convert_columns(recipe, settings)
    return recipe


def _check_query(database: sqlite3.Connection, name: str, query: str, most: int) -> None:
    try:
        counted = database.execute(
            f"SELECT count(*) FROM (SELECT 1 FROM ({query}\n) LIMIT {most + 1})"
        )
    except sqlite3.Error as error:
        raise DataError(f"The query {name} cannot be run ({error}). Correct it.") from None
    if counted.fetchone()[0] > most:
        raise TooManyRowsError(f"The query {name}", most)


def _fault_of_view(database: sqlite3.Connection, name: str, deadline: float) -> Note | None:
    """Run a view once without keeping its rows, to see that it ends."""
    database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    try:
        rows, size = database.execute(_select_all(name)), 0
        for number, row in enumerate(rows, 1):
            size += sum(len(cell) for cell in row if isinstance(cell, str | bytes))
            if number > VIEW_ROWS or size > VIEW_CHARACTERS:
                return Note.of(None, "skipped", "view_too_much", view=name)
    except sqlite3.Error as error:
        if time.monotonic() > deadline:
            return Note.of(None, "skipped", "view_too_much", view=name, is_slow=True)
        return Note.of(None, "skipped", "view_failed", view=name, cells={"error": str(error)})
    return None


def refuse_duckdb(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    """A DuckDB file is copied from, table by table. Only one that cannot be comes here."""
    raise DataError(f"{blob.label} is a packed DuckDB database. Unpack it, and name it itself.")


def read_arrow_stream(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    recipe = Recipe(blob.paths)
    stream = call(f"{recipe.needs('pyarrow')}.ipc.open_stream", blob.argument(recipe))
    recipe.bind("_arrow", f"{stream}.read_all()")
    recipe.assign("_arrow.to_pandas(integer_object_nulls=True)")
    yield tidy_typed(recipe, blob, settings)


def read_columnar(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    recipe, is_parquet = Recipe(blob.paths), blob.head(4) == b"PAR1"
    if is_parquet:
        import pyarrow.parquet

        with blob.open() as file:
            metadata = pyarrow.parquet.read_metadata(file)
        check_width(metadata.num_columns, blob.label)
        if metadata.num_rows * metadata.num_columns > limits.MAX_PARQUET_CELLS:
            cells = limits.MAX_PARQUET_CELLS
            raise DataError(f"{blob.label} has more than {cells:,} cells. Export a part of it.")
    reader = "pd.read_parquet" if is_parquet else "pd.read_feather"
    keywords = {}
    if is_parquet and any(column.physical_type == "INT96" for column in metadata.schema):
        # In nanoseconds, a date such as 9999-12-31 would silently wrap around.
        keywords["coerce_int96_timestamp_unit"] = "us"
    recipe.assign(call(reader, blob.argument(recipe), **keywords))
    _plain_axes(recipe, blob)
    for name, column in recipe.frame.items():
        if column.dtype.kind == "f" and (column.abs() >= 2**53).any() and column.hasnans:
            source = blob.argument(recipe)
            exact = call(reader, source, columns=[name], dtype_backend="numpy_nullable")
            if recipe.evaluate(exact).dtypes.iloc[0].kind in "iu":
                recipe.assign_column(str(name), f"{exact}.iloc[:, 0].array")
    yield tidy_typed(recipe, blob, settings)


def tidy_typed(recipe: Recipe, blob: Blob, settings: FileSettings) -> Recipe:
    _plain_axes(recipe, blob)
    settle_types(recipe, settings)
    convert_columns(recipe, settings)
    return recipe


def _plain_axes(recipe: Recipe, blob: Blob) -> None:
    index = recipe.frame.index
    if not index.equals(pd.RangeIndex(len(index))) or index.name is not None:
        is_numbering = index.names == [None] and index.dtype.kind in "iu"
        recipe.assign(f"{TABLE}.reset_index(drop={is_numbering}, allow_duplicates=True)")
    names = distinct_names(map(str, recipe.frame.columns))
    if not names:
        raise DataError(f"{blob.label} is empty: it has no columns. Check the file.")
    if names != list(recipe.frame.columns):
        recipe.assign(f"{TABLE}.set_axis({names!r}, axis=1)")
