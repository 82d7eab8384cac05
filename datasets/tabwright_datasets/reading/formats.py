"""Tells a file's format by its bytes, never by its name alone, and hands it to its reader."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from .. import limits
from ..errors import DataError
from ..sources import looks_like_data, natural_order
from .blob import Blob, check_unpacked, open_blob
from .delimited import HEAD_BYTES, read_delimited
from .documents import looks_like_json, read_json
from .encoding import Encoding, find_encoding, legacy_encoding
from .recipe import Recipe
from .settings import Settings

ZIP = (b"PK\3\4", b"PK\5\6")
OLE = b"\xd0\xcf\x11\xe0"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
BINARY_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".ods", ".parquet", ".sqlite", ".sqlite3", ".db"}
NOT_TABLES = {
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"Rar!\x1a": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"Salted__": "encrypted",
    b"-----BEGIN PGP": "encrypted",
    b"age-encryption": "encrypted",
    b"PARE\x15": "encrypted",
}
MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|table|head|body|meta)", re.IGNORECASE)


def read_file(paths: list[Path], index: int, label: str, settings: Settings) -> Iterator[Recipe]:
    try:
        yield from _read_blob(open_blob(paths, index, label), settings)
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


def _read_blob(blob: Blob, settings: Settings) -> Iterator[Recipe]:
    head = blob.head(HEAD_BYTES)
    if not head:
        raise DataError(f"{blob.label} is empty. Check that the export finished.")
    if head.startswith(ZIP) and not _is_workbook(blob):
        yield from _read_archive(blob, settings)
    elif head.startswith((*ZIP, OLE)):
        from .workbook import read_workbook

        if head.startswith(OLE) and "EncryptedPackage".encode("utf-16-le") in head:
            raise DataError(f"{blob.label} is encrypted. Save it without a password.")
        yield from read_workbook(blob, settings)
    elif head.startswith(b"SQLite format 3\0"):
        from .databases import read_sqlite

        yield from read_sqlite(blob, settings)
    elif head.startswith((b"PAR1\x15", b"ARROW1\0")):
        from .databases import read_columnar

        yield read_columnar(blob, settings, is_parquet=head.startswith(b"PAR1"))
    else:
        _refuse_other_formats(blob, head)
        yield from _read_text(blob, head, settings)


def _refuse_other_formats(blob: Blob, head: bytes) -> None:
    what = next((what for magic, what in NOT_TABLES.items() if head.startswith(magic)), None)
    if what == "encrypted":
        raise DataError(f"{blob.label} is encrypted. Decrypt it first.")
    if what or head[257:262] == b"ustar":
        what = what or "a tar archive"
        raise DataError(f"{blob.label} is {what}, not a table. Give a CSV, Excel or JSON file.")
    is_binary = b"\0" in head[:2000] and not head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if is_binary and Path(blob.label).suffix.lower() in BINARY_SUFFIXES:
        raise DataError(f"{blob.label} is damaged or encrypted. Export it again, unprotected.")


def _read_text(blob: Blob, head: bytes, settings: Settings) -> list[Recipe]:
    given = settings.options.encoding
    encoding = find_encoding(blob, given, head)
    start = encoding.decode(head[:4000])
    if not start.strip() and len(head) == blob.size <= 4000:
        raise DataError(f"{blob.label} is empty. Check that the export finished.")
    if MARKUP.match(start):
        raise DataError(f"{blob.label} is HTML or XML. Open it in a spreadsheet; save it as CSV.")

    def read(encoding: Encoding) -> list[Recipe]:
        if looks_like_json(start, blob.label):
            return list(read_json(blob, encoding, settings))
        return [read_delimited(blob, encoding, settings)]

    try:
        return read(encoding)
    except UnicodeError:
        if given:
            raise DataError(f"{blob.label} is not {given} text. Give another --encoding.") from None
    doubt = f"Some bytes are not {encoding.name}, and became \ufffd."
    damaged = Encoding(encoding.name, "replace", doubt)
    if encoding.name == "utf-8" and (other := legacy_encoding(blob)) != encoding:
        try:
            return read(other)
        except UnicodeError:
            pass
    return read(damaged)


def _is_workbook(blob: Blob) -> bool:
    import zipfile

    with blob.open() as file:
        source = file if blob.is_plain else io.BytesIO(file.read())
        with zipfile.ZipFile(source) as archive:
            return not WORKBOOK_PARTS.isdisjoint(archive.namelist())


def _read_archive(blob: Blob, settings: Settings) -> Iterator[Recipe]:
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
    for item in sorted(members, key=lambda item: natural_order(item.filename)):
        name = _member_name(item.filename, is_unicode=bool(item.flag_bits & 0x800))
        label = f"{blob.label}/{name}"
        inner = replace(blob, label=label, size=item.file_size, member=item.filename)
        for recipe in _read_blob(inner, settings.for_part(name)):
            recipe.part = name if recipe.part is None else f"{name}/{recipe.part}"
            yield recipe


def _member_name(name: str, is_unicode: bool) -> str:
    """Windows writes names in the local code page, and says nothing of which."""
    if not is_unicode and not name.isascii():
        for encoding in ("utf-8", "gb18030"):
            try:
                return name.encode("cp437").decode(encoding)
            except UnicodeError:
                continue
    return name
