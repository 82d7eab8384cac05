"""This module applies a dictionary to a table: the fixes that were accepted, then the checks."""

from typing import Any

import pandas as pd

from ..table import TABLE_SLOT as TABLE, Note
from .layout.report import without_rows
from .recipe import COLUMN, Recipe
from .settings import FileSettings

KINDS = {"number": "iuf", "date": "M"}


def apply_fixes(recipe: Recipe, settings: FileSettings) -> None:
    for name, rules in settings.rules.get("columns", {}).items():
        if name not in recipe.frame:
            if not settings.rules.get("parts") and recipe.part is None:
                recipe.note(None, "check", "no_such_column", name=name)
            continue
        is_text = recipe.frame[name].dtype == "str"
        if is_text and rules.get("strip"):
            _fix(recipe, name, f"{COLUMN}.str.strip()", "stripped")
        if is_text and rules.get("replace"):
            expression = f"{COLUMN}.replace({rules['replace']!r})"
            _fix(recipe, name, expression, "respelt")
        if codes := _missing_code(recipe.frame[name], rules.get("missing", [])):
            _fix(recipe, name, f"{COLUMN}.mask({COLUMN}.isin({codes}))", "codes_became_missing")
    if settings.rules.get("drop_duplicates"):
        before = len(recipe.frame)
        recipe.layout = without_rows(recipe.layout, recipe.frame.duplicated().to_numpy())
        recipe.assign(f"{TABLE}.drop_duplicates(ignore_index=True)")
        recipe.note(None, "cleaned", "duplicates_left_out", n=before - len(recipe.frame))


def _missing_code(column: pd.Series, codes: list[Any]) -> str | None:
    if column.dtype.kind == "M":
        days = [code for code in codes if isinstance(code, str) and _moment(code) is not None]
        return f"[{', '.join(f'pd.Timestamp({day!r})' for day in days)}]" if days else None
    if column.dtype == "str":
        codes = list(map(str, codes))
    return repr(codes) if codes else None


def _moment(value: object) -> pd.Timestamp | None:
    moment = pd.to_datetime(str(value), format="ISO8601", errors="coerce")
    return None if pd.isna(moment) else moment


def _fix(recipe: Recipe, name: str, expression: str, key: str) -> None:
    before = recipe.frame[name]
    recipe.assign_columns([name], expression)
    if count := int((before.notna() & (before != recipe.frame[name])).sum()):
        recipe.note(name, "cleaned", key, rows=count)


def run_checks(recipe: Recipe, settings: FileSettings) -> None:
    frame = recipe.frame
    for name, rules in settings.rules.get("columns", {}).items():
        if name not in frame:
            continue
        if (kind := rules.get("type")) in KINDS and frame[name].dtype.kind not in KINDS[kind]:
            recipe.note(name, "check", "not_its_type", is_date=kind == "date")
        for bound in ("min", "max"):
            if bound in rules:
                _check_bound(recipe, name, bound, rules[bound])
    keys = [[key] if isinstance(key, str) else key for key in settings.rules.get("unique", [])]
    for key in keys:
        if not key or not set(key) <= set(frame.columns):
            recipe.note(None, "check", "no_such_key", names=" + ".join(map(repr, key)))
        elif count := int((repeats := frame.duplicated(key)).sum()):
            first = ", ".join(str(cell)[:40] for cell in frame.loc[repeats, key].iloc[0])
            recipe.notes.append(repeats_note(key, count, first))


def repeats_note(key: list[str], count: int, first: str) -> Note:
    shown, column = " + ".join(map(repr, key)), key[0] if len(key) == 1 else None
    return Note.of(
        column, "check", "key_repeats", names=shown, n=count, cells={"found": repr(first)}
    )


def _check_bound(recipe: Recipe, name: str, bound: str, given: Any) -> None:
    column, limit = recipe.frame[name], given
    if column.dtype.kind == "M":
        column, limit = column.dt.tz_localize(None), _moment(given)
        if limit is not None:
            limit = limit.tz_localize(None)
            # A last day includes all of its hours.
            column = column.dt.normalize() if limit == limit.normalize() else column
    elif column.dtype.kind not in "iuf" or isinstance(given, str):
        limit = None
    if limit is None:
        recipe.note(name, "check", "bound_unfit", is_min=bound == "min")
        return
    outside = column[column < limit if bound == "min" else column > limit]
    if len(outside):
        recipe.notes.append(bound_note(name, bound, given, len(outside), outside.iloc[0]))


def bound_note(name: str, bound: str, given: Any, count: int, first: object) -> Note:
    cells = {"bound": f"{given}", "found": f"{first}"}
    return Note.of(name, "check", "out_of_bounds", is_min=bound == "min", n=count, cells=cells)
