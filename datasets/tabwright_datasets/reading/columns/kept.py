"""This module says why a column that is nearly numbers or dates was kept as text."""

import re

import pandas as pd

from ..cells import CURRENCY
from ..months import names_a_day
from ..recipe import Recipe
from . import dates, numbers
from .candidate import note_on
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
            summary = "Numbers that all end in the same letters, perhaps a unit; kept as text."
            recipe.note(name, "text", summary, summary)


def note_mixed(recipe: Recipe, name: str) -> None:
    summary = "Mostly numbers, but kept as text because of its other values."
    recipe.note(name, "mixed", summary, summary)


def note_near_miss(recipe: Recipe, name: str, values: pd.Series) -> None:
    column = recipe.frame[name].str.strip()
    shapes = numbers.shapes_of(values)
    known = shapes.unique().tolist()
    if len(known) > 200:
        return
    for what, fits in (("numbers", numbers.is_number_shape), ("dates", is_date_shape)):
        odd_shapes = [shape for shape in known if not fits(shape)]
        odd = values[shapes.isin(odd_shapes)]
        odd_rows, rows = int(column.isin(odd).sum()), int(column.isin(values).sum())
        if odd.empty:
            if not names_a_code(name):
                summary = f"Kept as text: it looks like {what}, but no one way of writing fits all"
                examples = values[~shapes.duplicated()]
                recipe.notes.append(note_on(name, "ambiguous", summary, examples))
            return
        if what == "numbers" and len(odd) < len(values) and all(map(BAND.fullmatch, odd_shapes)):
            # Nothing is in doubt: a band is a value, though no number can stand for it.
            summary = f"Kept as text: it holds numbers, and bands or limits in {odd_rows:,} rows"
            recipe.notes.append(note_on(name, "mixed", summary, odd))
            return
        if odd_rows <= max(rows / 10, rows > 3) and not names_a_code(name):
            summary = f"Kept as text: it holds {what}, except in {odd_rows:,} of its rows"
            way_out = (
                "If these mean that there is no value, list them as missing in the dictionary."
            )
            if odd.str.contains(r"\d").any():
                way_out = "If these are slips, correct them in the file."
            recipe.notes.append(note_on(name, "ambiguous", summary, odd, way_out))
            return
        if what == "numbers" and odd_rows * 2 < rows:
            note_mixed(recipe, name)
