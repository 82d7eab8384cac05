"""This module writes a document as a Python script, with the cell marks that editors know."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from tabwright.export.document import Code, Document, Prose
from tabwright.views.blocks import Bullets, Grid, Text
from tabwright_common.text import printable

WIDTH = 98
# Python takes an encoding from a comment in the first two lines, so those are always ours.
OPENING = "#!/usr/bin/env python3\n# Written by tabwright, and runs without it.\n#"
PREAMBLE = """
import os
import sys

os.chdir(os.path.dirname(os.path.realpath(__file__)))
if hasattr(sys.stdout, "reconfigure"):
    sys.stdout.reconfigure(errors="backslashreplace")
display = print"""


def write(document: Document, path: Path) -> None:
    lines = [OPENING, *_comment(document.title)]
    for text in document.lead:
        lines += _block(text)
    for section, blocks in document.to_run():
        lines += ["", "", f"# %% {_one_line(section.heading)}"]
        # What it prints must hold for other data too, as a takeaway would not.
        if section.topic:
            heading = f"\n== {_one_line(section.topic)} =="
            lines.append(f"print({heading!r})")
        for block in blocks:
            if isinstance(block, Code) and block.role == "parameters":
                lines.append(PREAMBLE)
            lines += _block(block)
    path.write_bytes(("\n".join(lines) + "\n").encode(errors="backslashreplace"))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _comment(text: str, first: str = "") -> Iterator[str]:
    wrapped = textwrap.wrap(
        _one_line(text), WIDTH, initial_indent=first, subsequent_indent=" " * len(first)
    )
    for line in wrapped:
        # Editors would take `# %%` for a new cell, and `# !ls` for a command.
        yield f"# \\{line}" if line.lstrip()[0] in "%!" else f"# {line}"


def _block(block: Prose | Code) -> Iterator[str]:
    if isinstance(block, Text):
        yield from _comment(f"{block.label} {block.text}")
    elif isinstance(block, Bullets):
        for item in block.items:
            yield from _comment(item, "- ")
    elif isinstance(block, Grid):
        for row in (block.header, *block.rows):
            yield from _comment(" | ".join(row), "  ")
    else:
        yield f"\n{block.body}"
        if block.shown and block.role == "answer":
            yield f"print({block.shown})"
        yield ""
