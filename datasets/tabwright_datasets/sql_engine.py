"""This module opens DuckDB on the host. No model's SQL runs here."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import duckdb

from tabwright_common.parquet import parquet_files, parquet_scan

from .errors import DataError

Connection: TypeAlias = duckdb.DuckDBPyConnection
Relation: TypeAlias = duckdb.DuckDBPyRelation

LEAST_MEMORY, MOST_MEMORY = 384 << 20, 2 << 30
BYTES_PER_THREAD = 192 << 20
ROW_GROUP_BYTES, ROW_GROUP_ROWS = 24 << 20, 122_880


@contextlib.contextmanager
def connect(scratch: Path | None = None, room: int = 0) -> Iterator[Connection]:
    memory = min(max(room, LEAST_MEMORY), MOST_MEMORY)
    config: dict[str, Any] = {
        "memory_limit": f"{memory}B",
        "threads": min(os.cpu_count() or 1, memory // BYTES_PER_THREAD),
        "temp_directory": str(scratch / "spill") if scratch else "",
        "enable_external_file_cache": False,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    with duckdb.connect(config=config) as database:
        database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        database.execute("SET parquet_metadata_cache = true")
        yield database


@contextlib.contextmanager
def engine_errors(label: str) -> Iterator[None]:
    """Ctrl-C, or a lack of memory or of disk space, is no fault of the file."""
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise DataError(f"{label} cannot be streamed in this memory. Raise `memory=`.") from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    except (duckdb.Error, OSError) as error:
        if "No space left" not in str(error):
            raise
        raise DataError(
            f"The disk filled up while {label} was copied to the cache. Free some space, "
            "or set TABWRIGHT_HOME to a folder on a larger disk."
        ) from None


def read_parquet(database: Connection, path: Path) -> Relation:
    """Read a file or a folder as a kernel does."""
    return database.sql(f"FROM {parquet_scan(path, parquet_files(path))}")


def write_parquet(rows: Relation, target: Path, row_bytes: float) -> None:
    """Each thread holds a row group in memory, so wide rows make shorter groups."""
    size = int(min(ROW_GROUP_ROWS, max(2_048, ROW_GROUP_BYTES / max(1, row_bytes))))
    rows.to_parquet(str(target), row_group_size=size)


def one_row(rows: Relation, expressions: list[str]) -> tuple[Any, ...]:
    return rows.aggregate(", ".join(expressions)).fetchall()[0]


def as_python(sql: str) -> str:
    """Write SQL as a Python string that keeps its lines."""
    lines = (repr(f"{line}\"'")[1:-4].replace("\\'", "'") for line in sql.split("\n"))
    body = "".join(f"    {line}\n" for line in lines).replace('"""', '""\\"')
    return f'"""\n{body}"""'
