"""This module makes variable names for tables."""

import builtins
import keyword
import unicodedata
from collections.abc import Iterable

from tabwright_common.text import unused_name

# What analysis code and recipes import or expect to find.
IN_USE = """
    pd np plt pa pc sns sm smf stats scipy sklearn statsmodels matplotlib seaborn pandas numpy
    pyarrow result cannot_answer ask_user display In Out exit quit get_ipython math re json io
    datetime time itertools collections functools statistics gzip bz2 lzma zipfile sqlite3 csv
    pathlib contextlib python_calamine to_number to_date drop_footer flatten read_records
    read_cells read_table tidy_cells html_tables heading_labels mended_workbook cell_frame
    styled_cells plain_cells
"""
RESERVED = frozenset([*IN_USE.split(), *keyword.kwlist, *dir(builtins)])
LONGEST = 60


def identifier(text: str) -> str:
    # Python normalises identifiers, so any other form would name a different variable.
    text = unicodedata.normalize("NFKC", text)
    words = "".join(c if f"a{c}".isidentifier() else "_" for c in text).split("_")
    name = "_".join(filter(None, words))[:LONGEST].rstrip("_") or "data"
    return name if name.isidentifier() else f"t_{name}"


def variable_names(wishes: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for wish in wishes:
        base = identifier(wish)
        is_step = base.startswith("step_") and base[5:].isdigit()
        if base in RESERVED or is_step or (base == "df" and names):
            base += "_data"
        names[unused_name(base, names)] = None
    return list(names)
