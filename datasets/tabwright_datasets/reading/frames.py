"""This module makes a frame that already has types fit to travel as Arrow."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa

from tabwright_common.text import distinct

from .. import limits
from ..errors import DataError
from ..table import Note

WIDER = {
    **{f"{sign}int{bits}": "int64" for sign in ("", "u") for bits in (8, 16, 32)},
    **{f"{sign}Int{bits}": "Int64" for sign in ("", "U") for bits in (8, 16, 32)},
    **{f"{sign}int{bits}[pyarrow]": "Int64" for sign in ("", "u") for bits in (8, 16, 32)},
    "float16": "float64",
    "float32": "float64",
    "Float32": "Float64",
}


def check_width(count: int, label: str) -> None:
    if count > limits.MAX_COLUMNS:
        raise DataError(
            f"{label} has more than {limits.MAX_COLUMNS:,} columns. Keep only those you need."
        )


def distinct_names(names: Iterable[str]) -> list[str]:
    """Empty and repeated names become what pd.read_csv makes of them."""
    return distinct([name or f"Unnamed: {n}" for n, name in enumerate(names)], ".", first=1)


def fits_arrow(column: "pd.Series") -> bool:
    try:
        pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return False
    return True


def _is_exotic(categories: pd.Index) -> bool:
    """Arrow cannot give back categories such as the intervals of pd.cut."""
    return categories.dtype.kind == "O" and categories.inferred_type != "string"


def tidy_frame(given: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """The caller's frame is left as it is."""
    check_width(given.shape[1], "The DataFrame")
    frame = given.copy(deep=False)
    frame.attrs = {}
    notes = []
    labels = [
        " / ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        for label in frame.columns
    ]
    frame.columns = pd.Index(labels, dtype="str")
    numbered = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    frame = frame.reset_index(drop=numbered or frame.empty, allow_duplicates=True)
    if frame.shape[1] == 0:
        raise DataError("The DataFrame has no columns. Pass one that holds data.")
    if frame.shape[1] > len(labels):
        notes.append(Note.of(None, "header", "index_became_columns"))
    frame.columns = pd.Index(distinct_names(map(str, frame.columns)), dtype="str")
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.SparseDtype):
            frame[name] = frame[name].to_numpy()
        elif isinstance(dtype, pd.CategoricalDtype) and _is_exotic(dtype.categories):
            frame[name] = frame[name].cat.rename_categories(str)
        elif str(dtype) in WIDER:
            frame[name] = frame[name].astype(pd.api.types.pandas_dtype(WIDER[str(dtype)]))
        elif dtype.kind in "Oc" and not fits_arrow(frame[name]):
            frame[name] = frame[name].astype("str")
            notes.append(Note.of(str(name), "mixed", "types_became_text"))
        elif pd.api.types.is_object_dtype(dtype):
            frame[name] = frame[name].infer_objects()
    return frame, notes
