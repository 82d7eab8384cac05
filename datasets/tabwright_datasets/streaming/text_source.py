"""This module gives DuckDB a text file that it can read: the user's own, or else a plain copy."""

import codecs
import csv
import inspect
import io
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from .. import limits
from ..errors import DataError
from ..reading.blob import Blob
from ..reading.encoding import Encoding, find_encoding
from ..reading.formats.dialect import Dialect
from ..table import path_slot
from .plain_text import plain_copy
from .streamed import Streamed

PROBE_BYTES = 1 << 20


@dataclass(slots=True)
class TextSource:
    blob: Blob
    scratch: Path
    encoding: Encoding
    # The top of the file is ASCII, which says nothing of the rest.
    is_unproven: bool = False
    # The rows are written anew, as DuckDB does not read this dialect or the file breaks it.
    rewritten_from: Dialect | None = None
    path: Path = field(init=False)

    @classmethod
    def open(cls, blob: Blob, scratch: Path, given: str | None) -> "TextSource":
        """Only the top is searched for the encoding. Most files give no cause to look further."""
        top = scratch / "top"
        top.write_bytes(blob.head(PROBE_BYTES).rpartition(b"\n")[0] or blob.head(PROBE_BYTES))
        source = cls(blob, scratch, find_encoding(Blob([top], 0, blob.label, 0), given))
        source.path, source.is_unproven = blob.path, not given and not source.encoding.evidence
        if not blob.is_plain or not source.is_utf8:
            source.copy()
        return source

    @property
    def is_utf8(self) -> bool:
        return self.encoding.name.lower().replace("_", "-") in ("utf-8", "utf8", "utf-8-sig")

    @property
    def is_copy(self) -> bool:
        return self.path != self.blob.path

    @property
    def separator(self) -> str | None:
        """This is the separator of rows that were written anew."""
        if (dialect := self.rewritten_from) is None:
            return None
        return dialect.sep if dialect.sep.isascii() and dialect.sep != " " else "\t"

    def look_further(self) -> None:
        """Some bytes are not UTF-8."""
        if self.is_unproven:
            self.encoding, self.is_unproven = find_encoding(self.blob, None), False
        self.copy()

    def copy(self) -> None:
        if self.is_copy:
            self.path.unlink()
        with self.blob.open() as file:
            watched = _Watched(file, self.blob, self.encoding.name)
            data = io.BufferedReader(watched, PROBE_BYTES)
            self.path = Path(plain_copy(data, self.encoding.name, self._dialect(), self.scratch))
        if watched.is_broken and self.is_unproven:
            self.look_further()
        elif watched.is_broken:
            self.encoding = replace(self.encoding, errors="replace")

    def code(self, streamed: Streamed) -> str:
        """Give the expression for the path that DuckDB reads, and add what that needs."""
        blob, path = self.blob, path_slot(self.blob.index)
        if not self.is_copy:
            return escaped_path(blob.path, path, streamed)
        streamed.imports |= {"csv", "io", "itertools", "shutil", "tempfile", "typing"}
        streamed.helpers.add(inspect.getsource(plain_copy).rstrip())
        opened = f"open({path}, 'rb')"
        if module := "zipfile" if blob.member else blob.packer:
            streamed.imports.add(module)
            opened = f"{module}.open({path})"
            opened = f"zipfile.ZipFile({path}).open({blob.member!r})" if blob.member else opened
        dialect = f", {self._dialect()!r}" if self.rewritten_from else ""
        return f"plain_copy({opened}, {self.encoding.name!r}{dialect})"

    def _dialect(self) -> tuple[dict[str, Any], str | None] | None:
        if (dialect := self.rewritten_from) is None:
            return None
        return {
            "delimiter": dialect.sep,
            "quotechar": dialect.quote,
            "quoting": csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            "escapechar": dialect.escape,
            "skipinitialspace": dialect.skip_spaces,
        }, self.separator


def escaped_path(path: Path, expression: str, streamed: Streamed) -> str:
    """DuckDB takes a path for a pattern."""
    if set(str(path)).isdisjoint("*?["):
        return expression
    streamed.imports.add("glob")
    return f"glob.escape(str({expression}))"


class _Watched(io.RawIOBase):
    """This passes a file's bytes on. It stops an archive bomb, and notes broken characters."""

    def __init__(self, file: IO[bytes], blob: Blob, encoding: str) -> None:
        self.is_broken = False
        self._file, self._label, self._count = file, blob.label, 0
        self._decoder = codecs.getincrementaldecoder(encoding)()
        packed = blob.path.stat().st_size
        self._most = max(limits.RATIO_APPLIES_FROM, packed * limits.MAX_PACKING_RATIO)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._file.read(len(buffer))
        buffer[: len(block)] = block
        self._count += len(block)
        if self._count > self._most:
            raise DataError(
                f"{self._label} unpacks to more than {limits.MAX_PACKING_RATIO} times its size. "
                "If you trust it, unpack it yourself."
            )
        try:
            self._decoder.decode(b"" if self.is_broken else block)
        except UnicodeError:
            self.is_broken = True
        return len(block)
