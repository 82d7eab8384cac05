"""This module lays a run out for the page. Its tables stay here, to be sorted and paged."""

from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal
from functools import lru_cache
from itertools import count, islice
from numbers import Real
from typing import Any

import pandas as pd

from tabwright.api.answer import record_of
from tabwright.api.log import find_answer
from tabwright.errors import InputError
from tabwright.export.tables import as_table
from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.values.format import format_value
from tabwright.views.answer import Part, answer_view
from tabwright.views.answer_json import run_json
from tabwright.views.blocks import Picture, Text, ValueLayout
from tabwright.views.options import as_flags
from tabwright.views.receipt import step_label
from tabwright.views.wording import ENGLISH, Words
from tabwright_common.text import shorten
from tabwright_datasets import Table
from tabwright_sandbox.values.value import Value

PAGE_ROWS, PAGE_COLUMNS = 15, 200
SHORT_LIST, MAX_PARTS = 12, 50
CELL_CHARACTERS, TEXT_CHARACTERS = 1_000, 100_000

Json = dict[str, Any]


class RunView:
    def __init__(self, run: Run, words: Words = ENGLISH) -> None:
        self._tables: list[pd.DataFrame] = []
        self._layouts: list[ValueLayout] = []
        self._sorted: tuple[tuple[int, int, bool], pd.Index[int]] | None = None
        charts = count(1)

        def block_json(block: Text | Picture | Value, part: Part) -> Json:
            if isinstance(block, Picture):
                return {"kind": "picture", "title": block.title, "number": next(charts)}
            if isinstance(block, Text):
                return asdict(block)
            return self._part(block.to_python(), ValueLayout(words, PAGE_ROWS, units=part.units))

        self.json: Json = run_json(run, max_rows=0) | {
            "code": run.solution.whole_code,
            "lines_before": _lines_before_last_cell(run.solution),
            "parts": [
                {"key": part.key, "title": part.title, "folded": part.folded}
                | {"blocks": [block_json(block, part) for block in part.blocks]}
                for part in answer_view(run, words, as_flags)
            ],
        }
        solutions = [done.solution for done in run.solution.steps] or [run.solution]
        for form, own in zip(self.json.get("steps") or [self.json], solutions, strict=True):
            for shown, step in zip(form["receipt"]["steps"], own.receipt.steps, strict=True):
                shown["label"] = step_label(step, words)

    def page(self, table: int, offset: int, sort: int | None, descending: bool) -> Json:
        if table >= len(self._tables) or (sort or 0) >= max(self._tables[table].shape[1], 1):
            raise InputError("This run has no such table or column.")
        frame, wanted = self._tables[table], slice(offset, offset + PAGE_ROWS)
        rows = wanted if sort is None else self._order(table, sort, descending)[wanted]
        shown = Value.of(frame.iloc[rows, :PAGE_COLUMNS].reset_index(drop=True)).to_json()
        return {
            "table": table,
            "columns": shown["columns"],
            "numeric": [_is_numeric(frame.iloc[:, n]) for n in range(len(shown["columns"]))],
            "rows": _row_texts(self._layouts[table], shown["columns"], shown["rows"]),
            "exact": [
                [c if type(c) is float or c is None else "" for c in r] for r in shown["rows"]
            ],
            "offset": offset,
            "page_rows": PAGE_ROWS,
            "total_rows": len(frame),
            "total_columns": frame.shape[1],
        }

    def _order(self, table: int, column: int, descending: bool) -> "pd.Index[int]":
        known, key = self._sorted, (table, column, descending)
        if known is None or known[0] != key:
            cells = self._tables[table].iloc[:, column].reset_index(drop=True)
            if isinstance(cells.dtype, pd.StringDtype):
                texts = cells.tolist()
                keys = [_text_key(text) if isinstance(text, str) else None for text in texts]
                cells = pd.Series(keys, dtype="large_binary[pyarrow]")
            elif cells.dtype == object:
                cells = cells.dropna().map(_mixed_key).reindex(cells.index)
            order = cells.sort_values(ascending=not descending, kind="stable").index
            known = self._sorted = (key, order)
        return known[1]

    def _part(self, content: Any, layout: ValueLayout, label: str = "") -> Json:
        if isinstance(content, pd.DataFrame):
            self._tables.append(content)
            self._layouts.append(layout)
            return {"kind": "table", **self.page(len(self._tables) - 1, 0, None, False)}
        if not isinstance(content, dict | list):
            form = Value.of(content).to_json()
            text = shorten(format_value(form), TEXT_CHARACTERS)
            return {
                "kind": "scalar",
                "text": layout.text(form, label) if _is_number(content) or form is None else text,
                "exact": text if _is_number(content) else "",
                "missing": form is None,
                "cut": isinstance(form, str) and len(form) > TEXT_CHARACTERS,
            }
        items = list(content.values() if isinstance(content, dict) else content)
        nested = bool(items) and all(isinstance(item, dict | list) for item in items)
        if not _holds_table(content) and (nested or len(items) > SHORT_LIST):
            return self._part(as_table(Value.of(content)).to_python(), layout)
        # Pairs, since JavaScript would reorder an object's keys where they look like numbers.
        labels: list[str | None] = [None] * len(items)
        if isinstance(content, dict):
            labels = list(Value.of(dict.fromkeys(islice(content, MAX_PARTS))).to_json())
        return {
            "kind": "record" if isinstance(content, dict) else "list",
            "parts": [
                [labels[n], self._part(item, layout, labels[n] or label)]
                for n, item in enumerate(items[:MAX_PARTS])
            ],
            "total_parts": len(items),
        }


