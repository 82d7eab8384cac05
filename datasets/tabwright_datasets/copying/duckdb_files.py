"""This module lists and copies the tables of a DuckDB file, which may be far larger than memory."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tabwright_common.files import DRAFT_PREFIX
from tabwright_common.sql import literal
from tabwright_common.text import shorten

from ..cache import signature
from ..errors import DataError, TooManyRowsError
from ..table import Note
from ..worker.calling import Task, in_worker
from .database import (
    GLANCE_SECONDS,
    Copied,
    Copier,
    Counter,
    Relation,
    Wanted,
    assembled,
    quoted,
    select,
)

MEMORY, VIEW_SECONDS = "512MB", 600
# The user wrote the query, and can stop it.
QUERY_SECONDS = 24 * 3600
OWN = "WHERE database_name = current_database()"
PLACE = "nullif(schema_name, 'main')"
LISTINGS = (
    f"""SELECT {PLACE}, table_name, comment, false FROM duckdb_tables() {OWN} UNION ALL
    SELECT {PLACE}, view_name, comment, true FROM duckdb_views() {OWN} AND NOT internal""",
    f"""SELECT {PLACE}, table_name, column_name, split_part(data_type, '(', 1), comment
    FROM duckdb_columns() {OWN} ORDER BY column_index""",
    f"""SELECT {PLACE}, table_name, constraint_index, unnest(constraint_column_names), {PLACE},
    referenced_table, unnest(referenced_column_names) FROM duckdb_constraints() {OWN}
    AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')""",
)
AS_THEY_ARE = {"boolean", "tinyint", "smallint", "integer", "bigint", "float", "double", "decimal"}
AS_THEY_ARE |= {"utinyint", "usmallint", "uinteger", "blob"}
NESTED = ("list", "array", "struct", "map", "union")
RESERVED = ("main", "memory", "system", "temp")


