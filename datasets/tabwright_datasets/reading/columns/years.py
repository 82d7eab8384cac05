"""This module settles the century of years written with two digits."""

import datetime
import re

import pandas as pd

from ..recipe import COLUMN, Recipe
from .candidate import Candidate

BIRTH_NAME = re.compile(
    r"(?i)birth|(?:^|[\W_])(?:d\.?o\.?b|born)(?:$|[\W_])|geburt|geboorte|naissance|nacimiento|"
    r"nascimento|nascita|рожд|出生|生日"
)


def settle_century(recipe: Recipe, candidate: Candidate) -> None:
    """pandas reads 00 to 68 as 2000 to 2068, which puts people's births in the future."""
    short = ["%y" in form for form in candidate.date.formats] if candidate.date else []
    if not any(short):
        return
    name, now = candidate.name, datetime.date.today().year
    years = recipe.frame[name].dt.year
    is_birth = bool(BIRTH_NAME.search(name))
    is_far = years.max() > now + (0 if is_birth else 10)
    earlier = years.mask(years > now, years - 100)
    is_closer = earlier.max() - earlier.min() < years.max() - years.min()
    if is_far and years.max() <= 2068 and (is_birth or (is_closer and all(short))):
        # A year from the data, since today's would change the recipe each January.
        first = int(years[years > now].min())
        back = f"{COLUMN} - pd.DateOffset(years=100)"
        recipe.assign_columns([name], f"{COLUMN}.mask({COLUMN}.dt.year >= {first}, {back})")
        recipe.note(name, "dates" if is_birth else "ambiguous", "last_century")
    elif is_far:
        recipe.note(name, "ambiguous", "this_century")
    elif _year_may_come_first(candidate.values):
        recipe.note(name, "ambiguous", "year_may_come_first")


def _year_may_come_first(values: pd.Series) -> bool:
    fields = values.str.extract(r"^(\d\d)\D(\d\d)\D(\d\d)").astype(float)
    spread = fields.max() - fields.min()
    fits = fields.notna().all(axis=None) and fields[1].max() <= 12 and fields[2].max() <= 31
    return bool(fits and spread[2] > spread[0] + 5)
