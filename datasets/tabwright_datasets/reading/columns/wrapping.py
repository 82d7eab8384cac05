"""This module removes what an export put around every cell: ="..." guards and padding."""

import re
from dataclasses import replace

import pandas as pd

from ...table import TABLE_SLOT as TABLE
from ..cells import kind_of
from ..recipe import COLUMN, Recipe
from ..settings import FileSettings
from .probing import first_texts

PROBE = 300
# Exports write ="007" to make spreadsheets keep the zeros.
GUARDED = re.compile('="([^"]*)"')
UNGUARD = COLUMN + r""".str.replace('^="(.*)"$', r'\1', regex=True)"""
UNPAD = f"{COLUMN}.str.strip().replace('', None)"


def unwrap(recipe: Recipe, settings: FileSettings) -> set[str]:
    """Unwrap the cells and names. Returns the columns of digits that were guarded as codes."""
    guarded, padded = [], []
    for name, dtype in recipe.frame.dtypes.items():
        rules = settings.column(str(name))
        if dtype != "str" or rules.get("type") == "text":
            continue
        cells = first_texts(recipe.frame[name], PROBE)
        if any(map(GUARDED.fullmatch, cells)):
            guarded.append(str(name))
        elif _is_padded(cells) and not rules.get("strip"):
            padded.append(str(name))
    for name in guarded:
        recipe.assign_columns([name], UNGUARD)
    recipe.assign_columns(padded, UNPAD)
    for name in padded:
        recipe.note(name, "padding", "padding_removed")
    wide = sum("  " in (name[:2], name[-2:]) for name in map(str, recipe.frame.columns))
    is_fixed_width = bool(padded) or 2 * wide > recipe.frame.shape[1] > 1
    renamed = _strip_names(recipe, settings) if is_fixed_width else {}
    names = (renamed.get(name, name) for name in guarded)
    return {name for name in names if _are_digits(recipe.frame[name])}


def _are_digits(column: pd.Series) -> bool:
    return bool(column.dropna().str.fullmatch(r"\d*").all())


def _is_padded(cells: list[str]) -> bool:
    """A stray space may be meant, and is left for `clean` to offer. Padding is on most cells."""
    cells = [cell for cell in cells if cell.strip()]
    padded = [cell for cell in cells if cell != cell.rstrip()]
    is_fixed_width = len(set(map(len, cells))) == 1
    if len(padded) < 2 or (len(padded) < len(cells) * 0.8 and not is_fixed_width):
        return False
    # Numbers and dates lose their spaces when they are converted.
    words = sum(kind_of(cell) == "text" or bool(re.fullmatch(r"0\d+\s*", cell)) for cell in cells)
    return words * 2 > len(cells)


def _strip_names(recipe: Recipe, settings: FileSettings) -> dict[str, str]:
    names = list(map(str, recipe.frame.columns))
    bare = {name: name.strip() or name for name in names}
    renamed = {old: new for old, new in bare.items() if new != old and not settings.column(old)}
    if not renamed or len(set(bare.values())) < len(names):
        return {}
    recipe.assign(f"{TABLE}.rename(columns={renamed!r})")
    recipe.notes = [replace(n, column=renamed.get(n.column or "", n.column)) for n in recipe.notes]
    recipe.stored_marks = {renamed.get(n, n): mark for n, mark in recipe.stored_marks.items()}
    return renamed
