"""This module holds what is particular to MySQL and MariaDB."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import SSCursor
from sqlalchemy import Connection

from ..addresses import Address
from .database import GLANCE_SECONDS
from .spooling import Fetch, Field, Kind

DRIVER, QUOTE = "mysql+pymysql", "`"
BRIEF_SECONDS, PATIENT_SECONDS = 15, 3600
PLACE = "nullif(table_schema, database()), table_name"
# An address that names no database stands for all of them.
OWN = """(table_schema = database() OR database() IS NULL
AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys'))"""
LISTINGS = (
    f"""SELECT {PLACE}, if(table_type = 'VIEW', '', table_comment), table_type = 'VIEW'
    FROM information_schema.tables WHERE {OWN} AND table_type <> 'SEQUENCE'""",
    f"""SELECT {PLACE}, column_name, data_type, column_comment FROM information_schema.columns
    WHERE {OWN} AND privileges LIKE '%select%' ORDER BY ordinal_position""",
    f"""SELECT {PLACE}, constraint_name, column_name, nullif(referenced_table_schema, database()),
    referenced_table_name, referenced_column_name FROM information_schema.key_column_usage
    WHERE {OWN} AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
    ORDER BY 1, 2, constraint_name <> 'PRIMARY', 3, ordinal_position""",
)
_NAMES: dict[Kind, str] = {
    "number": "TINY SHORT INT24 LONG LONGLONG YEAR DECIMAL NEWDECIMAL",
    "float": "FLOAT DOUBLE",
    "time": "DATE NEWDATE DATETIME TIMESTAMP",
    "clock": "TIME",
    "bits": "BIT",
}
KINDS = {getattr(FIELD_TYPE, n): kind for kind, names in _NAMES.items() for n in names.split()}
REFUSALS = (1044, 1045, 1049, 1130, 1698, 1862, 3118, 4151)
LOSSES = (0, 1053, 1927, 2002, 2003, 2006, 2013, 4031)


def connect_arguments(address: Address, query: dict[str, str], is_brief: bool) -> dict[str, object]:
    """The driver has one time-out for all reading, the server's greeting included."""
    defaults: dict[str, object] = {
        "connect_timeout": 10,
        "read_timeout": BRIEF_SECONDS if is_brief else PATIENT_SECONDS,
    }
    # These are the places where the mysql command looks for a password.
    if not address.password and "password" not in query and "passwd" not in query:
        if password := os.environ.get("MYSQL_PWD"):
            defaults["password"] = password.encode()
        elif os.path.isfile(settings := os.path.expanduser("~/.my.cnf")):
            defaults["read_default_file"] = settings
    unset = {name: value for name, value in defaults.items() if name not in query}
    # The driver would encode a password as Latin-1.
    given = query.get("password", address.password)
    return unset | ({"password": given.encode()} if given else {})


def begin_read_only(connection: Connection) -> None:
    # For the session, since some statements end a transaction and go on outside it.
    connection.exec_driver_sql("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    connection.exec_driver_sql("SET SESSION lock_wait_timeout = 30")
    connection.exec_driver_sql("START TRANSACTION WITH CONSISTENT SNAPSHOT")


def hurry(connection: Connection) -> None:
    is_maria = getattr(connection.dialect, "is_mariadb", False)
    name, scale = ("max_statement_time", 1) if is_maria else ("max_execution_time", 1000)
    connection.exec_driver_sql(f"SET SESSION {name} = {GLANCE_SECONDS * scale}")


@contextmanager
def rows_of(connection: Connection, select: str) -> Iterator[tuple[list[Field], Fetch]]:
    driver: Any = connection.connection.driver_connection
    # Without decoders, each value arrives as the text that the server wrote.
    decoders, driver.decoders = driver.decoders, {}
    cursor = driver.cursor(SSCursor)
    try:
        cursor.execute(select)
        described = cursor.description or ()
        yield (
            [Field(name, KINDS.get(code, "text")) for name, code, *_ in described],
            cursor.fetchmany,
        )
        cursor.close()
    except BaseException:
        # The driver would read all the remaining rows before it let go of them.
        if driver._result:
            driver._result.unbuffered_active = False
        cursor.connection = None
        raise
    finally:
        driver.decoders = decoders


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, pymysql.Error) and error.args[0] in REFUSALS


def is_loss(error: BaseException) -> bool:
    return isinstance(error, pymysql.Error) and error.args[0] in LOSSES