def view_of(run_id: str, language: str) -> RunView:
    view = _remembered(run_id, language)
    if view.json["state"] == "running" or view.json["id"] != run_id:
        # Neither an unfinished run nor a name such as `last` stays the same.
        _remembered.cache_clear()
    return view


def forget_views() -> None:
    """A run that was confirmed afterwards is no longer as it was shown."""
    _remembered.cache_clear()


@lru_cache(maxsize=6)
def _remembered(run_id: str, language: str) -> RunView:
    run = record_of(find_answer(run_id))
    return RunView(run, Words.like(run.question) if language == "auto" else Words(language))


def profile_texts(table: Table) -> Json:
    """Write the sample rows, and the range and commonest values of each column."""
    columns = [
        {
            "range": [format_value(end, digits=5) for end in (column.minimum, column.maximum)],
            "common": [format_value(value) for value, _ in column.frequent[:4]],
        }
        for column in table.columns
    ]
    rows = [
        [shorten(format_value(cell, digits=6), CELL_CHARACTERS) for cell in row]
        for row in table.sample
    ]
    return {"rows": rows, "columns": columns}


def _row_texts(layout: ValueLayout, header: Sequence[str], rows: Sequence[Any]) -> list[list[str]]:
    return [[shorten(text, CELL_CHARACTERS) for text in row] for row in layout.cells(header, rows)]


def _lines_before_last_cell(solution: Solution) -> int:
    """Warnings count lines from the start of the last cell. A plan's listing has no such cell."""
    if solution.steps:
        return solution.whole_code.count("\n") + 1
    return solution.code.count("\n") - solution.cells[-1].count("\n") if solution.cells else 0


def _holds_table(content: Any) -> bool:
    if isinstance(content, dict | list):
        return any(map(_holds_table, content.values() if isinstance(content, dict) else content))
    return isinstance(content, pd.DataFrame)


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _is_numeric(cells: "pd.Series[Any]") -> bool:
    if cells.dtype == object:
        return all(map(_is_number, cells.head(1_000).dropna()))
    return cells.dtype.kind in "iuf"


def _text_key(text: str) -> bytes:
    """GB 18030 keeps ASCII's order, and has the common Chinese characters in pinyin order."""
    return text.casefold().encode("gb18030", errors="replace")


def _mixed_key(cell: object) -> tuple[int, Any]:
    return (0, cell) if _is_number(cell) else (1, _text_key(str(cell)))
