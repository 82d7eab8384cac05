"""These functions are copied into recipes as they stand, so each must stand alone."""

import pandas as pd


def heading_labels(cells: pd.Series, last_rows: dict[int, int]) -> pd.Series:
    """Repeat the cell of each heading row, down to the last row of its section."""
    labels = pd.Series(None, index=cells.index, dtype="str")
    for first, last in last_rows.items():
        labels.loc[first:last] = str(cells[first]).strip()
    return labels
