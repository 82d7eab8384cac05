"""Values as people read them: as plain text, and as HTML."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tabwright.types.compare import is_table
from tabwright_sandbox.text import printable
from tabwright_sandbox.value import Value

MAX_COLUMNS = 30
MAX_CELL = 200
MISSING = "–"
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)T00:00:00")


@dataclass(frozen=True, slots=True)
class Part:
    """A value is shown as one or more of these: a table, or else a text."""

    label: str = ""
    text: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    numeric: Sequence[bool] = ()


def is_number(form: Any) -> bool:
    return isinstance(form, int | float) and not isinstance(form, bool)


def in_words(form: Any, exact: bool = False) -> str:
    """A value's JSON form on one line. `exact` leaves numbers unrounded and ungrouped."""
    if form is None:
        return MISSING
    if is_table(form):
        return "; ".join(" ".join(in_words(cell, exact) for cell in row) for row in form["rows"])
    if isinstance(form, dict):
        return "; ".join(f"{key}: {in_words(item, exact)}" for key, item in form.items())
    if isinstance(form, list):
        return ", ".join(in_words(item, exact) for item in form)
    if isinstance(form, float):
        if exact or abs(form) >= 1e15:
            return repr(float(f"{form:.14g}"))
        return f"{form:,.2f}".removesuffix(".00") if abs(form) >= 1 else f"{form:.3g}"
    return match[1] if (match := _MIDNIGHT.fullmatch(str(form))) else str(form)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def parts_of(
    value: Value, max_rows: int, words: Callable[..., str], exact: bool = False
) -> list[Part]:
    # One row more than is shown tells whether a table inside a list or record goes on.
    form = value.preview(max_rows + 1)
    if value.type == "table":
        return _table(form, "", max_rows, value.shape[0], words, exact)
    if value.type not in ("list", "record"):
        return [Part(text=in_words(form, exact=True))]
    is_record = value.type == "record"
    items = list(form.items() if is_record else (("", item) for item in form))[:max_rows]
    plain = [(name, item) for name, item in items if not is_table(item)]
    parts = []
    if plain and is_record:
        rows = [(name, _cell(item, exact, 10 * MAX_CELL)) for name, item in plain]
        parts.append(Part(rows=rows, numeric=(False, all(is_number(item) for _, item in plain))))
    elif plain or not items:
        parts.append(Part(text="\n".join(in_words(item, exact) for _, item in plain) or MISSING))
    for name, item in items:
        if is_table(item):
            parts += _table(item, name, max_rows, None, words, exact)
    if value.shape[0] > max_rows:
        parts.append(Part(label=words("first_items", shown=max_rows, total=value.shape[0])))
    return parts


def _table(
    form: dict[str, Any],
    label: str,
    max_rows: int,
    total: int | None,
    words: Callable[..., str],
    exact: bool,
) -> list[Part]:
    header, rows = form["columns"][:MAX_COLUMNS], form["rows"][:max_rows]
    columns = [[row[place] for row in rows] for place in range(len(header))]
    numeric = [all(is_number(cell) or cell is None for cell in cells) for cells in columns]
    texts = [_column(cells, exact) for cells in columns]
    parts = [Part(label, "", list(map(str, header)), list(zip(*texts, strict=True)), numeric)]
    if len(form["rows"]) > max_rows:
        key = "first_rows" if total is None else "first_rows_of"
        parts.append(Part(words(key, shown=max_rows, total=total)))
    if (width := len(form["columns"])) > MAX_COLUMNS:
        parts.append(Part(words("first_columns", shown=MAX_COLUMNS, total=width)))
    return parts


def _column(cells: list[Any], exact: bool) -> list[str]:
    """A column's fractions get the same number of decimals, so that they line up."""
    sizes = [abs(cell) for cell in cells if isinstance(cell, float) and cell]
    if exact or not sizes or min(sizes) < 0.001 or max(sizes) >= 1e15:
        return [_cell(cell, exact) for cell in cells]
    most = 2 if min(sizes) >= 1 else 4
    places = next((n for n in range(most) if all(round(s, n) == s for s in sizes)), most)
    # A year that has a gap in its column is a float too.
    grouping = "," if places or max(sizes) > 2_200 else ""
    return [f"{c:{grouping}.{places}f}" if isinstance(c, float) else _cell(c, exact) for c in cells]


def _cell(form: Any, exact: bool, limit: int = MAX_CELL) -> str:
    return shortened(" ".join(in_words(form, exact).split()), limit)


def as_text(parts: Sequence[Part]) -> str:
    lines: list[str] = []
    for part in parts:
        lines += filter(None, (part.label, part.text))
        rows = [part.header, *part.rows] if part.header else part.rows
        widths = [max(map(text_width, cells)) for cells in zip(*rows, strict=True)]
        for row in rows:
            cells = zip(row, widths, part.numeric, strict=True)
            lines.append("  ".join(_padded(*cell) for cell in cells).rstrip())
    return printable("\n".join(lines))


def _padded(text: str, width: int, right: bool) -> str:
    gap = " " * (width - text_width(text))
    return gap + text if right else text + gap


def text_width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def escaped(text: str) -> str:
    """MathJax looks for its delimiters after a page is parsed, but not across elements."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(text)))


def as_html(parts: Sequence[Part]) -> str:
    pieces = []
    for part in parts:
        if part.label:
            pieces.append(f'<p class="aside">{escaped(part.label)}</p>')
        if part.text:
            pieces.append(f'<pre class="value">{escaped(part.text)}</pre>')
        if part.header or part.rows:
            head = f"<thead>{_row('th', part.header, part.numeric)}</thead>" if part.header else ""
            body = "\n".join(_row("td", row, part.numeric) for row in part.rows)
            pieces.append(f'<table class="dataframe">{head}\n<tbody>{body}</tbody></table>')
    return "\n".join(pieces)


def _row(tag: str, cells: Sequence[str], numeric: Sequence[bool]) -> str:
    inner = "".join(
        f'<{tag} style="text-align:{"right" if right else "left"}">{escaped(cell)}</{tag}>'
        for cell, right in zip(cells, numeric, strict=True)
    )
    return f"<tr>{inner}</tr>"


def picture_size(png: bytes) -> tuple[int, int]:
    """In CSS pixels: charts have 144 dots per inch, and a page has 96."""
    return int.from_bytes(png[16:20]) * 2 // 3, int.from_bytes(png[20:24]) * 2 // 3
