"""A blob is the bytes of one data file, wherever they are packed, and the code to open them."""

import contextlib
import importlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from .. import limits
from ..errors import DataError
from ..table import path_slot
from .recipe import Expression, Recipe

BLOCK = 1 << 20
PACKERS = {"gzip": b"\x1f\x8b", "bz2": b"BZh", "lzma": b"\xfd7zXZ\0"}
UNPACKED_BY_PANDAS = {".gz", ".bz2", ".xz", ".zip", ".zst", ".tar"}


@dataclass(frozen=True, slots=True)
class Blob:
    paths: list[Path]
    index: int
    label: str
    size: int
    packer: str | None = None
    member: str | None = None

    @property
    def path(self) -> Path:
        return self.paths[self.index]

    @property
    def is_plain(self) -> bool:
        return self.packer is None and self.member is None

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.member is not None:
            import zipfile

            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as member:
                yield member
        elif self.packer:
            with importlib.import_module(self.packer).open(self.path) as unpacked:
                yield unpacked
        else:
            with self.path.open("rb") as file:
                yield file

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def tail(self, size: int) -> bytes:
        with self.open() as file:
            # A multiple of four keeps UTF-16 and UTF-32 in step.
            file.seek(max(0, self.size - size) // 4 * 4)
            return file.read()

    def blocks(self, size: int = BLOCK) -> Iterator[bytes]:
        with self.open() as file:
            while block := file.read(size):
                yield block

    def argument(self, recipe: Recipe) -> Expression:
        if self.is_plain and self.path.suffix.lower() not in UNPACKED_BY_PANDAS:
            return Expression(path_slot(self.index))
        return Expression(f"{recipe.needs('io')}.BytesIO({self.bytes_code(recipe)})")

    def csv_argument(self, recipe: Recipe) -> tuple[Expression, dict[str, object]]:
        path, suffix = Expression(path_slot(self.index)), self.path.suffix.lower()
        if self.member is not None:
            return Expression(
                f"{recipe.needs('zipfile')}.ZipFile({path}).open({self.member!r})"
            ), {}
        if self.packer:
            return path, {"compression": self.packer.replace("lzma", "xz")}
        return path, {"compression": None} if suffix in UNPACKED_BY_PANDAS else {}

    def bytes_code(self, recipe: Recipe) -> Expression:
        path = path_slot(self.index)
        if self.member is not None:
            return Expression(f"{recipe.needs('zipfile')}.ZipFile({path}).read({self.member!r})")
        content = f"{recipe.needs('pathlib')}.Path({path}).read_bytes()"
        if self.packer:
            return Expression(f"{recipe.needs(self.packer)}.decompress({content})")
        return Expression(content)


def check_unpacked(size: int, packed: int, label: str) -> None:
    too_dense = size > max(limits.RATIO_APPLIES_FROM, packed * limits.MAX_PACKING_RATIO)
    if too_dense or size > limits.MAX_UNPACKED_BYTES:
        raise DataError(
            f"{label} unpacks to more than {limits.MAX_UNPACKED_BYTES // limits.GIB} GiB, or "
            f"{limits.MAX_PACKING_RATIO} times its size. If you trust it, unpack it yourself."
        )


def check_document_size(blob: Blob) -> None:
    if blob.size > limits.MAX_DOCUMENT_BYTES:
        gib = limits.MAX_DOCUMENT_BYTES // limits.GIB
        raise DataError(f"{blob.label} is larger than {gib} GiB. Save it as CSV or Parquet.")


def peek_blob(paths: list[Path], index: int, label: str) -> Blob:
    """Nothing is unpacked, so the size is that of the file."""
    blob = Blob(paths, index, label, paths[index].stat().st_size)
    start = blob.head(10)
    for packer, magic in PACKERS.items():
        if start.startswith(magic) and (packer != "bz2" or start[4:] == b"1AY&SY"):
            return replace(blob, packer=packer)
    return blob


def open_blob(paths: list[Path], index: int, label: str) -> Blob:
    blob, size = peek_blob(paths, index, label), 0
    if not blob.packer:
        return blob
    for block in blob.blocks():
        size += len(block)
        check_unpacked(size, blob.size, label)
    return replace(blob, size=size)
