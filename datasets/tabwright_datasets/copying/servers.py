"""This module talks to a database server. It sends only its own SQL and the user's queries."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote

from tabwright_common.text import shorten

from ..addresses import SERVERS, Address
from ..errors import CopyError, DataError, TooManyRowsError, UnreachableError
from .database import (
    Copied,
    Copier,
    Counter,
    Relation,
    Wanted,
    assembled,
    select,
)

if TYPE_CHECKING:
    from sqlalchemy import Connection


class Server:
    version = None

    def __init__(self, address: Address) -> None:
        self._address, self.address = address, address.public

    @property
    def _dialect(self) -> Any:
        """This module, `postgres` or `mysql`, holds what differs between servers."""
        extra = SERVERS[self._address.scheme]
        try:
            import_module("sqlalchemy")
            return import_module(f".{extra}", __package__)
        except ImportError:
            raise DataError(
                f"Reading {self.address} needs an extra: pip install 'tabwright[{extra}]'."
            ) from None

    def relations(self) -> list[Relation]:
        with self._connection(is_brief=True) as connection, self._errors("The list of tables"):
            return assembled(*(connection.exec_driver_sql(s).all() for s in self._dialect.LISTINGS))

    @contextmanager
    def snapshot(self) -> Iterator[Copier]:
        with self._connection(is_brief=False) as connection:
            yield partial(self._copy, connection)

    def _copy(self, connection: "Connection", wanted: Wanted, to: Path, count: Counter) -> Copied:
        from .spooling import spool

        relation, most, dialect, total = wanted.relation, wanted.most_rows, self._dialect, None
        label = f"The query {relation.name}" if relation.query else relation.part
        sql = select(relation, mark=dialect.QUOTE)
        with self._errors(label):
            if wanted.is_glance:
                dialect.hurry(connection)
            if not (wanted.may_stop or relation.is_view or relation.query):
                # Counting costs little beside copying, and finds a table too large at once.
                some = f"{select(relation, '1', dialect.QUOTE)} LIMIT {most + 1}"
                total = connection.exec_driver_sql(f"SELECT count(*) FROM ({some}) t").scalar_one()
                if total > most:
                    raise TooManyRowsError(label, most)
            if not relation.query:
                sql += f" LIMIT {most + 1}"
            with dialect.rows_of(connection, sql) as (columns, fetch):
                return spool(columns, fetch, to, wanted, label, lambda rows: count(rows, total))

    @contextmanager
    def _connection(self, is_brief: bool) -> Iterator["Connection"]:
        address, dialect = self._address, self._dialect
        from sqlalchemy import URL, NullPool, create_engine

        try:
            query = dict(parse_qsl(address.query))
            user, host, name = address.user, address.host, unquote(address.path)
            arguments = dialect.connect_arguments(address, query, is_brief)
            url = URL.create(
                dialect.DRIVER,
                user or None,
                address.password or None,
                host or None,
                address.port,
                name or None,
                query,
            )
            engine = create_engine(url, poolclass=NullPool, connect_args=arguments)
            connection = engine.connect().execution_options(no_parameters=True)
        except Exception as error:
            raise self._not_connected(getattr(error, "orig", error)) from None
        try:
            with self._errors("The database"):
                dialect.begin_read_only(connection)
            yield connection
        finally:
            # Nothing was written, so there is nothing to roll back, and the server may be gone.
            with suppress(Exception):
                connection.invalidate()
                connection.close()

    def _not_connected(self, error: BaseException) -> DataError:
        said = self._said(error)
        if self._dialect.is_refusal(error):
            refused = f"{self.address} refused the login ({said})."
            if self._address.is_logged and not self._address.password:
                # Earlier copies will do, as they do when the server is down.
                way_out = "No password is ever kept, so give the address again with it."
                return UnreachableError(f"{refused} {way_out}")
            return CopyError(f"{refused} Check the user, the password and the database's name.")
        if self._dialect.is_loss(error):
            return UnreachableError(
                f"{self.address} cannot be reached ({said}). "
                "Check the host and the port, and that the server is running."
            )
        return DataError(f"{self.address} cannot be opened ({said}). Check the address.")

    @contextmanager
    def _errors(self, label: str) -> Iterator[None]:
        """A driver's error is never chained, since it may hold the address."""
        try:
            yield
        except (DataError, OSError):
            raise
        except Exception as error:
            cause = getattr(error, "orig", error)
            said = self._said(cause)
            if self._dialect.is_loss(cause):
                raise UnreachableError(
                    f"{label} was not copied: the connection to {self.address} was lost ({said}). "
                    "Try again."
                ) from None
            raise DataError(
                f"{label} cannot be read from {self.address} ({said}). "
                "Check it in the database, and your rights to it."
            ) from None

    def _said(self, error: BaseException) -> str:
        text = str(error.args[-1] if error.args else "").strip() or type(error).__name__
        line = self._address.scrubbed(text).splitlines()[0].rpartition("failed: ")[2]
        return shorten(" ".join(line.removeprefix("FATAL:").split()), 240).rstrip(".")
