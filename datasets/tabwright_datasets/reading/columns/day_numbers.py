"""A spreadsheet stores a date as days since 1899-12-30, and shows that once the format is lost."""

import re

import pandas as pd

from ..recipe import COLUMN, Recipe
from ..settings import FileSettings

# The years 1927 to 2064.
DAY_NUMBER = r"[1-5]\d{4}(?:\.\d+)?"
DAY_NUMBER_CODE = (
    f".str.replace({f'^{DAY_NUMBER}$'!r}, lambda days: str("
    "pd.Timestamp('1899-12-30') + pd.Timedelta(days=float(days[0])).round('s')), regex=True)"
)
# A name alone vouches only for the years 1968 to 2064.
LIKELY_DAYS = (25_000, 60_000)
DATE_NAME = re.compile(r"(?:^|[\W_])(?i:date|fecha|dob|дата)(?:$|[\W_])|[a-z]Date$|(?i:datum)|日期")
DAY_NAME = re.compile(r"(?i)(?:^|[\W_])day(?:$|[\W_])")
# Sales to date and steps per day are amounts.
AMOUNT_NAME = re.compile(r"(?i)(?:^|[\W_])(?:to|per|a)[\W_]?da(?:te|y)")
# An id or a key may be joined to another table's numbers.
KEY_NAME = re.compile(r"(?i)[\W_](?:id|key|sk)$")


def _may_be_days(name: str, column: pd.Series) -> bool:
    is_named = (DATE_NAME.search(name) or DAY_NAME.search(name)) and not AMOUNT_NAME.search(name)
    if not is_named or column.dtype.kind not in "if":
        return False
    return bool(column.count() and column.dropna().between(*LIKELY_DAYS).all())


def convert_day_numbers(recipe: Recipe, settings: FileSettings) -> None:
    """Make dates of the columns of day numbers that are called dates, or declared as such."""
    for name in map(str, recipe.frame.columns):
        declared, column = settings.column(name).get("type"), recipe.frame[name]
        if declared == "date":
            fits = column.dtype.kind in "if" and bool(column.dropna().between(1e4, 8e4).all())
        else:
            is_named = DATE_NAME.search(name) and not KEY_NAME.search(name)
            fits = not declared and bool(is_named) and _may_be_days(name, column)
        if fits:
            moments = f"pd.to_datetime({COLUMN}, unit='D', origin='1899-12-30')"
            recipe.assign_columns([name], f"{moments}.dt.as_unit('us').dt.round('s')")
            recipe.note(name, "dates", "day_numbers")
        elif not declared and _may_be_days(name, column):
            recipe.note(name, "ambiguous", "may_be_day_numbers")
