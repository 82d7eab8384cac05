"""This module settles the columns of formats that have types of their own, such as workbooks."""

from collections import defaultdict

import pandas as pd

from tabwright_common.missing import PANDAS_MISSING

from ..cells import kind_of
from ..frames import WIDER, fits_arrow
from ..recipe import COLUMN, Recipe
from ..settings import FileSettings
from .codes import has_na_code
from .numbers import number_style

AS_TEXT = f"{COLUMN}.astype('str')"
WITH_COMMAS = (
    f"{COLUMN}.map(lambda cell: str(cell).replace('.', ',') if isinstance(cell, float) else cell, "
    "na_action='ignore').astype('str')"
)


def settle_types(recipe: Recipe, settings: FileSettings) -> None:
    """Give each column one type. Mixed ones become text, for `convert_columns` to judge."""
    expressions: dict[str, list[str]] = defaultdict(list)
    for label, column in recipe.frame.items():
        name = str(label)
        wants_text = settings.column(name).get("type") == "text" and column.dtype != "str"
        if expression := AS_TEXT if wants_text else _conversion(column):
            if (
                expression == AS_TEXT
                and not wants_text
                and (mark := _mark_for(name, column, settings))
            ):
                recipe.stored_marks[name] = mark
                expression = WITH_COMMAS if mark == "," else expression
            expressions[expression].append(name)
    for expression, names in expressions.items():
        recipe.assign_columns(names, expression)


def _mark_for(name: str, column: pd.Series, settings: FileSettings) -> str | None:
    """Stored fractions take the mark of the text beside them, so that 1.234 never becomes 1234."""
    cells = column.dropna().tolist()
    if not any(isinstance(cell, float) and not cell.is_integer() for cell in cells):
        return None
    texts = [cell.strip() for cell in cells if isinstance(cell, str) and kind_of(cell) != "empty"]
    style = number_style(pd.Series(texts, dtype="str"))
    if style and style.is_ambiguous:
        return settings.setting(name, "decimal") or None
    return (style and style.proven_mark) or "."


def _conversion(column: pd.Series) -> str | None:
    if str(column.dtype) in WIDER:
        return f"{COLUMN}.astype({WIDER[str(column.dtype)]!r})"
    if column.dtype != object:
        return None
    values = column.dropna()
    kind = pd.api.types.infer_dtype(values)
    if kind == "decimal" and _are_long_integers(values):
        digits = f"{COLUMN}.map(lambda cell: str(int(cell)), na_action='ignore').astype('str')"
        return digits if values.abs().max() >= 2**63 else f"{digits}.astype('Int64')"
    if kind == "integer":
        largest = max(abs(values.min()), abs(values.max()))
        if largest >= 2**63:
            return AS_TEXT
        if largest >= 2**53 and column.hasnans:
            return f"{COLUMN}.astype('Int64')"
    if kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
        return f"pd.to_numeric({COLUMN})"
    if kind in ("date", "datetime"):
        return f"pd.to_datetime({COLUMN}).dt.as_unit('us')"
    if kind in ("boolean", "timedelta"):
        return f"{COLUMN}.infer_objects()"
    is_nested = kind == "bytes" or (kind == "mixed" and not pd.api.types.is_scalar(values.iloc[0]))
    return None if is_nested and fits_arrow(column) else AS_TEXT


def _are_long_integers(decimals: pd.Series) -> bool:
    """Databases export ids as decimals, and a float would round the long ones."""
    largest = max(decimals.max(), -decimals.min())
    return bool(2**53 <= largest < float("inf")) and all(cell == int(cell) for cell in decimals)


def blank_markers(recipe: Recipe) -> None:
    """Text cells such as N/A are missing in a workbook, as they are in a CSV file."""
    found: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, column in recipe.frame.items():
        if column.dtype == "str":
            is_marker = column.isin(PANDAS_MISSING)
            markers = set(column[is_marker]) - {"None"}
            if has_na_code(str(name), column[~is_marker], column):
                markers.remove("NA")
            if markers:
                found[tuple(sorted(markers))].append(str(name))
    for group, names in found.items():
        recipe.assign_columns(names, f"{COLUMN}.mask({COLUMN}.isin({list(group)!r}))")
