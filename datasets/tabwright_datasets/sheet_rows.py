"""This module gives a workbook's cells as they are, for a file that holds no data to profile."""

from pathlib import Path
from typing import Any

from .errors import DataError
from .worker.calling import Task, in_worker

Sheets = list[tuple[str, list[list[Any]]]]


def rows_by_sheet(path: Path) -> Sheets:
    return list(in_worker(Task(path.name, path.stat().st_size), "sheet_rows:read", path.absolute()))


def read(path: Path) -> Sheets:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = (
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in workbook.sheet_names
            )
            return [(sheet.name, sheet.to_python(skip_empty_area=False)) for sheet in sheets]
    except CalamineError as error:
        raise DataError(f"{path.name} is not a workbook that can be read: {error}.") from error
