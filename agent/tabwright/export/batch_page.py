"""A batch's report as one HTML file that loads nothing and runs no script."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from tabwright.export import batch_words as words
from tabwright.export.batch_words import Form, Lines
from tabwright.types.compare import is_table

ROWS_SHOWN, COLUMNS_SHOWN, TEXT_SHOWN = 12, 10, 2_000
OPEN_MISSES = 20
MAX_PICTURE_BYTES = 2 << 20
PNG = b"\x89PNG\r\n\x1a\n"


def save_page(path: Path, summary: Form, lines: Lines, mark: str) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "text": _text, "grid": _grid, "picture": _picture}
    page = environment.get_template("batch_page.html.j2").generate(
        mark=mark,
        summary=summary,
        title=Path(summary["results_file"]).name,
        words=words,
        misses=filter(words.is_miss, lines()),
        open_misses=OPEN_MISSES,
    )
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(page)


def _text(value: object, limit: int = TEXT_SHOWN) -> str:
    return words.value_text(value, limit)


def _grid(value: Any) -> dict[str, Any] | None:
    """The corner of a table or a record, or None for any other value."""
    if not isinstance(value, dict) or not value:
        return None
    if not is_table(value):
        value = {"columns": ["name", "value"], "rows": list(map(list, value.items()))}
    columns, rows = value["columns"], value["rows"]
    is_cut = len(rows) > ROWS_SHOWN or len(columns) > COLUMNS_SHOWN
    return {
        "columns": columns[:COLUMNS_SHOWN],
        "rows": [row[:COLUMNS_SHOWN] for row in rows[:ROWS_SHOWN]],
        "size": f"{len(rows):,} rows and {len(columns):,} columns in all" if is_cut else "",
    }


def _picture(name: str) -> str:
    path = Path(name)
    try:
        fits = path.is_file() and path.stat().st_size <= MAX_PICTURE_BYTES
        content = path.read_bytes() if fits else b""
    except OSError:
        return ""
    return base64.b64encode(content).decode() if content.startswith(PNG) else ""
