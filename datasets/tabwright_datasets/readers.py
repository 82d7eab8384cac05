"""This registry lists the file formats. To add one, give it a `Reader` here or in a plugin."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tabwright_common.plugins import Registry


@dataclass(frozen=True, slots=True)
class Reader:
    """This is a file format. Make one with `Reader.from_function`."""

    recipes: Callable[[Any, Any], Iterable[Any]]
    """It takes a `Blob` and `FileSettings`, and gives a `Recipe` for each table."""
    suffixes: Sequence[str]
    signatures: tuple[bytes, ...] = ()
    """A file that starts with one of these is of this format, whatever its name."""
    source: str = ""
    """A plugin's code is part of the cache's key, so that a new version reads again."""

    @classmethod
    def from_function(cls, read: Callable[[str], Any], suffixes: Sequence[str]) -> "Reader":
        """`read(path)` gives a DataFrame. Notebooks get its source, so it holds its own imports."""
        recipes, lowered = _late("function:read_with"), [suffix.lower() for suffix in suffixes]
        return cls(lambda *file: recipes(read, *file), lowered, source=inspect.getsource(read))


def _late(name: str) -> Callable[..., Iterable[Any]]:
    """Import a format's module, and with it pandas, only when a file needs it."""
    return lambda *file: resolve_name(f"{__package__}.reading.formats.{name}")(*file)


TEXT = Reader(
    _late("text:read_text"), (".csv", ".tsv", ".tab", ".psv", ".txt", ".json", ".jsonl", ".ndjson")
)
WORKBOOK = Reader(
    _late("workbook:read_workbook"),
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    (b"\xd0\xcf\x11\xe0", b"PK\3\4", b"PK\5\6"),
)
SQLITE = Reader(
    _late("databases:read_sqlite"), (".sqlite", ".sqlite3", ".db"), (b"SQLite format 3\0",)
)
COLUMNAR = Reader(
    _late("databases:read_columnar"),
    (".parquet", ".pq", ".feather", ".arrow"),
    (b"PAR1\x15", b"ARROW1\0"),
)
ARROW_STREAM = Reader(_late("databases:read_arrow_stream"), (".arrows", ".ipc"), (b"\xff" * 4,))
DUCKDB = Reader(_late("databases:refuse_duckdb"), (".duckdb", ".ddb"))
STATA = Reader(
    _late("statistical:read_stata"),
    (".dta",),
    (b"<stata_dta>", *(bytes([n, order, 1]) for n in range(102, 116) for order in (0, 1, 2))),
)
SPSS = Reader(_late("statistical:read_spss"), (".sav", ".zsav", ".por"), (b"$FL2@(#)", b"$FL3@(#)"))
SAS = Reader(
    _late("statistical:read_sas"),
    (".sas7bdat", ".xpt"),
    (bytes(12) + b"\xc2\xea\x81\x60", b"HEADER RECORD***"),
)
HTML = Reader(_late("html:read_html"), (".html", ".htm"))
READERS: Registry[Reader] = Registry(
    "tabwright.readers",
    {
        name: f"{__name__}:{name.upper()}"
        for name in (
            *("text", "workbook", "sqlite", "columnar", "arrow_stream", "html"),
            *("duckdb", "stata", "spss", "sas"),
        )
    },
    lambda plugin: isinstance(plugin, Reader),
)


@cache
def reader_of_suffix(suffix: str) -> Reader | None:
    """Ours go first, so the usual files never wait for plugins to be looked up."""
    for readers in (READERS.ours, READERS.plugins):
        for reader in readers().values():
            if suffix.lower() in reader.suffixes:
                return reader
    return None


def plugin_versions(paths: Iterable[Path]) -> list[str]:
    return [reader.source for path in paths if (reader := reader_of_suffix(path.suffix))]


def reader_of(suffix: str, head: bytes) -> Reader:
    """Our formats are told by their bytes, since files are often named for another one."""
    named, ours = reader_of_suffix(suffix), READERS.ours().values()
    if named and (named not in ours or named is HTML):
        return named
    if is_duckdb(head):
        return DUCKDB
    # SPSS's portable files are text, and start with anything.
    fallback = SPSS if suffix.lower() == ".por" else TEXT
    return next((reader for reader in ours if head.startswith(reader.signatures)), fallback)


def is_duckdb(head: bytes) -> bool:
    """Its mark is followed by a version number, whose last bytes no text has."""
    return head[8:12] == b"DUCK" and head[14:16] == bytes(2)
