"""This module knows codes that pass for something else: numbers, dates or a missing value."""

import re

import pandas as pd

from . import numbers
from .probing import first_texts

PLACE = re.compile(r"(?i)country|nation|iso|region|continent|code|market|国家|地区|代码")
REFERENCE = re.compile(r"(?i)(?:^|[\W_])(?:ref|reference)$|\w[\W_]number$")


def names_a_code(name: str) -> bool:
    return bool(numbers.IDENTIFIER.search(name) or REFERENCE.search(name))


def are_codes(name: str, values: pd.Series, has_gaps: bool, stored_as_text: bool) -> bool:
    """Tell whether values that all pass for numbers would be damaged by becoming numbers."""
    if values.str.fullmatch(numbers.CODE).any() or numbers.holds_number_like_codes(name, values):
        return True
    if values.str.fullmatch(numbers.IP_ADDRESS).all():
        return True
    long = values[values.str.fullmatch(r"-?[0-9]{16,}")]
    if len(long):
        is_whole = values.str.fullmatch(r"-?[0-9]+").all()
        return bool(is_whole) and (has_gaps or any(abs(int(v)) >= 2**63 for v in long))
    if not numbers.IDENTIFIER.search(name):
        return False
    return bool(values.str.fullmatch(r"\d+" if stored_as_text else r"\d+(?: \d+)+").all())


def has_na_code(name: str, column: pd.Series, cells: pd.Series) -> bool:
    """NA may stand for Namibia or North America, and then it is no missing value."""
    return are_short_codes(name, column) and bool((cells == "NA").any())


def are_short_codes(name: str, column: pd.Series) -> bool:
    if column.dtype != "str":
        return False
    pattern = "[A-Z]{2,5}" if PLACE.search(name) else "[A-Z]{2}"
    head = first_texts(column, 1000)
    return len(head) > 0 and all(re.fullmatch(pattern, cell) for cell in head)
