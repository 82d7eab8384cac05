"""A server of the tests' own stands in front of the engine, and makes it seem another kind."""

import contextlib
import json
import re
import socket
import tempfile
import threading
from dataclasses import dataclass
from http.client import parse_headers

from tabwright_sandbox.host.engine import find_engine


@dataclass
class Call:
    line: str
    headers: dict
    body: bytes

    @property
    def name(self):
        """It is such as `POST /containers/create`, with no version, name or query."""
        method, path, _ = self.line.split()
        path = re.sub(r"^/v[\d.]+|\?.*", "", path)
        return f"{method} {re.sub(r'tabwright-[0-9a-f]{16}', 'NAME', path)}"

    @property
    def json(self):
        return json.loads(self.body)

    def to_bytes(self, version="HTTP/1.1"):
        headers = self.headers | {"Content-Length": len(self.body)}
        if "Upgrade" not in headers:  # One call for each connection, so that every one is seen.
            headers["Connection"] = "close"
        lines = [self.line.replace("HTTP/1.1", version), *(f"{k}: {v}" for k, v in headers.items())]
        return "\r\n".join([*lines, "", ""]).encode() + self.body


def response(status, form):
    body = json.dumps(form).encode()
    head = f"HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def stream(*events):
    lines = [json.dumps(event).encode() + b"\n" for event in events]
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(line), line) for line in [*lines, b""])
    return b"HTTP/1.1 200 -\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks


class MockEngine:
    """A rule is given a call. It answers with bytes, or gives None to have the call passed on."""

    def __init__(self):
        self.rules, self.calls = {}, []
        self.otherwise = lambda call: None
        self._engine = find_engine().address.removeprefix("unix://")
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        path = f"{self._folder.name}/engine"
        self.address = f"unix://{path}"
        self._sockets = [socket.create_server(path, family=socket.AF_UNIX)]
        self._start(self._accept)

    def passed_on(self, call):
        """Give the real engine's JSON."""
        with self._connect() as engine:
            engine.sendall(call.to_bytes("HTTP/1.0"))
            return json.loads(engine.makefile("rb").read().partition(b"\r\n\r\n")[2])

    def add_to(self, name, **fields):
        self.rules[name] = lambda call: response(200, self.passed_on(call) | fields)

    def run_instead(self, code, when=lambda host_config: True):
        """Have a container run this in place of the guest."""

        def create(call):
            if when(call.json["HostConfig"]):
                entry = {"Entrypoint": ["python", "-S", "-c", code], "Cmd": []}
                call.body = json.dumps(call.json | entry).encode()

        self.rules["POST /containers/create"] = create

    def created(self):
        return [call.json for call in self.calls if call.name == "POST /containers/create"]

    def close(self):
        for end in self._sockets:
            with end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self._folder.cleanup()

    def _start(self, work, *arguments):
        def quietly():
            with contextlib.suppress(OSError):
                work(*arguments)

        threading.Thread(target=quietly, daemon=True).start()

    def _connect(self):
        engine = socket.socket(socket.AF_UNIX)
        engine.connect(self._engine)
        return engine

    def _accept(self):
        while True:
            self._sockets.append(client := self._sockets[0].accept()[0])
            self._start(self._serve, client)

    def _serve(self, client):
        reader = client.makefile("rb")
        if not (line := reader.readline().decode().strip()):
            return
        headers = dict(parse_headers(reader))
        call = Call(line, headers, reader.read(int(headers.get("Content-Length", 0))))
        self.calls.append(Call(line, headers, call.body))
        if answer := self.rules.get(call.name, self.otherwise)(call):
            client.sendall(answer)
            client.shutdown(socket.SHUT_RDWR)
            return
        self._sockets.append(engine := self._connect())
        engine.sendall(call.to_bytes())
        self._start(self._copy, reader.read1, engine)
        self._copy(engine.recv, client)

    def _copy(self, receive, target):
        while data := receive(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
