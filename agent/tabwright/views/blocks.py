"""A view is made of these blocks. Their text is plain, and each renderer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tabwright.values.compare import is_number, is_table
from tabwright.values.format import format_column, format_value
from tabwright.views.wording import Words
from tabwright_common.text import shorten
from tabwright_sandbox.values.value import Value

MAX_CELL, MAX_TEXT = 200, 20_000
Tone = Literal["plain", "value", "aside", "warning", "error", "code", "printed"]


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    tone: Tone = "plain"
    label: str = ""


@dataclass(frozen=True, slots=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool] = ()


@dataclass(frozen=True, slots=True)
class Picture:
    png: bytes
    title: str = ""
    path: str = ""

    @property
    def size(self) -> tuple[int, int]:
        """It is in CSS pixels: charts have 144 dots per inch, and a page has 96."""
        return int.from_bytes(self.png[16:20]) * 2 // 3, int.from_bytes(self.png[20:24]) * 2 // 3


@dataclass(frozen=True, slots=True)
class ValueLayout:
    """It lays a value out as texts and grids, and says what it left out."""

    words: Words
    rows: int
    columns: int = 30
    rounded: bool = False
    whole: str = ""
    """This names the way to get what is not shown."""

    def of(self, value: Value) -> list[Text | Grid]:
        # One row more than is shown tells whether a table inside a list or record goes on.
        return self.of_form(value.preview(self.rows + 1), next(iter(value.shape), None))

    def of_form(self, form: Any, total: int | None = None, label: str = "") -> list[Text | Grid]:
        if is_table(form):
            return [*[Text(label, "aside")] * bool(label), *self._table(form, total)]
        if not isinstance(form, dict | list):
            return [Text(self._text(form), "value")]
        named = list(form.items() if isinstance(form, dict) else (("", item) for item in form))
        items = named[: self.rows]
        plain = [(name, item) for name, item in items if not is_table(item)]
        blocks: list[Text | Grid] = []
        if plain and isinstance(form, dict):
            rows = [(name, self._cell(self._text(item), 10 * MAX_CELL)) for name, item in plain]
            blocks.append(Grid((), rows, (False, all(is_number(item) for _, item in plain))))
        elif plain or not items:
            texts = [self._text(item) for _, item in plain] or [self.words("nothing")]
            one_line = sum(map(len, texts)) < 80 and not any("," in text for text in texts)
            blocks.append(Text((", " if one_line else "\n").join(texts), "value"))
        for name, item in items:
            blocks += self.of_form(item, label=name) if is_table(item) else ()
        return blocks + self._cut("cut_items", self.rows, len(named), total)

    def _table(self, form: dict[str, Any], total: int | None) -> list[Text | Grid]:
        header, rows = form["columns"][: self.columns], form["rows"][: self.rows]
        columns = [[row[place] for row in rows] for place in range(len(header))]
        numeric = [all(is_number(cell) or cell is None for cell in cells) for cells in columns]
        missing = self.words("missing_value")
        texts = [format_column(cells, rounded=self.rounded, missing=missing) for cells in columns]
        cells = [[self._cell(text) for text in row] for row in zip(*texts, strict=True)]
        return [
            Grid(list(map(str, header)), cells, numeric),
            *[Text(self.words("no_rows"), "aside")] * (not rows),
            *self._cut("cut_rows", self.rows, len(form["rows"]), total),
            *self._cut("cut_columns", self.columns, len(form["columns"]), len(form["columns"])),
        ]

    def _cut(self, key: str, shown: int, found: int, total: int | None) -> list[Text]:
        note = self.words(key, shown=shown, total=total, whole=self.whole)
        return [Text(note, "aside")] * (found > shown)

    def _text(self, form: Any) -> str:
        rounded = self.rounded and not is_number(form)
        text = format_value(form, rounded=rounded, missing=self.words("missing_value"))
        return shorten(text, MAX_TEXT)

    def _cell(self, text: str, limit: int = MAX_CELL) -> str:
        return shorten(" ".join(text.split()) if "\n" in text else text, limit)
