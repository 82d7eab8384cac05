"""The host reaches a container's guest through the standard streams that the engine relays."""

import contextlib
import re
import socket
import struct
from collections.abc import Callable
from typing import Any

from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.engine import Engine
from tabwright_sandbox.host.link import MAX_COMPLAINT_BYTES
from tabwright_sandbox.image.engine import engine_faults
from tabwright_sandbox.protocol.frames import read_exactly

_STREAM_HEADER = struct.Struct("!B3xI")
_STDOUT = 1
_MOST_BYTES_AT_ONCE = 1 << 20
_EXIT_SECONDS = 2
# A container's exit status is 128 more than the signal that ended it.
_SILENT_ENDINGS = {
    132: "its libraries use an instruction that this processor lacks",
    137: "it was killed, most likely for lack of memory. Give Docker more",
}
_EXEC_REFUSED = re.compile(r"\bexec\b.*operation not permitted", re.IGNORECASE)


class DockerGuest:
    def __init__(self, attachment: Any, engine: Engine, name: str) -> None:
        self._attachment = attachment
        # The SDK gives a file over a unix socket, and the socket or the named pipe otherwise.
        self._socket = getattr(attachment, "_sock", attachment)
        self._socket.settimeout(None)
        self._engine = engine
        self._name = name
        self._unread = 0
        self._errors = b""
        self._has_spoken = False

    def read(self, size: int) -> bytes:
        while not self._unread:
            stream, length = _STREAM_HEADER.unpack(read_exactly(self._receive, _STREAM_HEADER.size))
            if stream == _STDOUT:
                self._unread, self._has_spoken = length, True
                continue
            while length:
                chunk = read_exactly(self._receive, min(length, MAX_COMPLAINT_BYTES))
                self._errors = (self._errors + chunk)[-MAX_COMPLAINT_BYTES:]
                length -= len(chunk)
        data = self._receive(min(size, self._unread))
        self._unread -= len(data)
        return data

    def _receive(self, size: int) -> bytes:
        if not hasattr(self._socket, "recv_into"):  # It is a channel of SSH.
            return bytes(self._socket.recv(size))
        # A named pipe's `recv` can take the end of another thread's write for its own.
        buffer = bytearray(min(size, _MOST_BYTES_AT_ONCE))
        return bytes(memoryview(buffer)[: _transfer(self._socket.recv_into, buffer)])

    def write(self, data: memoryview) -> int:
        return _transfer(self._socket.send, data[:_MOST_BYTES_AT_ONCE].tobytes())

    def kill(self) -> None:
        with contextlib.suppress(Exception):
            self._socket.shutdown(socket.SHUT_RDWR)

    def release(self) -> None:
        for part in (getattr(self._attachment, "_response", None), self._attachment, self._socket):
            if part is not None:
                with contextlib.suppress(Exception):
                    part.close()

    def examine(self) -> str:
        try:
            api = self._engine.connect()
        except SandboxError as error:
            raise SandboxError(engine_gone(self._engine)) from error
        with api:
            complaint = self._errors.decode(errors="replace").strip()
            if not self._has_spoken:
                complaint = f"In Docker: {self._why_not_started(api, complaint)}."
            # A guest that hangs does not notice the end of its input.
            with contextlib.suppress(*engine_faults()):
                api.remove_container(self._name, force=True, v=True)
        return complaint

    def _why_not_started(self, api: Any, complaint: str) -> str:
        if said := complaint.rpartition("\n")[2].rstrip("."):
            snap = ". Docker from a snap does this: install it from https://docs.docker.com/engine/"
            return said + snap * bool(_EXEC_REFUSED.search(said))
        try:
            status = api.wait(self._name, timeout=_EXIT_SECONDS)["StatusCode"]
        except engine_faults():
            return "the container ended without a word"
        return _SILENT_ENDINGS.get(status, f"the container exited with status {status}")


def _transfer(call: Callable[[Any], int], data: bytes | bytearray) -> int:
    """A named pipe has errors of its own, and raises RuntimeError once it has been shut down."""
    try:
        return call(data)
    except Exception as error:
        raise ConnectionError from error


def engine_gone(engine: Engine) -> str:
    return f"The Docker engine at {engine.address} went away. Start Docker, and try again."
