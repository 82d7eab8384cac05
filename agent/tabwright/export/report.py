"""A document as one HTML page, which loads nothing and runs nothing."""

import base64
import html
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from tabwright.export import display
from tabwright.export.document import Block, Bullets, Code, Document, Grid, Text
from tabwright_sandbox.text import printable

MAX_ROWS = 500
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write(document: Document, path: Path) -> None:
    path.write_bytes("\n".join(_page(document)).encode())


def _text(text: str) -> str:
    return html.escape(printable(text))


def _page(document: Document) -> Iterator[str]:
    title = _text(document.title)
    yield f'<!doctype html>\n<html lang="{document.language}">\n<head>\n<meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    style = (files("tabwright.export") / "report.css").read_text("utf-8")
    yield f"<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<main>"
    yield f"<h1>{title}</h1>"
    for text in document.lead:
        yield from _block(text, document)
    for number, section in enumerate(document.sections):
        yield f'<section class="{section.role}" id="section-{number}">'
        yield f"<h{section.level}>{_text(section.heading)}</h{section.level}>"
        setup = [b.source for b in section.blocks if isinstance(b, Code) and _is_setup(b)]
        for block in section.blocks:
            yield from _block(block, document)
        if setup:
            yield _folded(document.words("setup_code"), "\n\n".join(setup))
        yield "</section>"
        if section.role == "findings":
            yield f"<nav>{''.join(_links(document))}</nav>"
    yield "</main>\n</body>\n</html>\n"


def _is_setup(code: Code) -> bool:
    return code.role in ("parameters", "setup", "link")


def _links(document: Document) -> Iterator[str]:
    for number, section in enumerate(document.sections):
        if section.level == 2 and section.role != "findings":
            yield f'<a href="#section-{number}">{_text(section.heading)}</a>'


def _folded(summary: str, text: str) -> str:
    return f"<details><summary>{_text(summary)}</summary><pre>{_text(text)}</pre></details>"


def _block(block: Block, document: Document) -> Iterator[str]:
    if isinstance(block, Text):
        label = f"<strong>{_text(block.label)}</strong> " if block.label else ""
        yield f'<p class="{block.tone}">{label}{_text(block.text)}</p>'
    elif isinstance(block, Bullets):
        yield f"<ul>{''.join(f'<li>{_text(item)}</li>' for item in block.items)}</ul>"
    elif isinstance(block, Grid):
        table = display.Part("", "", block.header, block.rows, [False] * len(block.header))
        yield f'<div class="output">{display.as_html([table])}</div>'
    elif not _is_setup(block):
        yield from _code(block, document)


def _code(code: Code, document: Document) -> Iterator[str]:
    output, words = code.output, document.words
    for figure in output.figures if output else ():
        picture = base64.b64encode(figure.png).decode()
        yield (
            f'<img alt="{_text(figure.title or words("chart"))}" '
            f'width="{display.picture_size(figure.png)[0]}" src="data:image/png;base64,{picture}">'
        )
    if output and output.value:
        parts = display.parts_of(output.value, MAX_ROWS, words)
        yield f'<div class="output">{display.as_html(parts)}</div>'
    if output and output.printed:
        is_the_answer = not (output.value or output.figures)
        shown = f'<pre class="output">{_text(output.printed)}</pre>'
        yield shown if is_the_answer else _folded(words("printed"), output.printed)
    yield _folded(words("code"), code.source)
