"""Real database servers, a web server and a faulty line, all on loopback."""

import contextlib
import glob
import http.server
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psycopg
import pymysql
import pytest
from pymysql.constants import CLIENT

from harness import wait_until

MARKER = "Zq7marker"
PASSWORD = f"{MARKER}@a/b:c%{MARKER}"
_numbers = itertools.count()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


def _program(name, package, *folders):
    path = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"], "/usr/sbin"]))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {name}: install {package}")
    return path


@dataclass
class Database:
    """Its owner may write, so that only tabwright's own care keeps it unchanged."""

    scheme: str
    port: int
    name: str
    log: Path

    def address(self, password=PASSWORD, port=None):
        login = f"ann:{quote(password, safe='')}" if password else "ann"
        return f"{self.scheme}://{login}@127.0.0.1:{port or self.port}/{self.name}"

    def run(self, script):
        place = {"host": "127.0.0.1", "port": self.port, "user": "ann", "password": PASSWORD}
        if self.scheme == "postgresql":
            connection = psycopg.connect(**place, dbname=self.name or "postgres", autocommit=True)
        else:
            flags = {"client_flag": CLIENT.MULTI_STATEMENTS, "autocommit": True}
            connection = pymysql.connect(**place, database=self.name or None, **flags)
        with connection, connection.cursor() as cursor:
            cursor.execute(script)
            while cursor.nextset():
                pass

    def fresh(self, script=""):
        self.run(f"CREATE DATABASE {(name := f'shop{next(_numbers)}')}")
        database = Database(self.scheme, self.port, name, self.log)
        if script:
            database.run(script)
        return database

    def series(self, count):
        """Give a table expression with the numbers from 1 in the column `seq`."""
        is_postgres = self.scheme == "postgresql"
        return f"generate_series(1, {count}) AS seq" if is_postgres else f"seq_1_to_{count}"


@contextlib.contextmanager
def _running(scheme, commands, stop):
    # Neither server runs as root, and pytest's own folders are closed to other users.
    folder, port = Path(tempfile.mkdtemp(prefix="tabwright-test-")), free_port()
    who = {"user": "nobody"} if os.geteuid() == 0 else {}
    try:
        if who:
            shutil.chown(folder, **who)
        prepare, serve = commands(folder, port)
        subprocess.run(prepare, check=True, capture_output=True, cwd=folder, **who)
        with (folder / "log").open("a") as log:
            shutil.chown(folder / "log", **who or {"user": os.geteuid()})
            server = subprocess.Popen(serve, stdout=log, stderr=log, cwd=folder, **who)
        try:
            database = Database(scheme, port, "", folder / "log")

            def is_up():
                assert server.poll() is None, database.log.read_text()
                with contextlib.suppress(psycopg.OperationalError, pymysql.OperationalError):
                    database.run("SELECT 1")
                    return True

            wait_until(is_up, 120)
            yield database
        finally:
            server.send_signal(stop)
            server.wait(60)
    finally:
        shutil.rmtree(folder)


def postgres():
    initdb = _program("initdb", "postgresql", *sorted(glob.glob("/usr/lib/postgresql/*/bin")))

    def commands(folder, port):
        (folder / "password").write_text(PASSWORD)
        prepare = [initdb, "-D", "data", "-U", "ann", "--pwfile=password", "-A", "scram-sha-256"]
        serve = [Path(initdb).with_name("postgres"), "-D", "data", "-F", "-p", str(port), "-k", ""]
        return (
            [*prepare, "-E", "UTF8", "--no-locale", "--no-sync"],
            [*serve, "-h", "127.0.0.1", "-c", "log_statement=all"],
        )

    return _running("postgresql", commands, signal.SIGQUIT)


def mariadb():
    install = _program("mariadb-install-db", "mariadb-server")
    server = _program("mariadbd", "mariadb-server")

    def commands(folder, port):
        user = f"CREATE USER ann IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO ann;\n"
        (folder / "start.sql").write_text(user)
        shared = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        shared += ["--skip-name-resolve", "--innodb-flush-method=nosync", "--skip-sync-frm"]
        serve = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
        serve += [f"--init-file={folder}/start.sql", "--character-set-server=utf8mb4"]
        serve += ["--general-log", f"--general-log-file={folder}/log"]
        return [install, *shared, "--skip-test-db"], [server, *shared, *serve]

    return _running("mysql", commands, signal.SIGKILL)


class Line:
    """It forwards to a port, and cuts each connection once `limit` bytes have come back."""

    def __init__(self, target):
        self.limit, self._target = float("inf"), target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self._target))
                for ends in ((client, server, float("inf")), (server, client, self.limit)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, left):
        with contextlib.suppress(OSError), sink:
            with contextlib.suppress(OSError):
                while left > 0 and (block := source.recv(8192)):
                    sink.sendall(block)
                    left -= len(block)
            sink.shutdown(socket.SHUT_RDWR)


class Site(http.server.ThreadingHTTPServer):
    """`pages` has a body, or a status with headers and a body, for each path."""

    def __init__(self):
        self.pages, self.requests = {}, []
        super().__init__(("127.0.0.1", 0), _Page)
        self.address = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers.get("authorization")))
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        self.send_response(status)
        for name, value in {"content-length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details):
        pass
