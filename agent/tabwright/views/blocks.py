"""A view is made of these blocks. Their text is plain, and each renderer escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from tabwright.values.compare import is_number, is_table
from tabwright.values.format import (
    CODE,
    INFINITIES,
    MOST_PLACES,
    format_column,
    format_number,
    format_value,
    places_for,
)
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
    """It is for a reader, and so also rounds what the code rounded to a few more places."""
    whole: str = ""
    """This names the way to get what is not shown."""
    units: Mapping[str, str] = field(default_factory=dict)
    exact: bool = False
    """Its numbers are as a kernel would print them."""

    def with_units(self, units: Mapping[str, str]) -> Self:
        return replace(self, units=units)

    def of(self, value: Value) -> list[Text | Grid]:
        # One row more than is shown tells whether a table inside a list or record goes on.
        return self.of_form(value.preview(self.rows + 1), next(iter(value.shape), None))

    def of_form(self, form: Any, total: int | None = None, label: str = "") -> list[Text | Grid]:
        if table := tabular(form):
            return [*[Text(label, "aside")] * bool(label), *self._table(table, total)]
        if not isinstance(form, dict | list):
            return [Text(self.text(form), "value")]
        named = list(form.items() if isinstance(form, dict) else (("", item) for item in form))
        items = named[: self.rows]
        plain = [(name, item) for name, item in items if not tabular(item)]
        blocks: list[Text | Grid] = []
        if plain and isinstance(form, dict):
            rows = [(name, self._cell(self.text(i, name), 10 * MAX_CELL)) for name, i in plain]
            blocks.append(Grid((), rows, (False, all(is_number(item) for _, item in plain))))
        elif plain or not items:
            texts = [self.text(item) for _, item in plain] or [self.words("nothing")]
            one_line = sum(map(len, texts)) < 80 and not any("," in text for text in texts)
            blocks.append(Text((", " if one_line else "\n").join(texts), "value"))
        for name, item in items:
            blocks += self.of_form(item, label=name) if tabular(item) else ()
        return blocks + self._cut("cut_items", self.rows, len(named), total)

    def text(self, form: Any, label: str = "") -> str:
        """Write a value on one line, in the unit of its label."""
        unit = CODE if self.exact else self.units.get(label, "")
        if isinstance(form, dict) and form and not is_table(form):
            text = "; ".join(f"{key}: {self.text(item, key)}" for key, item in form.items())
        elif is_number(form):
            # Nothing tells an id from an amount here, and an id has to copy cleanly.
            unit = unit or (CODE if type(form) is int and not label else "")
            text = format_number(form, unit, places_for([form], unit, self._kept(MOST_PLACES)))
        elif form == []:
            text = self.words("nothing")
        else:
            text = format_value(form, rounded=True, missing=self.words("missing_value"), unit=unit)
        return shorten(text, MAX_TEXT)

    def cells(self, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[list[str]]:
        """Write a table's cells. One whose rows are different figures has a unit for each row."""
        missing = "–" if self.rounded else self.words("missing_value")
        if self.rounded:  # Growth from nothing is infinite, which tells a reader no more.
            rows = [[None if cell in INFINITIES else cell for cell in row] for row in rows]
        own = [self.units.get(str(row[0])) for row in rows if row]
        if len(set(own)) > 1 and not any(map(self.units.get, header[1:])):
            return [format_column(r, missing=missing, unit=u or "") for r, u in zip(rows, own)]  # noqa: B905
        columns = []
        for name, *cells in zip(header, *rows, strict=False):
            is_small = all(abs(cell) < 1_000 for cell in cells if is_number(cell))
            unit, kept = (
                CODE if self.exact else self.units.get(name, ""),
                self._kept(4 if is_small else 2),
            )
            columns.append(format_column(cells, missing=missing, unit=unit, kept=kept))
        return list(map(list, zip(*columns, strict=True)))

    def _kept(self, places: int) -> int:
        return 0 if self.rounded else places

    def _table(self, form: dict[str, Any], total: int | None) -> list[Text | Grid]:
        header, rows = list(map(str, form["columns"][: self.columns])), form["rows"][: self.rows]
        numeric = [
            all(is_number(row[place]) or row[place] in (None, *INFINITIES) for row in rows)
            for place in range(len(header))
        ]
        cells = self.cells(header, [row[: self.columns] for row in rows])
        return [
            Grid(header, [list(map(self._cell, row)) for row in cells], numeric),
            *[Text(self.words("no_rows"), "aside")] * (not rows),
            *self._cut("cut_rows", self.rows, len(form["rows"]), total),
            *self._cut("cut_columns", self.columns, len(form["columns"]), len(form["columns"])),
        ]

    def _cut(self, key: str, shown: int, found: int, total: int | None) -> list[Text]:
        note = self.words(key, shown=shown, total=total, whole=self.whole)
        return [Text(note, "aside")] * (found > shown)

    def _cell(self, text: str, limit: int = MAX_CELL) -> str:
        return shorten(" ".join(text.split()) if "\n" in text else text, limit)


def tabular(form: Any) -> dict[str, Any] | None:
    """Give a table as it is, and a list of like records as one."""
    if is_table(form):
        return dict(form)
    if not (isinstance(form, list) and form and all(isinstance(item, dict) for item in form)):
        return None
    if any(is_table(item) or item.keys() != form[0].keys() or not item for item in form):
        return None
    return {"columns": list(form[0]), "rows": [[item[key] for key in form[0]] for item in form]}
