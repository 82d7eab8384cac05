"""This module collects what a kernel prints."""

import asyncio
import os

from ...protocol.limits import MAX_OUTPUT_BYTES, MIB

_PIPE_BYTES = 1 << 16


class PrintedOutput:
    """This is the start of what a kernel writes to one pipe. The rest is read and dropped."""

    def __init__(self) -> None:
        self._pipe, self.write_end = os.pipe()
        self._kept = bytearray()
        self._dropped = 0
        os.set_blocking(self._pipe, False)
        asyncio.get_running_loop().add_reader(self._pipe, self._read)

    def _read(self) -> bool:
        try:
            data = os.read(self._pipe, _PIPE_BYTES)
        except BlockingIOError:
            return False
        if not data:
            asyncio.get_running_loop().remove_reader(self._pipe)
        room = MAX_OUTPUT_BYTES - len(self._kept)
        self._kept += data[:room]
        self._dropped += max(0, len(data) - room)
        return bool(data)

    def take(self) -> str:
        for _ in range(MIB // _PIPE_BYTES):
            if not self._read():
                break
        text = self._kept.decode(errors="replace")
        if self._dropped:
            text += f"\n[output cut: {self._dropped:,} more bytes were dropped]\n"
        self._kept, self._dropped = bytearray(), 0
        return text

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._pipe)
        os.close(self._pipe)
