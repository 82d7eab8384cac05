"""This module writes a document as a Jupyter notebook."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from tabwright.export.document import Code, Document, Output
from tabwright.export.markdown import heading, paragraph
from tabwright.values.format import text_width
from tabwright.views.blocks import Grid, Picture, Text, ValueLayout
from tabwright.views.html import template
from tabwright_common.text import printable

MAX_ROWS = 60


def write(document: Document, path: Path) -> None:
    cells: list[Any] = []
    prose = [heading(document.title, 1), *map(paragraph, document.lead)]

    def flush() -> None:
        if prose:
            cells.append(v4.new_markdown_cell("\n\n".join(prose)))
            prose.clear()

    count = 0
    for section, blocks in document.to_run():
        flush()
        prose.append(heading(section.heading, section.level))
        for block in blocks:
            if isinstance(block, Code):
                flush()
                count += 1
                cells.append(_code_cell(block, count, document))
            else:
                prose.append(paragraph(block))
    flush()
    for number, cell in enumerate(cells, 1):
        # Random ids would make every cell differ between two versions of a notebook.
        cell["id"] = f"cell-{number}"
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        "title": printable(document.title),
        "tabwright": document.metadata,
    }
    notebook = v4.new_notebook(cells=cells, metadata=metadata)
    path.write_bytes(f"{nbformat.writes(notebook)}\n".encode(errors="backslashreplace"))


def _code_cell(code: Code, count: int, document: Document) -> Any:
    cell = v4.new_code_cell(code.source)
    if code.role == "parameters":
        cell.metadata["tags"] = ["parameters"]
    elif code.role == "setup":
        cell.metadata["jupyter"] = {"source_hidden": True}
    if code.output:
        cell.execution_count = count
        cell.outputs = list(_outputs(code.output, count, document))
    return cell


def _outputs(output: Output, count: int, document: Document) -> Iterator[Any]:
    if output.printed:
        yield v4.new_output("stream", name="stdout", text=printable(output.printed))
    for figure in output.figures:
        data = {
            "image/png": base64.b64encode(figure.png).decode(),
            "text/plain": printable(f"<Figure {figure.title}>"),
        }
        width = Picture(figure.png).size[0]
        yield v4.new_output("display_data", data, metadata={"image/png": {"width": width}})
    if value := output.value:
        blocks = ValueLayout(document.words, MAX_ROWS, exact=True).of(value)
        data = {"text/plain": printable("\n".join(map(_plain_text, blocks)))}
        if any(isinstance(block, Grid) for block in blocks):
            rounded = ValueLayout(document.words, MAX_ROWS, rounded=True, units=output.units).of(
                value
            )
            macros: Any = template("views/blocks.html.j2").module
            data["text/html"] = str(macros.show(rounded))
        yield v4.new_output("execute_result", data, execution_count=count)


def _plain_text(block: Text | Grid) -> str:
    if isinstance(block, Text):
        return block.text
    rows = [block.header, *block.rows] if block.header else block.rows
    widths = [max(map(text_width, cells)) for cells in zip(*rows, strict=True)]

    def padded(text: str, width: int, right: bool) -> str:
        return (text.rjust if right else text.ljust)(width - text_width(text) + len(text))

    return "\n".join("  ".join(map(padded, row, widths, block.numeric)).rstrip() for row in rows)
