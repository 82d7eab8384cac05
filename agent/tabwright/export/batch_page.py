"""This module writes a batch's report as one HTML file that loads nothing and runs no script."""

import base64
from pathlib import Path

from tabwright.export import batch_words as words
from tabwright.export.batch_words import Form, Lines
from tabwright.views.blocks import ValueLayout
from tabwright.views.html import template
from tabwright.views.wording import ENGLISH

ROWS_SHOWN, COLUMNS_SHOWN = 12, 10
OPEN_MISSES = 20
MAX_PICTURE_BYTES = 2 << 20
PNG = b"\x89PNG\r\n\x1a\n"


def save_page(path: Path, summary: Form, lines: Lines, mark: str) -> None:
    page = template("export/batch_page.html.j2").generate(
        layout=ValueLayout(ENGLISH, ROWS_SHOWN, COLUMNS_SHOWN),
        picture=_picture,
        mark=mark,
        summary=summary,
        title=Path(summary["results_file"]).name,
        words=words,
        misses=filter(words.is_miss, lines()),
        open_misses=OPEN_MISSES,
    )
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(page)


def _picture(name: str) -> str:
    path = Path(name)
    try:
        fits = path.is_file() and path.stat().st_size <= MAX_PICTURE_BYTES
        content = path.read_bytes() if fits else b""
    except OSError:
        return ""
    return base64.b64encode(content).decode() if content.startswith(PNG) else ""
