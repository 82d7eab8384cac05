"""This module writes a document as one HTML page, which loads nothing and runs nothing."""

from pathlib import Path

from tabwright.export.document import Document
from tabwright.views.blocks import Picture
from tabwright.views.html import template

MAX_ROWS = 500


def write(document: Document, path: Path) -> None:
    page, sections = template("export/report.html.j2"), list(document.to_read(MAX_ROWS))
    path.write_bytes(page.render(document=document, sections=sections, Picture=Picture).encode())
