"""A message between host and guest is a JSON object and binary parts, each after its length."""

import json
import struct
from collections.abc import Callable, Sequence
from typing import Any

from .limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_PARTS

Message = dict[str, Any]
Part = bytes | bytearray | memoryview

_START = struct.Struct("!4sI")
_MAGIC = b"TWF1"
_CHUNK_BYTES = 1 << 20


class MalformedFrame(Exception):
    """The stream does not hold a frame, or holds one past the limits."""


def pack(message: Message, parts: Sequence[Part] = ()) -> list[Part]:
    """Give the pieces to write, in order. Large parts are not copied."""
    text = json.dumps(message).encode()
    sizes = [len(text), *(memoryview(part).nbytes for part in parts)]
    start = _START.pack(_MAGIC, len(sizes)) + struct.pack(f"!{len(sizes)}Q", *sizes) + text
    return [b"".join([start, *parts])] if sum(sizes) < _CHUNK_BYTES else [start, *parts]


def read_frame(read: Callable[[int], bytes]) -> tuple[Message, list[bytes]]:
    """Read one frame. Raises EOFError when the stream ends."""
    magic, count = _START.unpack(read_exactly(read, _START.size))
    if magic != _MAGIC or not 1 <= count <= MAX_MESSAGE_PARTS:
        raise MalformedFrame("something that is not a message")
    sizes = struct.unpack(f"!{count}Q", read_exactly(read, 8 * count))
    if sum(sizes) > MAX_MESSAGE_BYTES:
        raise MalformedFrame("a message past the size limit")
    text, *parts = [read_exactly(read, size) for size in sizes]
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise MalformedFrame("a message that is not a JSON object")
    return message, parts


def read_exactly(read: Callable[[int], bytes], size: int) -> bytes:
    chunks = []
    while size:
        chunk = read(min(size, _CHUNK_BYTES))
        if not chunk:
            raise EOFError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)


def write_all(write: Callable[[memoryview], int], pieces: Sequence[Part]) -> None:
    for piece in pieces:
        view = memoryview(piece).cast("B")
        while view:
            view = view[write(view) :]
