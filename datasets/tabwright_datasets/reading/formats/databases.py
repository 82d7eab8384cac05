"""This module reads SQLite, Parquet and Arrow files."""

import contextlib
from collections.abc import Iterator

import pandas as pd

from ... import limits
from ...errors import DataError
from ...table import TABLE_SLOT as TABLE, path_slot
from ..blob import Blob
from ..columns.convert import convert_columns
from ..columns.typed import settle_types
from ..frames import check_width, distinct_names
from ..recipe import Expression, Recipe, call
from ..settings import FileSettings, choose_parts

# Views are left out: they are code, and one could run for ever.
TABLES = (
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
    " AND sql NOT LIKE 'CREATE VIRTUAL%'"
)


def _connection_code(recipe: Recipe, blob: Blob) -> str:
    address = f"{recipe.needs('pathlib')}.Path({path_slot(blob.index)}).absolute().as_uri()"
    return f"{recipe.needs('sqlite3')}.connect({address} + '?mode=ro', uri=True)"


def read_sqlite(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    if not blob.is_plain:
        raise DataError(f"{blob.label} is a packed SQLite database. Unpack it first.")
    probe = Recipe(blob.paths)
    with contextlib.closing(probe.evaluate(_connection_code(probe, blob))) as database:
        names = [name for (name,) in database.execute(TABLES)]
    if not names:
        raise DataError(f"{blob.label} is empty: it has no tables. Check the file.")
    for name in choose_parts(names, settings, blob.label):
        recipe = Recipe(blob.paths, name)
        recipe.bind("_database", _connection_code(recipe, blob))
        with contextlib.closing(recipe.scope["_database"]):
            query = 'SELECT * FROM "{}"'.format(name.replace('"', '""'))
            # By way of Python objects, since long integers beside NULL would become floats.
            recipe.bind("_rows", f"_database.execute({query!r})")
            names_code = Expression("[column[0] for column in _rows.description]")
            rows = Expression("_rows.fetchall()")
            recipe.assign(call("pd.DataFrame", rows, columns=names_code, dtype="object"))
        recipe.lines.append("_database.close()")
        own = settings.for_part(name)
        settle_types(recipe, own)
        convert_columns(recipe, own)
        yield recipe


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
