"""A Parquet file is read where it is, with the types that it has. An Arrow file is copied."""

from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from tabwright_common.parquet import number_keys, parquet_files
from tabwright_common.sql import quoted

from ..errors import DataError
from ..reading.columns.convert import convert_columns
from ..reading.columns.typed import settle_types
from ..reading.formats.partitioned import FOLDER_HELPER, folder_notes
from ..reading.recipe import Recipe
from ..reading.rules import apply_fixes
from ..reading.settings import FileSettings
from ..sql_engine import Connection, Relation, as_python, read_parquet, write_parquet
from ..table import TABLE_SLOT as TABLE, Note, path_slot
from .profiling import take_sample
from .streamed import Streamed
from .text_source import escaped_path
from .translating import SqlColumn, SqlTable, translate

CHANGING_RULES = {"strip", "replace", "missing", "type", "format"}


def stream_arrow(path: Path, index: int, scratch: Path) -> Streamed:
    target = scratch / f"{index}.parquet"
    with pa.OSFile(str(path)) as file:
        batches = pa.ipc.open_file(file)
        with pq.ParquetWriter(target, batches.schema) as writer:
            for number in range(batches.num_record_batches):
                writer.write_batch(batches.get_batch(number))
    opened = f"pyarrow.dataset.dataset({path_slot(index)}, format='arrow')"
    return Streamed(target, [f"{TABLE} = duckdb.from_arrow({opened})"], imports={"pyarrow.dataset"})


def stream_parquet(path: Path, index: int) -> Streamed:
    streamed = Streamed(path, [])
    if not path.is_dir():
        source = escaped_path(path, path_slot(index), streamed)
        streamed.lines.append(f"{TABLE} = duckdb.read_parquet({source}, hive_partitioning=False)")
        return streamed
    streamed.imports |= {"glob", "pathlib"}
    streamed.helpers.add(FOLDER_HELPER)
    streamed.lines += [
        f"_files = [glob.escape(str(file)) for file in part_files({path_slot(index)})]",
        f"{TABLE} = duckdb.read_parquet(_files, hive_partitioning=True, union_by_name=True)",
    ]
    if keys := list(map(quoted, number_keys(parquet_files(path), path))):
        casts = ", ".join(f"CAST({key} AS BIGINT) AS {key}" for key in keys)
        streamed.lines.append(f"{TABLE} = {TABLE}.select({f'* REPLACE ({casts})'!r})")
    streamed.notes += folder_notes(path)
    return streamed


def settle_columns(
    database: Connection, streamed: Streamed, settings: FileSettings, row_bytes: float, target: Path
) -> None:
    """Apply the dictionary, which takes a copy, and say which other texts could be converted."""
    table = read_parquet(database, streamed.path)
    ruled = [name for name in table.columns if CHANGING_RULES & settings.column(name).keys()]
    kinds = dict(zip(table.columns, map(str, table.types), strict=True))
    if not (judged := [n for n in kinds if kinds[n] == "VARCHAR" or n in ruled]):
        return
    part = table.select(", ".join(map(quoted, judged)))
    sample = take_sample(part, len(table), row_bytes, stretches=2).to_pandas(date_as_object=False)
    recipe = Recipe([])
    recipe.scope["table"] = sample.copy()
    settings = replace(settings, rules={**settings.rules, "drop_duplicates": False})
    settle_types(recipe, settings)
    convert_columns(recipe, settings)
    apply_fixes(recipe, settings)
    for name in (name for name in judged if name not in ruled and name in recipe.frame):
        kind = recipe.frame[name].dtype.kind
        if kind in "ifM" and recipe.frame[name].count():
            streamed.notes.append(Note.of(name, "mixed", "stored_as_text", are_dates=kind == "M"))
    stored = {name: SqlColumn(quoted(name), is_text=kinds[name] == "VARCHAR") for name in judged}
    columns = translate(recipe.lines, SqlTable(stored))
    if not (ruled := [n for n in ruled if n in columns and columns[n].plain() != quoted(n)]):
        return
    changes = (f"{columns[name].plain()} AS {quoted(name)}" for name in ruled)
    selection = "* REPLACE ({})".format(",\n".join(changes))
    streamed.lines.append(f"{TABLE} = {TABLE}.select({as_python(selection)})")
    streamed.notes += [Note.of(name, "cleaned", "read_by_rules") for name in ruled]
    try:
        rewrite(streamed, table.select(selection), row_bytes, target)
    except (duckdb.ConversionException, duckdb.InvalidInputException) as error:
        raise DataError(
            f"A value in {' or '.join(map(repr, ruled))} does not fit what the dictionary says "
            f"({str(error).splitlines()[0][:160]}). List it as missing there, or correct the rule."
        ) from None


def rewrite(streamed: Streamed, rows: Relation, row_bytes: float, target: Path) -> None:
    write_parquet(rows, target, row_bytes)
    if streamed.path.parent == target.parent:
        streamed.path.unlink()
    streamed.path = target
