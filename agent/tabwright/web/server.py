"""Listen on loopback, in a thread, so that the main thread is free for Ctrl-C."""

import secrets
import socket
import threading
from collections.abc import Mapping, Sequence
from typing import Self
from urllib.parse import quote

import uvicorn

from tabwright.config import resolve
from tabwright.errors import InputError
from tabwright.web.app import create_app
from tabwright.web.files import Files
from tabwright.web.service import Service

LOOPBACK, DEFAULT_PORT = "127.0.0.1", 8765
SHORTEST_TOKEN = 16


class Server:
    def __init__(
        self,
        options: Mapping[str, object],
        files: Sequence[str] = (),
        *,
        port: int | None = None,
        token: str | None = None,
        max_upload: int = 1 << 30,
        idle: float = 300,
    ) -> None:
        if token and len(token) < SHORTEST_TOKEN:
            raise InputError(f"TABWRIGHT_TOKEN needs {SHORTEST_TOKEN} characters or more.")
        self.token = token or secrets.token_hex(24)
        uploads = resolve(options).home / "uploads"
        self.service = Service(options, Files(uploads, max_upload, files), idle)
        config = uvicorn.Config(
            create_app(self.service, self.token),
            # An access log would hold the token.
            access_log=False,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        self._uvicorn = uvicorn.Server(config)
        listener = _listen(port)
        self.address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._uvicorn.run, args=([listener],), daemon=True)

    @property
    def url(self) -> str:
        return f"{self.address}/?token={quote(self.token, safe='')}"

    def __enter__(self) -> Self:
        self._thread.start()
        self.service.start()
        return self

    def __exit__(self, *details: object) -> None:
        self._uvicorn.should_exit = True
        self.service.close()
        self._thread.join(2)


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Port {port} cannot be used: {cause}. Choose another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
