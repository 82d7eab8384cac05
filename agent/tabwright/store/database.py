"""The SQLite file is private to its user, migrated in order, and shared by many processes."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tabwright.errors import UnavailableError
from tabwright_common.private import make_home, restrict_access

BUSY_SECONDS = 60
NETWORK = re.compile(
    "nfs|cifs|smb|afp|afs|lustre|gpfs|ceph|gluster|beegfs|panfs|weka|sshfs|dav|rclone"
    "|9p|drvfs|virtiofs|vboxsf|vmhgfs"  # A virtual machine's view of its host's folders.
)

# Append only: a store's version is the number of these that it has been through.
MIGRATIONS: list[Sequence[str]] = [
    (
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, question TEXT NOT NULL,
            started TEXT NOT NULL, state TEXT NOT NULL, status TEXT NOT NULL,
            host TEXT NOT NULL, pid INTEGER NOT NULL, files TEXT NOT NULL, record TEXT NOT NULL)""",
        """CREATE TABLE calls (
            id INTEGER PRIMARY KEY, run TEXT NOT NULL, purpose TEXT NOT NULL, lane TEXT NOT NULL,
            model TEXT NOT NULL, system TEXT NOT NULL, messages TEXT NOT NULL,
            started TEXT NOT NULL, finished TEXT, reply TEXT, stop TEXT, error TEXT,
            input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL)""",
        """CREATE TABLE executions (
            id INTEGER PRIMARY KEY, run TEXT NOT NULL, purpose TEXT NOT NULL, lane TEXT NOT NULL,
            code TEXT NOT NULL, assumptions TEXT NOT NULL, scan TEXT NOT NULL,
            fingerprint TEXT NOT NULL, sandbox TEXT, started TEXT NOT NULL, finished TEXT,
            outcome TEXT, reason TEXT, stdout TEXT, stderr TEXT, seconds REAL)""",
        "CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE conversations (id TEXT PRIMARY KEY, head TEXT, updated TEXT NOT NULL)",
        "CREATE INDEX runs_by_start ON runs (started)",
        "CREATE INDEX calls_by_run ON calls (run)",
        "CREATE INDEX executions_by_run ON executions (run)",
    ),
]


class Database:
    """This is one connection, shared by the threads of a process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._guarded():
            make_home(path.parent)
            # SQLite gives its side files the mode of the main one.
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self._connection = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            # One damaged byte must cost one record, and not every query that meets it.
            self._connection.text_factory = lambda stored: stored.decode(errors="replace")
            self._choose_journal()
            self._migrate()
            # On Windows the side files take after their folder, which need not be private.
            for suffix in ("", "-wal", "-shm"):
                restrict_access(Path(f"{path}{suffix}"))

    def read(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._guarded():
            return self._connection.execute(sql, [_storable(v) for v in values]).fetchall()

    def each(self, sql: str) -> Iterator[sqlite3.Row]:
        """Give rows one at a time, for a query over more than memory should hold."""
        with self._guarded():
            yield from self._connection.execute(sql)

    def insert(self, table: str, *, on_conflict: str = "ABORT", **row: object) -> int:
        marks = ", ".join("?" * len(row))
        sql = f"INSERT OR {on_conflict} INTO {table} ({', '.join(row)}) VALUES ({marks})"
        with self._guarded():
            return (
                self._connection.execute(sql, [_storable(v) for v in row.values()]).lastrowid or 0
            )

    def update(self, table: str, row_id: object, **row: object) -> None:
        changes = ", ".join(f"{column} = ?" for column in row)
        self.read(f"UPDATE {table} SET {changes} WHERE id = ?", *row.values(), row_id)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guarded(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                raise UnavailableError(
                    f"The log at {self.path} cannot be used: {error}. Free space or move that "
                    "file away, or set TABWRIGHT_HOME to another folder."
                ) from error

    def _choose_journal(self) -> None:
        """A write-ahead log is quicker, but needs memory that only one computer can share."""
        mode, care = ("DELETE", "FULL") if _is_on_network(self.path) else ("WAL", "NORMAL")
        # Changing the journal mode ignores the busy time-out when two processes race to do it.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute(f"PRAGMA journal_mode = {mode}")
                break
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        self._connection.execute(f"PRAGMA synchronous = {care}")

    def _version(self) -> int:
        version: int = self.read("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise UnavailableError(
                f"The log at {self.path} was written by a newer tabwright. "
                "Upgrade, or set TABWRIGHT_HOME to another folder."
            )
        return version

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        with self.transaction():
            for statements in MIGRATIONS[self._version() :]:
                for statement in statements:
                    self._connection.execute(statement)
            self._connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _is_on_network(path: Path) -> bool:
    import psutil

    path = path.resolve()
    mounts = (m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint))
    mount = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    is_remote = mount and (NETWORK.search(mount.fstype) or "remote" in mount.opts.split(","))
    return bool(is_remote) or path.drive.startswith("\\\\")


def _storable(value: object) -> object:
    # A file name or an argument that is not valid UTF-8 arrives with lone surrogates.
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="backslashreplace").decode()
    return value
