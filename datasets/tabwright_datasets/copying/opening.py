"""This module gives the tables of each source that is an address or a database."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..addresses import SERVERS, WEB
from ..catalog.sources import Source, unpacked_name
from ..errors import DataError
from ..origins import Origin
from ..readers import DUCKDB, SQLITE, Reader, reader_of, reader_of_suffix
from ..table import Table
from .copying_shelf import CopyingShelf


def downloaded(source: Source, shelf: CopyingShelf) -> Source:
    """Give a source on the web the path of its copy. Any other is given back as it is."""
    if not source.address or source.address.scheme not in WEB:
        return source
    from .downloads import download

    path, origin = download(source.address, shelf.cache, shelf.options.refresh, shelf.progress)
    name = (
        source.name if source.named_by_caller else unpacked_name(path.name.partition(".")[2]).stem
    )
    return replace(source, name=name, path=path, origin=origin)


def is_copied(source: Source) -> bool:
    """Tell whether its tables are catalogued, and copied one by one."""
    return _is_server(source) or _database_reader(source) is DUCKDB


def check_queries(sources: Sequence[Source], is_rerun: bool) -> None:
    """Earlier code may be rerun on a file that stands in for the result of a query."""
    count = sum(_is_server(source) or bool(_database_reader(source)) for source in sources)
    if count > 1:
        raise DataError(f"`query=` is for one database, and {count} were given. Name only one.")
    if not count and not is_rerun:
        raise DataError("`query=` needs a database: an address, or a SQLite or DuckDB file.")


def database_tables(source: Source, shelf: CopyingShelf) -> list[Table]:
    if source.path is None:
        from .servers import Server

        assert source.address
        return shelf.catalog(Server(source.address), is_logged=source.address.is_logged)
    from .duckdb_files import DuckDBFile

    origin = source.origin or Origin(str(source.path))
    database = DuckDBFile(source.path, origin.address, shelf.cache.folder)
    return [replace(t, label=source.label) for t in shelf.catalog(database, as_of=origin.as_of)]


def from_origin(tables: list[Table], source: Source) -> list[Table]:
    """The tables of a download have no file of the user's, like those of standard input."""
    if source.origin is None:
        return tables
    return [replace(t, paths=(), copy_path=source.path, origin=source.origin) for t in tables]


def _is_server(source: Source) -> bool:
    return source.address is not None and source.address.scheme in SERVERS


def _database_reader(source: Source) -> Reader | None:
    path: Path | None = source.path
    # In a folder of thousands of files, only those named as databases are opened to see.
    if path is None or (source.label and reader_of_suffix(path.suffix) not in (SQLITE, DUCKDB)):
        return None
    # Closing a file drops this process's locks on it, which the caller's own connection may hold.
    if path.suffix.lower() in DUCKDB.suffixes:
        return DUCKDB
    try:
        with path.open("rb") as file:
            reader = reader_of("", file.read(16))
    except OSError:  # Reading it will say why.
        return None
    return reader if reader in (SQLITE, DUCKDB) else None
