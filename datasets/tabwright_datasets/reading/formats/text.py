"""This module reads a file that is in no binary format that we know: as JSON, or else as CSV."""

import re
from dataclasses import replace
from pathlib import Path

from ...errors import DataError
from ..blob import Blob
from ..encoding import find_encoding
from ..recipe import Recipe
from ..settings import FileSettings
from .delimited import read_delimited
from .json_files import looks_like_json, read_json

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
PAGE = re.compile(r"<(?:html|table|body)\b", re.IGNORECASE)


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


def read_text(blob: Blob, settings: FileSettings) -> list[Recipe]:
    head = blob.head(4000)
    _refuse_other_formats(blob, head)
    encoding = find_encoding(blob, settings.options.encoding)
    start = encoding.decode(head)
    if not start.strip() and blob.size <= len(head):
        raise DataError(f"{blob.label} is empty. Check that the export finished.")
    if MARKUP.match(start):
        # A web application's "Excel" download is often a page, under any name.
        if "<workbook" not in start.lower() and PAGE.search(start):
            from .html import read_html

            return list(read_html(blob, settings))
        raise DataError(f"{blob.label} is XML. Open it in a spreadsheet; save it as CSV.")

    def read(errors: str) -> list[Recipe]:
        if looks_like_json(start, blob.label):
            return list(read_json(blob, replace(encoding, errors=errors), settings))
        return read_delimited(blob, replace(encoding, errors=errors), settings)

    try:
        return read("strict")
    except UnicodeError:
        # A few broken bytes cost only their characters. Many mean that the given name is wrong.
        if not encoding.evidence and 3 * start.count("\ufffd") > sum(c > "\x7f" for c in start):
            raise DataError(
                f"{blob.label} is not {encoding.name} text. Give another `encoding=NAME`."
            ) from None
        return read("replace")
