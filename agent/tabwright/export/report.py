"""This module writes a document as one HTML page, which loads nothing and runs nothing."""

from pathlib import Path

from tabwright.export.document import Document
from tabwright.views.blocks import Picture, Text, ValueLayout
from tabwright.views.html import template

MAX_ROWS = 500


def write(document: Document, path: Path) -> None:
    layout = ValueLayout(document.words, MAX_ROWS, rounded=True)
    page = template("export/report.html.j2")
    path.write_bytes(
        page.render(document=document, layout=layout, Picture=Picture, Text=Text).encode()
    )
