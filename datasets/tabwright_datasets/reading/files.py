"""This module unpacks a file, and hands each thing in it to the reader of its format."""

import contextlib
import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tabwright_common.encoding import guess_encoding

from .. import limits
from ..catalog.sources import looks_like_data, natural_order, unpacked_name
from ..errors import DataError
from ..readers import WORKBOOK, reader_of
from .blob import Blob, check_unpacked, open_blob
from .recipe import Recipe
from .settings import FileSettings

WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "workbook.xml", "content.xml"}


def read_file(
    paths: list[Path], index: int, label: str, settings: FileSettings
) -> Iterator[Recipe]:
    with reading_errors(label):
        if paths[index].is_dir():
            from .formats.partitioned import read_partitioned

            yield read_partitioned(paths, index, label, settings)
        else:
            yield from _read_blob(open_blob(paths, index, label), settings)


@contextlib.contextmanager
def reading_errors(label: str) -> Iterator[None]:
    """Turn whatever a library raises for a broken file into an error of one line."""
    try:
        yield
    except (DataError, PermissionError, KeyboardInterrupt, GeneratorExit, SystemExit):
        raise
    except MemoryError:
        raise DataError(f"{label} does not fit in memory. Split it, or export less.") from None
    except BaseException as error:
        # Each library has its own errors for broken input, and Rust panics are no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:160].rstrip(".")
        raise DataError(
            f"{label} cannot be read; it may be damaged or cut off ({cause}). Export it again."
        ) from error


def _read_blob(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    head = blob.head(16)
    if not head:
        raise DataError(f"{blob.label} is empty. Check that the export finished.")
    if not is_archive(blob):
        yield from reader_of(unpacked_name(blob.label).suffix, head).recipes(blob, settings)
        return
    for name, member in archive_members(blob):
        for recipe in _read_blob(member, settings.for_part(name)):
            recipe.part = name if recipe.part is None else f"{name}/{recipe.part}"
            yield recipe


def is_archive(blob: Blob) -> bool:
    head = blob.head(16)
    is_zip = reader_of(unpacked_name(blob.label).suffix, head) is WORKBOOK and head[:2] == b"PK"
    return is_zip and not _is_workbook(blob)


def _is_workbook(blob: Blob) -> bool:
    import zipfile

    with blob.open() as file:
        source = file if blob.is_plain else io.BytesIO(file.read())
        with zipfile.ZipFile(source) as archive:
            return not WORKBOOK_PARTS.isdisjoint(n.replace("\\", "/") for n in archive.namelist())


def archive_members(blob: Blob) -> Iterator[tuple[str, Blob]]:
    import zipfile

    if not blob.is_plain:
        raise DataError(f"{blob.label} is an archive inside an archive. Unpack it first.")
    with zipfile.ZipFile(blob.path) as archive:
        items = [i for i in archive.infolist() if not i.is_dir() and "__MACOSX" not in i.filename]
    members = [item for item in items if looks_like_data(PurePosixPath(item.filename).name)]
    members = members or (items if len(items) == 1 else [])
    if not members:
        raise DataError(f"{blob.label} holds no data files. Give a CSV, Excel or JSON file.")
    if len(members) > limits.MAX_FILES:
        raise DataError(f"{blob.label} holds over {limits.MAX_FILES:,} files. Unpack a few.")
    if any(item.flag_bits & 1 for item in members):
        raise DataError(f"{blob.label} is encrypted. Unpack it with its password first.")
    check_unpacked(sum(item.file_size for item in members), blob.size, blob.label)
    # Windows writes names in the local code page, which zipfile takes for cp437.
    raw = {i: i.filename.encode("cp437") for i in members if not i.flag_bits & 0x800}
    code_page = guess_encoding(b"\n".join(raw.values())).name or "cp437"
    for item in sorted(members, key=lambda item: natural_order(item.filename)):
        name = raw[item].decode(code_page, "replace") if item in raw else item.filename
        label = f"{blob.label}/{name}"
        yield name, replace(blob, label=label, size=item.file_size, member=item.filename)
