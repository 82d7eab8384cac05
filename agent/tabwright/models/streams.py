"""This module reads a response as it arrives, and notices when it stalls."""

import json
import re
import socket
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import httpx2

from tabwright_common.threads import in_background

_LOOK_SECONDS = 0.25
_END = object()


class BrokenStream(Exception):
    """A response that had begun has stalled, lost its connection or turned to nonsense."""


class Incoming(httpx2.SyncByteStream):
    """This is a response's body. It keeps the bytes, in case they turn out not to be a stream."""

    def __init__(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        self._response, self._source = response, response.stream
        self._received = bytearray()
        self.last_byte = self.last_event = monotonic()
        response.stream = self

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._source:
            self._received += piece
            self.last_byte = monotonic()
            yield piece

    def close(self) -> None:
        self._source.close()

    @property
    def text(self) -> str:
        return httpx2.Response(
            200, headers=self._response.headers, content=bytes(self._received)
        ).text

    @property
    def is_event_stream(self) -> bool:
        """The bytes decide, since simple servers label their bodies carelessly."""
        if text := self.text.lstrip():
            return text.startswith(("data:", "event:", ":"))
        return "stream" in self._response.headers.get("content-type", "")

    @property
    def has_end_mark(self) -> bool:
        return re.search(r"^data: ?\[DONE\]", self.text, re.MULTILINE) is not None

    def events(self, parsed: Iterable[Any], while_waiting: Callable[[], None]) -> Generator[Any]:
        """Give what the SDK parses. `while_waiting` is called often, and may raise to give up.

        A socket's own time-out will not do: it is fixed for the whole body, and pings reset it.
        """
        arrivals: SimpleQueue[Any] = SimpleQueue()

        def read() -> None:
            for event in parsed:
                arrivals.put(event)

        reading = in_background(read)
        reading.add_done_callback(lambda _: arrivals.put(_END))
        try:
            while True:
                try:
                    event = arrivals.get(timeout=_LOOK_SECONDS)
                except Empty:
                    while_waiting()
                    continue
                if event is _END:
                    return reading.result()
                self.last_event = monotonic()
                yield event
        finally:
            if not self._response.is_closed:
                self._hang_up()

    def _hang_up(self) -> None:
        """Wake the thread that reads, and tell the server to stop writing at the user's cost."""
        connection = self._response.extensions.get("network_stream")
        if connection and (wire := connection.get_extra_info("socket")):
            with suppress(OSError):
                wire.shutdown(socket.SHUT_RDWR)


def sdk_events(stream: Iterable[object] | None, response: httpx2.Response) -> Iterator[object]:
    """Give a stream's events, or only receive the body if none was asked for."""
    try:
        if stream is None:
            response.read()
        else:
            yield from stream
    except Exception as error:
        # An error with a body is the server's own. Any other is from the network or a decoder.
        if getattr(error, "body", None) is not None:
            raise
        cause = error.__cause__ or error
        raise BrokenStream(str(cause) or type(cause).__name__) from None


def json_lines(response: httpx2.Response) -> Iterator[object]:
    """Give the object on each line. A body of any other form gives none, and is received."""

    def objects() -> Iterator[object]:
        rest, is_lines = b"", True
        # `iter_lines` would also split at separators that JSON allows inside a string.
        for piece in response.iter_bytes():
            *lines, rest = (rest + piece).split(b"\n")
            for line in filter(None, map(bytes.strip, lines)):
                if is_lines := is_lines and line.startswith(b"{") and line.endswith(b"}"):
                    yield json.loads(line)
        if is_lines and rest.startswith(b"{"):
            yield json.loads(rest)

    return sdk_events(objects(), response)


def transport_error(error: Exception) -> httpx2.RequestError:
    """Give the error of httpx that an SDK has wrapped."""
    cause = error.__cause__ or error
    return cause if isinstance(cause, httpx2.RequestError) else httpx2.ConnectError(str(cause))
