"""These functions look through all the rows of a table on disk, for `clean`."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabwright_common.files import DRAFT_PREFIX
from tabwright_common.sql import literal, quoted

from ..errors import as_data_error
from ..sql_engine import Relation, connect, engine_errors, one_row, read_parquet, write_parquet
from ..table import Column, Table
from .translating import SqlColumn


@contextlib.contextmanager
def opened(table: Table) -> Iterator[Relation]:
    cache = table.profiled_path.parent
    with (
        as_data_error(cache),
        tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=cache) as scratch,
        engine_errors(table.name),
        connect(Path(scratch)) as database,
    ):
        yield read_parquet(database, table.arrow_path)


def repeated_rows(rows: Relation, most: int) -> tuple[int, list[list[Any]]]:
    """Count the rows that repeat another, and give a few."""
    names = ", ".join(map(quoted, rows.columns))
    texts = ", ".join(f"CAST({quoted(name)} AS VARCHAR)" for name in rows.columns)
    # Grouping hashes first keeps all but a few rows out of memory.
    shared = f"SELECT hash({names}) FROM given GROUP BY ALL HAVING count(*) > 1"
    repeats = rows.query(
        "given",
        f"SELECT count(*) - 1 AS repeats, [{texts}] "
        f"AS cells FROM given WHERE hash({names}) IN ({shared}) GROUP BY cells HAVING repeats > 0",
    )
    assert repeats is not None
    count, examples = one_row(repeats, ["sum(repeats)", f"min(cells, {most})"])
    return count or 0, examples or []


def value_counts(rows: Relation, column: Column, most: int) -> dict[str, int]:
    """Count each value. Of a column with more than `most`, count those with spaces around them."""
    name = quoted(column.name)
    is_padded = f"{name} <> {SqlColumn(name).strip().sql}"
    is_few = column.distinct is not None and column.distinct <= most
    values = rows.filter(f"{name} IS NOT NULL" if is_few else is_padded)
    return dict(values.aggregate(f"{name}, count(*)", name).limit(20 * most).fetchall())


def count_codes(rows: Relation, column: Column) -> int:
    cell = f"CAST({quoted(column.name)} AS DATE)" if column.type == "date" else quoted(column.name)
    codes = ", ".join(literal(code) for code, _ in column.sentinels)
    return len(rows.filter(f"{cell} IN ({codes})"))


def save_parquet(table: Table, path: Path) -> None:
    with opened(table) as rows:
        write_parquet(rows, path, table.memory_bytes / max(1, table.rows))
