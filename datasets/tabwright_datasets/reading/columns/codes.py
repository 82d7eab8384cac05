"""NA may be a code, as for Namibia or North America, and then it is no missing value."""

import re

import pandas as pd

PLACE = re.compile(r"(?i)country|nation|iso|region|continent|code|market|国家|地区|代码")


def has_na_code(name: str, column: pd.Series, cells: pd.Series) -> bool:
    return are_short_codes(name, column) and bool((cells == "NA").any())


def are_short_codes(name: str, column: pd.Series) -> bool:
    if column.dtype != "str":
        return False
    pattern = "[A-Z]{2,5}" if PLACE.search(name) else "[A-Z]{2}"
    head = column[:1000].dropna()
    return len(head) > 0 and all(re.fullmatch(pattern, cell) for cell in head)
