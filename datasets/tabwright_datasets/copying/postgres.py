"""This module holds what is particular to PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from sqlalchemy import Connection

from ..addresses import Address
from .database import GLANCE_SECONDS
from .spooling import Fetch, Field, Kind

DRIVER, QUOTE = "postgresql+psycopg", '"'
DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 30, "application_name": "tabwright"}
# The server writes each value as text, by the name of its type. Any other type stays text.
TYPES: dict[str, tuple[Kind, str]] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid", "numeric"), ("number", "{}::text")),
    **dict.fromkeys(("float4", "float8"), ("float", "{}::text")),
    **dict.fromkeys(("date", "timestamp"), ("time", "{}::text")),
    "money": ("float", "{}::numeric::text"),
    "bool": ("boolean", "{}::text"),
    "timestamptz": ("instant", "({} AT TIME ZONE 'UTC')::text"),
    "interval": ("seconds", "extract(epoch FROM {})::text"),
    "inet": ("text", "abbrev({})"),
    "bytea": ("bytes", "{}"),
    "array": ("text", "to_json({})::text"),
}
TYPE_NAMES = (
    "SELECT oid::int8, CASE typcategory WHEN 'A' THEN 'array' ELSE typname::text END "
    "FROM pg_catalog.pg_type WHERE oid IN ({})"
)
FROM = "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
PLACE = "nullif(n.nspname, current_schema()), c.relname"
# A partition's rows are all in its parent, and would be counted twice.
READABLE = """c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')"""
LISTINGS = (
    f"""SELECT {PLACE}, obj_description(c.oid, 'pg_class'), c.relkind IN ('v', 'f')
    {FROM} WHERE {READABLE}""",
    f"""SELECT {PLACE}, attname, format_type(atttypid, atttypmod), col_description(c.oid, attnum)
    {FROM} JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    WHERE {READABLE} AND has_column_privilege(c.oid, attnum, 'SELECT') ORDER BY attnum""",
    f"""SELECT {PLACE}, k.oid, a.attname, nullif(m.nspname, current_schema()), t.relname, b.attname
    {FROM} JOIN pg_catalog.pg_constraint k ON conrelid = c.oid AND contype IN ('p', 'f')
    CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS pair(ours, theirs, position)
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = ours
    LEFT JOIN pg_catalog.pg_class t ON t.oid = confrelid
    LEFT JOIN pg_catalog.pg_namespace m ON m.oid = t.relnamespace
    LEFT JOIN pg_catalog.pg_attribute b ON b.attrelid = confrelid AND b.attnum = theirs
    WHERE {READABLE} ORDER BY contype DESC, k.oid, position""",
)


def connect_arguments(address: Address, query: dict[str, str], is_brief: bool) -> dict[str, object]:
    unset = {name: value for name, value in DEFAULTS.items() if name not in query}
    return {**unset, "client_encoding": "utf8"}


def begin_read_only(connection: Connection) -> None:
    connection.exec_driver_sql(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; "
        "SET LOCAL DateStyle = 'ISO'; SET LOCAL lock_timeout = '30s'; "
        "SET LOCAL cursor_tuple_fraction = 1; "
        # Or a scan starts where the last one stopped, and the same rows come in another order.
        "SET LOCAL synchronize_seqscans = off"
    )


def hurry(connection: Connection) -> None:
    connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{GLANCE_SECONDS}s'")


@contextmanager
def rows_of(connection: Connection, select: str) -> Iterator[tuple[list[Field], Fetch]]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    # A named cursor stays on the server, and takes a single statement that only reads.
    with driver.cursor("tabwright") as cursor:
        cursor.execute(select.encode())
        described = cursor.description or []
    codes = ", ".join(str(column.type_code) for column in described) or "0"
    names = dict(driver.execute(TYPE_NAMES.format(codes).encode()).fetchall())
    types = [TYPES.get(names[column.type_code], ("text", "{}::text")) for column in described]
    aliases = [f"c{number}" for number in range(len(types))]
    values = ", ".join(form.format(alias) for (_, form), alias in zip(types, aliases, strict=True))
    with driver.cursor("tabwright") as cursor:
        cursor.execute(f"SELECT {values} FROM ({select}\n) AS t({', '.join(aliases)})".encode())
        fields = [Field(c.name, kind) for c, (kind, _) in zip(described, types, strict=True)]
        yield fields, cursor.fetchmany


def is_refusal(error: BaseException) -> bool:
    """Only an answering server says FATAL. It does so too while it starts or stops."""
    text = str(error)
    return ("FATAL" in text and "database system is" not in text) or "fe_sendauth" in text


def is_loss(error: BaseException) -> bool:
    state = getattr(error, "sqlstate", None) or "08"
    return isinstance(error, psycopg.OperationalError) and state.startswith(("08", "57P"))
