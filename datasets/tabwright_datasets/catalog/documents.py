"""This module tells documents from tables, and gives their text."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tabwright_common.encoding import decode

from .. import limits
from ..cache import Cache, digest, reader_version, signature
from ..dataset import Document, Skipped
from ..errors import DataError
from ..worker.calling import Task, in_worker

PROSE_STEMS = {"readme", "license", "licence", "notes", "changelog", "requirements", "说明"}
HTML_SUFFIXES = (".html", ".htm")
SENTENCE = re.compile(r"(?:[^\W\d_]+[,;:]? ){5}|[\u4e00-\u9fff]{4}[，。：；]")
HTML_BLOCKS = ("p", "div", "li", "dt", "dd", "tr", "br", "h1", "h2", "h3", "h4", "pre", "caption")
HTML_FURNITURE = (
    "//script|//style|//nav|//footer|//body/*/header|//*[@role='navigation' or @role='banner']"
    "|//sup[contains(@class, 'reference')]|//ol[contains(@class, 'references')]"
)
LONGEST_INLINE_TABLE = 60


def is_document(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in ("", ".txt") and path.stem.lower() in PROSE_STEMS:
        return True
    return _is_prose(path) if suffix == ".txt" else suffix in _EXTRACTORS


def holds_tables(path: Path) -> bool:
    return path.suffix.lower() in HTML_SUFFIXES and b"<table" in path.read_bytes().lower()


def read_documents(
    found: Sequence[tuple[Path, str]], cache: Cache, skipped: list[Skipped]
) -> Iterator[Document]:
    room = limits.MAX_PROSE_CHARACTERS
    for path, name in found:
        if room < 0 or path.stat().st_size > limits.MAX_PROSE_BYTES:
            skipped.append(Skipped.of(name, "past_limit"))
            continue
        key = digest(reader_version(), str(path), signature(path))
        try:
            if (text := cache.get(key)) is None:
                if _EXTRACTORS.get(path.suffix.lower(), _plain) is _plain:
                    text = text_of(path)
                else:
                    task = Task(name, path.stat().st_size)
                    text = in_worker(task, "catalog.documents:text_of", path)
                cache.put(key, text)
        except DataError as error:
            skipped.append(Skipped(name, str(error)))
            continue
        if text:
            room -= len(text)
            yield Document(name, path, text)
        elif not holds_tables(path):
            skipped.append(Skipped.of(name, "no_text"))


def text_of(path: Path) -> str:
    try:
        text = _EXTRACTORS.get(path.suffix.lower(), _plain)(path)
    except Exception as error:  # Each library has its own errors for broken input.
        raise DataError(f"Its text cannot be read ({type(error).__name__}).") from None
    return text.encode(errors="replace").decode().strip()


def _is_prose(path: Path) -> bool:
    """A table has its separator the same number of times in most lines. Prose has sentences."""
    with path.open("rb") as file:
        lines = [line for line in decode(file.read(8_000)).splitlines() if line.strip()]
    for mark in "\t,;|":
        counts = [line.count(mark) for line in lines]
        usual = max(counts, key=counts.count, default=0)
        if usual and len(lines) > 2 and counts.count(usual) >= 0.7 * len(lines):
            return False
    return 3 * sum(bool(SENTENCE.search(line)) for line in lines) >= len(lines) > 0


def _plain(path: Path) -> str:
    return decode(path.read_bytes()).replace("\r\n", "\n")


def _pdf(path: Path) -> str:
    import logging

    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    return "\n\n".join(page.extract_text() for page in PdfReader(path).pages)


def _docx(path: Path) -> str:
    import docx
    from docx.table import Table

    return "\n\n".join(
        "\n".join(" | ".join(cell.text for cell in row.cells) for row in block.rows)
        if isinstance(block, Table)
        else block.text
        for block in docx.Document(str(path)).iter_inner_content()
    )


def _html(path: Path) -> str:
    from lxml import html

    page = html.document_fromstring(_plain(path).encode(), html.HTMLParser(encoding="utf-8"))
    # A long table is data, and is read as a table.
    for element in page.xpath(f"{HTML_FURNITURE}|//table[count(.//tr)>{LONGEST_INLINE_TABLE}]"):
        element.drop_tree()
    for element in page.iter(*HTML_BLOCKS, "td", "th"):
        element.tail = ("\ue000" if element.tag in HTML_BLOCKS else " | ") + (element.tail or "")
    lines = (" ".join(line.split()) for line in page.text_content().split("\ue000"))
    return "\n".join(filter(None, lines))


_EXTRACTORS: dict[str, Callable[[Path], str]] = {
    **dict.fromkeys((".md", ".markdown", ".rst"), _plain),
    **dict.fromkeys(HTML_SUFFIXES, _html),
    ".pdf": _pdf,
    ".docx": _docx,
}
