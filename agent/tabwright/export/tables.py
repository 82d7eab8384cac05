"""This module saves an answer as CSV, a workbook or Parquet."""

import csv
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabwright.export.files import writing
from tabwright.export.sheets import write_sheet
from tabwright_sandbox.values.value import Value

if TYPE_CHECKING:
    import pandas as pd


_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def save_table(value: Value, path: str | os.PathLike[str], *, force: bool) -> None:
    """Save every row, in the format that the suffix names."""
    save = {".csv": _save_csv, ".xlsx": _save_workbook, ".parquet": _save_parquet}
    with writing(path, force=force) as temporary:
        save[Path(path).suffix.lower()](value, temporary)


def as_table(value: Value) -> Value:
    """A record gives names and values, a list of records or lists its rows, the rest a column."""
    if value.type == "table":
        return value
    import pandas as pd

    content = value.to_python()
    if value.type == "record":
        names, parts = list(value.to_json()), list(content.values())
        rows = _rows(parts) or [{"value": part} for part in parts]
        columns = _columns(rows)
        return Value.of(pd.concat([pd.Series(names, name="name"), columns], axis="columns"))
    items = content if value.type == "list" else [content]
    return Value.of(_columns(_rows(items) or [{"value": item} for item in items]))


def _rows(items: list[Any]) -> list[dict[Any, Any]]:
    if all(isinstance(item, dict) and item for item in items):
        return items
    if all(isinstance(item, list) and item for item in items):
        return [{f"value_{n}": cell for n, cell in enumerate(item, 1)} for item in items]
    return []


def _columns(rows: list[dict[Any, Any]]) -> "pd.DataFrame":
    import pandas as pd

    names = dict.fromkeys(name for row in rows for name in row) or {"value": None}
    # Objects, since pandas would round long integers to make room for a missing cell.
    cells = [pd.Series([row.get(name) for row in rows], dtype=object) for name in names]
    frame = pd.DataFrame(dict(enumerate(cells)))
    return frame.set_axis(pd.Index(list(names), tupleize_cols=False), axis="columns")


def _save_csv(value: Value, path: Path) -> None:
    table = as_table(value).to_json()
    # Excel takes a file for UTF-8 only if it starts with the byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(csv_cell, table["columns"]))
        writer.writerows(map(csv_cell, row) for row in table["rows"])


def csv_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) and cell != "-Infinity" else cell
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell


@contextmanager
def new_workbook(path: Path, *, row_by_row: bool = True) -> Iterator[Any]:
    from xlsxwriter import Workbook, exceptions

    try:
        with Workbook(str(path), {"constant_memory": row_by_row, "use_zip64": True}) as workbook:
            yield workbook
    except exceptions.FileCreateError as error:
        raise error.args[0] from error


def _save_workbook(value: Value, path: Path) -> None:
    with new_workbook(path) as workbook:
        for name, frame in sheets_of(value):
            write_sheet(workbook, name, frame)


def sheets_of(value: Value) -> "list[tuple[str, pd.DataFrame]]":
    """Each table in a list or record gets a sheet of its own, after one for the other parts."""
    import pandas as pd

    content = value.to_python()
    if isinstance(content, pd.DataFrame):
        return [("Answer", content)]
    if isinstance(content, list):
        content = {f"Table {number}": item for number, item in enumerate(content, 1)}
    parts = content if isinstance(content, dict) else {}
    tables = [(str(name), part) for name, part in parts.items() if isinstance(part, pd.DataFrame)]
    if not tables:
        return [("Answer", as_table(value).to_python())]
    rest = {name: part for name, part in parts.items() if not isinstance(part, pd.DataFrame)}
    return [("Answer", as_table(Value.of(rest)).to_python())] * bool(rest) + tables


def _save_parquet(value: Value, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    frame = as_table(value).to_python()
    for name in frame.columns[frame.dtypes == "object"]:
        if not _fits_arrow(frame[name]):
            cells = Value.of(frame[name].tolist()).to_json()
            frame[name] = [
                cell if isinstance(cell, str | None) else json.dumps(cell, ensure_ascii=False)
                for cell in cells
            ]
    pq.write_table(pa.Table.from_pandas(frame, preserve_index=False), path)


def _fits_arrow(column: "pd.Series[Any]") -> bool:
    import pyarrow as pa

    cells = column.tolist()
    try:
        array = pa.array(cells)
        return "struct<>" not in str(array.type) and bool(array.to_pylist() == cells)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return False