class DuckDBFile:
    def __init__(self, path: Path, address: str, scratch: Path) -> None:
        self._path, self.address, self._scratch = path, address, scratch
        self._label = path.name if address == str(path) else address

    @property
    def version(self) -> object:
        files = (self._path, Path(f"{self._path.resolve()}.wal"))
        return [signature(file) for file in files if file.exists()]

    def relations(self) -> list[Relation]:
        return list(in_worker(self._task(), "copying.duckdb_files:DuckDBFile._listed", self))

    @contextmanager
    def snapshot(self) -> Iterator[Copier]:
        """A copy is kept under the file's `version`, so no transaction need span the tables."""

        def copy(wanted: Wanted, to: Path, count: Counter) -> Copied:
            count(0, None)
            task = self._task(QUERY_SECONDS if wanted.relation.query else VIEW_SECONDS)
            target = "copying.duckdb_files:DuckDBFile._copied"
            # The folder goes even if the worker is killed.
            with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=self._scratch) as folder:
                own = DuckDBFile(self._path, self.address, Path(folder))
                copied: Copied = in_worker(task, target, own, wanted, to)
            return copied

        yield copy

    def _task(self, seconds: float = 0) -> Task:
        return Task(self._label, self._path.stat().st_size, more_seconds=seconds)

    def _listed(self) -> list[Relation]:
        with self._connection() as (connection, _), self._errors(self._label):
            return assembled(*(connection.execute(sql).fetchall() for sql in LISTINGS))

    def _copied(self, wanted: Wanted, to: Path) -> Copied:
        with self._connection() as (connection, folder):
            return self._copy(connection, folder / "copy.parquet", wanted, to)

    def _copy(self, connection: Any, draft: Path, wanted: Wanted, to: Path) -> Copied:
        from pyarrow.parquet import read_metadata

        relation = wanted.relation
        label = (
            f"The query {relation.name}" if relation.query else f"{relation.part} in {self._label}"
        )
        # A table ends where its file does. A view is code, and may never end.
        is_capped = wanted.is_glance or relation.is_view or bool(relation.query)
        timer = threading.Timer(
            GLANCE_SECONDS if wanted.is_glance else VIEW_SECONDS, connection.interrupt
        )
        timer.daemon = True
        if is_capped and not relation.query:
            timer.start()
        try:
            with self._errors(label):
                rows = connection.sql(f"SELECT * FROM ({select(relation)}\n)")
                rows = rows.limit(wanted.most_rows + 1) if is_capped else rows
                names, kinds = rows.columns, [kind.id for kind in rows.types]
                values = [_portable(quoted(n), kind) for n, kind in zip(names, kinds, strict=True)]
                listed = ", ".join(
                    f"{v} AS {quoted(n)}" for v, n in zip(values, names, strict=True)
                )
                rows.project(listed).write_parquet(str(draft), use_tmp_file=False)
                total = read_metadata(draft).num_rows
                if total > wanted.most_rows and is_capped and not wanted.may_stop:
                    raise TooManyRowsError(label, wanted.most_rows)
                times = {n: v for n, v in zip(names, values, strict=True) if "isfinite" in v[:20]}
                counts = ", ".join(f"count({quoted(n)}) - count({v})" for n, v in times.items())
                lost = rows.aggregate(counts).fetchall()[0] if times else ()
        finally:
            timer.cancel()
        draft.replace(to)
        notes = [
            Note.of(name, "missing", "times_lost", n=n)
            for name, n in zip(times, lost, strict=True)
            if n
        ]
        notes += [
            Note.of(name, "unit", "in_seconds")
            for name, kind in zip(names, kinds, strict=True)
            if kind == "interval"
        ]
        texts = [n for n, value in zip(names, values, strict=True) if value.endswith("::VARCHAR")]
        return Copied(total, notes, texts)

    @contextmanager
    def _connection(self) -> Iterator[tuple[Any, Path]]:
        """The file's views are a stranger's code, so they reach no other file and no network."""
        import duckdb

        with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=self._scratch) as folder:
            settings: dict[str, Any] = {"memory_limit": MEMORY, "temp_directory": folder}
            settings |= {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
            connection = duckdb.connect(":memory:", config=settings)
            try:
                with self._errors(self._label):
                    path, allowed = literal(self._path), literal([folder])
                    name = quoted(self._path.stem if self._path.stem not in RESERVED else "data")
                    connection.execute(
                        f"ATTACH {path} AS {name} (TYPE duckdb, READ_ONLY); USE {name}; "
                        f"SET TimeZone = 'UTC'; SET allowed_directories = {allowed}; "
                        "SET enable_external_access = false; "
                        "SET python_enable_replacements = false; "
                        "SET enable_progress_bar = false; SET lock_configuration = true"
                    )
                yield connection, Path(folder)
            finally:
                with suppress(duckdb.Error):
                    connection.close()

    @contextmanager
    def _errors(self, label: str) -> Iterator[None]:
        import duckdb

        try:
            yield
        except duckdb.InterruptException:
            raise DataError(f"{label} takes too long. Ask for it with `query=NAME=SQL`.") from None
        except duckdb.PermissionException:
            raise DataError(
                f"{label} reads something outside the database, which is not allowed. "
                "Name that file itself."
            ) from None
        except duckdb.Error as error:
            said = shorten(str(error).splitlines()[0], 240).rstrip(".")
            if "lock on file" in said or "already attached" in said:
                raise DataError(
                    f"{label} is open for writing in a program. Close it there."
                ) from None
            raise DataError(f"{label} cannot be read ({said}). Check it in DuckDB.") from None


def _portable(column: str, kind: str) -> str:
    """Give an expression of a type that Parquet and pandas both hold."""
    if kind in AS_THEY_ARE:
        return column
    if kind in ("hugeint", "uhugeint", "ubigint"):
        return f"{column}::DECIMAL(38, 0)"
    if kind == "date" or kind.startswith("timestamp"):
        cast = "TIMESTAMPTZ" if "zone" in kind else "TIMESTAMP"
        is_real = f"isfinite({column}) AND year({column}) BETWEEN 1 AND 9999"
        return f"CASE WHEN {is_real} THEN {column}::{cast} END"
    if kind == "interval":
        return f"epoch({column})"
    return f"to_json({column})::VARCHAR" if kind in NESTED else f"{column}::VARCHAR"
