"""This module tells of the keys that a database declares."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby

from ..origins import Key
from ..table import Column, Note, Table

PRIMARY = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
FOREIGN = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'


def with_sqlite_keys(tables: list[Table]) -> list[Table]:
    """`tables` are those of one file, which may be of any format."""
    if "sqlite3.connect(" not in tables[0].template or len(tables[0].paths) != 1:
        return tables
    # SQLite ignores the case of names.
    parts = {str(table.part).lower(): str(table.part) for table in tables}
    address = f"{tables[0].paths[0].absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:

        def primary(part: str) -> tuple[str, ...]:
            return tuple(name for (name,) in database.execute(PRIMARY, [part]))

        def keys(part: str) -> Iterator[Key]:
            if own := primary(part):
                yield Key(own)
            for _, rows in groupby(database.execute(FOREIGN, [part]), lambda row: row[0]):
                _, (target, *_), columns, theirs = zip(*rows, strict=True)
                target = parts.get(target.lower(), target)
                yield Key(columns, target, theirs if all(theirs) else primary(target))

        return [replace(table, keys=tuple(keys(str(table.part)))) for table in tables]
    return tables


def with_key_notes(tables: Sequence[Table]) -> list[Table]:
    """The tables have their variables by now, which keys and notes then call them by."""
    names = {(_database_of(table), table.part): table.name for table in tables}

    def noted(table: Table) -> Table:
        keys = tuple(
            replace(key, target=key.target and names.get((_database_of(table), key.target), ""))
            for key in table.keys
        )
        # A reference to a table that is not among these would only mislead.
        keys = tuple(
            key for key in keys if key.target != "" and set(key.columns) <= {*table.column_names}
        )
        return replace(table, keys=keys, notes=(*map(_note, keys), *table.notes))

    return [noted(table) if table.keys else table for table in tables]


def declared_joins(table: Table, other: Table) -> Iterator[tuple[Table, Column, Table, Column]]:
    """Give each column of `table` that refers to a column of `other`."""
    ours, theirs = ({column.name: column for column in side.columns} for side in (table, other))
    for key in table.keys:
        match key.columns, key.target_columns:
            case [own], [target] if key.target == other.name and own in ours and target in theirs:
                yield table, ours[own], other, theirs[target]


def _database_of(table: Table) -> object:
    return table.origin.address if table.origin else table.paths


def _note(key: Key) -> Note:
    own, theirs = (", ".join(map(repr, names)) for names in (key.columns, key.target_columns))
    column = None if key.columns[1:] else key.columns[0]
    names = None if column else own
    if key.target:
        return Note.of(column, "key", "foreign_key", names=names, table=key.target, theirs=theirs)
    return Note.of(column, "key", "primary_key", names=names)
