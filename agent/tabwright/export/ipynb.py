"""A document as a Jupyter notebook."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from tabwright.export import display
from tabwright.export.document import Bullets, Code, Document, Grid, Output, Text
from tabwright_sandbox.text import printable

MAX_ROWS = 60
_MARKUP = re.compile(
    r"[&<*`~|$\\]|(?<![^\W_])_|_(?![^\W_])"
    r"|\](?=[(\[:])"  # links and their definitions
    r"|:(?=//)|(?<=www)\.|@"  # addresses that would become links unasked
    r"|^[-+#=>\[]|(?<=\s)#(?=#*$)",  # what opens a block or closes a heading
    re.IGNORECASE,
)


def markdown(text: str) -> str:
    """One line of Markdown that shows exactly `text`."""

    def defuse(match: re.Match[str]) -> str:
        character = match.group()
        entity = {"&": "&amp;", "<": "&lt;"}.get(character, f"&#{ord(character)};")
        # MathJax reads the rendered page, but finds no delimiter across elements.
        return f"<span>{entity}</span>" if character in "$\\" else entity

    line = _MARKUP.sub(defuse, " ".join(printable(text).split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line)


def write(document: Document, path: Path) -> None:
    cells: list[Any] = []
    prose = [f"# {markdown(document.title)}", *map(_prose, document.lead)]

    def flush() -> None:
        if prose:
            cells.append(v4.new_markdown_cell("\n\n".join(prose)))
            prose.clear()

    count = 0
    for section in document.sections:
        flush()
        prose.append(f"{'#' * section.level} {markdown(section.heading)}".replace("\\.", ".", 1))
        for block in section.blocks:
            if isinstance(block, Code):
                flush()
                count += 1
                cells.append(_code_cell(block, count, document))
            else:
                prose.append(_prose(block))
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


def _prose(block: Text | Bullets | Grid) -> str:
    if isinstance(block, Bullets):
        return "\n".join(f"- {markdown(item)}" for item in block.items)
    if isinstance(block, Grid):
        header, *rows = (list(map(markdown, row)) for row in (block.header, *block.rows))
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, [":--"] * len(header), *rows))
    label = f"**{markdown(block.label)}** " if block.label else ""
    text = label + "  \n".join(filter(None, map(markdown, block.text.splitlines())))
    return "> " + text.replace("\n", "\n> ") if block.tone == "warning" else text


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
        width = display.picture_size(figure.png)[0]
        yield v4.new_output("display_data", data, metadata={"image/png": {"width": width}})
    if value := output.value:
        exact = display.parts_of(value, MAX_ROWS, document.words, exact=True)
        data = {"text/plain": display.as_text(exact)}
        if any(part.header or part.rows for part in exact):
            data["text/html"] = display.as_html(display.parts_of(value, MAX_ROWS, document.words))
        yield v4.new_output("execute_result", data, execution_count=count)
