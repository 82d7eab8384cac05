"""This module says why a column that is nearly numbers or dates was kept as text."""

import re

import pandas as pd

from ..cells import CURRENCY
from ..months import names_a_day
from ..recipe import Recipe
from . import dates, numbers
from .candidate import examples
from .codes import names_a_code

WITH_UNIT = re.compile(r"-?[9.,]*9 ?([^\W\d]{1,5}|°[CF]?)")
AMOUNT = rf"(?:{CURRENCY})? ?-?[9.,]*9 ?(?:%|[kK]|{CURRENCY})?"
BAND = re.compile(
    rf"(?:[<>]=?|[≤≥＜＞]|under|over|below|above|up to|(?:less|more|fewer) than) ?{AMOUNT}|"
    rf"{AMOUNT} ?(?:\+|(?:or|and) (?:more|less|fewer|over|under|above)|及?以[上下])|"
    rf"{AMOUNT} ?(?:[-–~]|to) ?{AMOUNT}",
    re.IGNORECASE,
)


def is_date_shape(shape: str) -> bool:
    return dates.format_of_shape(shape) is not None or names_a_day(shape)


def note_unknown_unit(recipe: Recipe, name: str, probe: list[str]) -> None:
    if WITH_UNIT.fullmatch(re.sub(r"\d", "9", probe[0])):
        found = [WITH_UNIT.fullmatch(re.sub(r"\d", "9", cell)) for cell in probe]
        if len({match and match[1] for match in found}) == 1:
            recipe.note(name, "text", "unknown_unit")


def note_mixed(recipe: Recipe, name: str) -> None:
    recipe.note(name, "mixed", "mostly_numbers")


def note_near_miss(recipe: Recipe, name: str, values: pd.Series) -> None:
    column = recipe.frame[name].str.strip()
    shapes = numbers.shapes_of(values)
    known = shapes.unique().tolist()
    if len(known) > 200:
        return
    for are_dates, fits in ((False, numbers.is_number_shape), (True, is_date_shape)):
        odd_shapes = [shape for shape in known if not fits(shape)]
        odd = values[shapes.isin(odd_shapes)]
        odd_rows, rows = int(column.isin(odd).sum()), int(column.isin(values).sum())
        if odd.empty:
            if not names_a_code(name):
                cells = examples(values[~shapes.duplicated()])
                recipe.note(name, "ambiguous", "no_one_style", are_dates=are_dates, cells=cells)
            return
        if not are_dates and len(odd) < len(values) and all(map(BAND.fullmatch, odd_shapes)):
            # Nothing is in doubt: a band is a value, though no number can stand for it.
            recipe.note(name, "mixed", "bands", rows=odd_rows, cells=examples(odd))
            return
        if odd_rows <= max(rows / 10, rows > 3) and not names_a_code(name):
            recipe.note(
                name,
                "ambiguous",
                "odd_values",
                are_dates=are_dates,
                rows=odd_rows,
                are_slips=odd.str.contains(r"\d").any(),
                cells=examples(odd),
            )
            return
        if not are_dates and odd_rows * 2 < rows:
            note_mixed(recipe, name)
