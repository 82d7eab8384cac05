"""This module takes a few cells of a column, with as few calls of pandas as it can."""

import pandas as pd


def first_texts(column: pd.Series, count: int, start: int = 0) -> list[str]:
    """Give those of so many cells that are not missing. The column holds only text."""
    cells = column.array
    if start or len(cells) > count:
        cells = cells[start : start + count]
    return [cell for cell in cells.to_numpy(object).tolist() if isinstance(cell, str)]
