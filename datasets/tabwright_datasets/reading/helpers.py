"""Functions that are copied into recipes as they stand, so each must stand alone."""

import json

import pandas as pd


def to_date(text: pd.Series, formats: list[str]) -> pd.Series:
    """Read each distinct value with the first format that fits it."""
    codes, values = pd.factorize(text)
    dates = pd.Series(pd.NaT, index=values, dtype="datetime64[us]")
    for form in formats:
        todo = dates.isna().to_numpy()
        dates[todo] = pd.to_datetime(values[todo], format=form, errors="coerce").as_unit("us")
    if dates.isna().any():
        raise ValueError(f"{dates.index[dates.isna()][0]!r} is not a date like {formats}")
    return pd.Series(dates.array.take(codes, allow_fill=True), index=text.index)


def flatten(record: object, prefix: str = "") -> dict[str, object]:
    """Nested keys become dotted names; lists stay as JSON text."""
    flat: dict[str, object] = {}
    for key, value in record.items() if isinstance(record, dict) else [("value", record)]:
        if isinstance(value, list):
            value = json.dumps(value, ensure_ascii=False)
        name = prefix + key
        cells = flatten(value, name + ".") if isinstance(value, dict) else {name: value}
        for name, cell in cells.items():
            while name in flat:
                name += "_"
            flat[name] = cell
    return flat
