"""This module writes a document as Markdown, with its pictures beside it or within it."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote

from tabwright.export.document import Document, KeyFigures, Prose
from tabwright.views.blocks import Bullets, Grid
from tabwright_common.text import printable
from tabwright_sandbox.protocol.execution import Figure

MAX_ROWS = 100
_MARKUP = re.compile(
    r"[&<*`~|$\\]|(?<![^\W_])_|_(?![^\W_])"
    r"|\](?=[(\[:])"  # links and their definitions
    r"|:(?=//)|(?<=www)\.|@"  # addresses that would become links unasked
    r"|^[-+](?![\d$])|^[#=>\[]|(?<=\s)#(?=#*$)",  # what opens a block or closes a heading
    re.IGNORECASE,
)


def markdown(text: str, *, for_jupyter: bool = True) -> str:
    """Give one line of Markdown that shows exactly `text`."""

    def defuse(match: re.Match[str]) -> str:
        character = match.group()
        if not for_jupyter and character not in "<&":
            return f"\\{character}"
        entity = {"&": "&amp;", "<": "&lt;"}.get(character, f"&#{ord(character)};")
        # MathJax reads the rendered page, but finds no delimiter across elements.
        return f"<span>{entity}</span>" if character in "$\\" else entity

    line = _MARKUP.sub(defuse, " ".join(printable(text).split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line)


def heading(text: str, level: int, escape: Callable[[str], str] = markdown) -> str:
    return re.sub(r"^(#+ \d+)\\\.", r"\1.", f"{'#' * level} {escape(text)}")


def paragraph(block: Prose, escape: Callable[[str], str] = markdown) -> str:
    if isinstance(block, Bullets):
        return "\n".join(f"- {escape(item)}" for item in block.items)
    if isinstance(block, Grid):
        header = list(map(escape, block.header)) or [""] * len(block.rows[0])
        sides = ["--:" if any(block.numeric[n : n + 1]) else ":--" for n in range(len(header))]
        rows = (header, sides, *(map(escape, row) for row in block.rows))
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if block.tone in ("code", "printed"):
        text = printable(block.text)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}{'python' * (block.tone == 'code')}\n{text}\n{fence}"
    label = f"**{escape(block.label)}** " if block.label else ""
    text = label + "  \n".join(filter(None, map(escape, block.text.splitlines())))
    return "> " + text.replace("\n", "\n> ") if block.tone == "warning" else text


def write(document: Document, path: Path, folder: str = "") -> dict[str, bytes]:
    """Give the pictures that it expects in `folder`. Without a folder, the file holds them."""
    escape, words = partial(markdown, for_jupyter=False), document.words
    parts = [heading(document.title, 1, escape), *(paragraph(t, escape) for t in document.lead)]
    pictures: list[str] = []
    files: dict[str, bytes] = {}
    for section, blocks in document.to_read(MAX_ROWS):
        parts.append(heading(section.heading, section.level, escape))
        for block in blocks:
            if isinstance(block, Figure):
                name = f"chart-{len(pictures) + 1}"
                title = re.sub(r"[\[\]]", "", block.title) or words("chart")
                parts.append(f"![{escape(title)}][{name}]")
                if folder:
                    # By its content, so that no earlier report's picture is ever replaced.
                    file = f"{folder}/{name}-{hashlib.sha256(block.png).hexdigest()[:8]}.png"
                    files[file], address = block.png, quote(file, errors="surrogateescape")
                else:
                    address = f"data:image/png;base64,{base64.b64encode(block.png).decode()}"
                # At the end, so that the text above stays easy to edit.
                pictures.append(f"[{name}]: {address}")
            else:
                parts.append(
                    paragraph(block.grid(words) if isinstance(block, KeyFigures) else block, escape)
                )
    path.write_bytes(("\n\n".join([*parts, *pictures]) + "\n").encode(errors="backslashreplace"))
    return files
