"""This module turns text into numbers, dates and booleans, judging a column by all its values."""

import contextlib
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import pandas as pd

from tabwright_common.missing import MISSING_WORDS, PANDAS_MISSING

from ...errors import DataError
from ..cells import kind_of
from ..recipe import COLUMN, Recipe, column_code
from ..settings import FileSettings
from . import affixes, codes, dates, kept, numbers, times
from .candidate import Candidate, examples, masking
from .conventions import day_order, decimal_mark, note_unit
from .day_numbers import DATE_NAME, convert_day_numbers
from .lists import ticked_options, without_lists
from .probing import first_texts
from .wrapping import PROBE, unwrap
from .years import settle_century

BOOLEANS = {"true": True, "false": False}
SHORT_DATE = r"\d\d?[-/.]\d\d?[-/.]\d\d"
FULL_WIDTH = "[０-９]"
RESPELLINGS = (
    # Invisible marks that come along with text copied from a page.
    ("[\u200b\u200e\u200f\u202a-\u202e\ufeff]", ""),
    # The accounting format's zero, and whole amounts such as 12,-
    ("^[$€£¥] *-$|^- *€$", "0"),
    (",(?:--?|–)$", ",00"),
    # A month that strptime does not know.
    (r"\bSept\b", "Sep"),
)
UNTIDY = re.compile("|".join(pattern for pattern, _ in RESPELLINGS))
# A value starts with its number, unless it is a time of day on a named day or month.
LIKE_A_VALUE = re.compile(
    r"\W{0,3}(?:[A-Za-z]{2,3}[$.]? ?|[借贷] ?)?-?\d|.{6,30}\d:\d\d|\w+\.? \d+,"
)


def convert_columns(
    recipe: Recipe, settings: FileSettings, sep: str | None = None, point_seen: bool = False
) -> None:
    """`sep` is None where the file has types of its own."""
    candidates, guarded_codes = [], unwrap(recipe, settings)
    for label, dtype in recipe.frame.dtypes.items():
        name = str(label)
        rules = settings.column(name)
        if dtype != "str" or rules.get("type") == "text" or name in guarded_codes:
            continue
        if not _convert_directly(recipe, name, rules):
            candidate = _examine(recipe, name, rules, stored_as_text=sep is None)
            candidates += [candidate] if candidate else []
    candidates = without_lists(recipe, candidates, settings, sep, point_seen)
    marks = {c.number.proven_mark for c in candidates if c.number} | {"." if point_seen else None}
    orders = {c.date.orders[0] for c in candidates if c.date and len(c.date.orders) == 1}
    for key, proven in (("decimal", marks - {None}), ("dayfirst", orders)):
        if len(proven) == 1:
            recipe.conventions[key] = next(iter(proven))
    is_european = sep == ";" or "," in marks
    is_european |= any(c.number and c.number.units & {"£", "€"} for c in candidates)

    expressions: dict[str, list[str]] = defaultdict(list)
    for candidate in candidates:
        text = COLUMN + candidate.cleaning
        recipe.notes += candidate.notes
        if candidate.number:
            note_unit(recipe, candidate, candidate.number)
            mark = decimal_mark(recipe, candidate, candidate.number, settings, sep)
            expression = numbers.number_code(text, candidate.number, mark)
        elif candidate.date:
            first = day_order(recipe, candidate, candidate.date, settings, is_european)
            expression = dates.date_code(recipe, text, candidate.date, first)
        elif candidate.is_duration:
            expression = f"pd.to_timedelta({text}).dt.as_unit('us')"
        else:
            expression = f"{text}.str.lower().map({BOOLEANS!r})"
        expressions[expression].append(candidate.name)
        if markers := [marker for marker in candidate.markers if marker]:
            shown = list(map(repr, markers[:5]))
            recipe.note(candidate.name, "missing", "read_as_missing", cells={"found": shown})
    for expression, names in expressions.items():
        recipe.assign_columns(names, expression)
    for candidate in candidates:
        settle_century(recipe, candidate)
    convert_day_numbers(recipe, settings)


def _convert_directly(recipe: Recipe, name: str, rules: dict[str, Any]) -> bool:
    column = recipe.frame[name]
    if form := rules.get("format"):
        text = f"{column_code(name)}{masking(_declared_markers(rules))}"
        try:
            recipe.assign_column(name, f"pd.to_datetime({text}, format={form!r})")
        except (ValueError, re.error) as error:
            raise DataError(
                f"Column {name!r} does not fit the format {form!r}. Correct it in the dictionary."
            ) from error
        return True
    if len(column) > dates.LARGE and not rules:
        shapes = numbers.shapes_of(column.iloc[:PROBE].dropna()).unique()
        if len(shapes) and all(dates.ISO.fullmatch(shape) for shape in shapes):
            with contextlib.suppress(ValueError):
                recipe.assign_column(name, dates.arrow_date_code(column_code(name)))
                return True
    return False


def _declared_markers(rules: dict[str, Any]) -> list[str]:
    return [value for value in rules.get("missing", []) if isinstance(value, str)]


def _examine(
    recipe: Recipe, name: str, rules: dict[str, Any], stored_as_text: bool
) -> Candidate | None:
    column = recipe.frame[name]
    declared = _declared_markers(rules)
    # In stretches, since picking single cells would copy all of a large column.
    starts = range(0, len(column), max(PROBE // 3, len(column) // 3))
    probe = [cell for start in starts for cell in first_texts(column, PROBE // 3, start)]
    words = [cell for cell in probe if cell not in declared and kind_of(cell) == "text"]
    is_wordy = len(words) > max(3, len(probe) / 8) and not any(map(_may_be_typed, words[:3]))
    if is_wordy and not _probe_holds_values(name, probe, declared):
        kept.note_unknown_unit(recipe, name, probe)
        if sum(kind_of(cell) == "number" for cell in probe) * 2 > len(probe):
            kept.note_mixed(recipe, name)
        return None
    candidate = _tidied(name, pd.Series(column.dropna().unique(), dtype="str"), declared)
    values = candidate.values
    if values.empty:
        # As pd.read_csv reads a column with nothing in it.
        is_blank = set(candidate.markers) <= set(PANDAS_MISSING)
        return replace(candidate, number=numbers.NumberStyle({".", ","})) if is_blank else None
    if values.str.lower().isin(BOOLEANS).all():
        return candidate
    if style := numbers.number_style(values):
        has_gaps = bool(candidate.markers) or column.hasnans
        if rules.get("type") != "number" and codes.are_codes(
            name, values, has_gaps, stored_as_text
        ):
            _note_codes(recipe, name, values)
            return None
        return _in_one_unit(recipe, replace(candidate, number=style))
    if ticked_options(values):
        recipe.note(
            name, "text", "lists_of_codes", cells=examples(values[values.str.contains(",")])
        )
        return None
    if date := dates.date_style(values):
        is_code = codes.names_a_code(name) and not DATE_NAME.search(name)
        if is_code and rules.get("type") != "date" and values.str.fullmatch(SHORT_DATE).all():
            recipe.note(name, "text", "codes_like_dates")
            return None
        return replace(candidate, date=date)
    if mended := _mended(candidate):
        return _in_one_unit(recipe, mended)
    kept.note_unknown_unit(recipe, name, values.iloc[:PROBE].tolist())
    kept.note_near_miss(recipe, name, values)
    return None


def _tidied(name: str, distinct: pd.Series, declared: list[str]) -> Candidate:
    candidate = Candidate(name, distinct)
    if len(distinct) <= PROBE and all(_is_tidy(cell, declared) for cell in distinct.tolist()):
        return candidate
    if distinct.str.contains(FULL_WIDTH).any():
        candidate = candidate.then(".str.normalize('NFKC')")
    candidate = candidate.then(".str.strip()")
    for pattern, replacement in RESPELLINGS:
        if candidate.values.str.contains(pattern).any():
            candidate = candidate.rewritten(pattern, replacement)
    values = candidate.values
    return candidate.without(values.str.lower().isin(MISSING_WORDS) | values.isin(declared))


def _is_tidy(cell: str, declared: list[str]) -> bool:
    is_missing = cell.lower() in MISSING_WORDS or cell in declared
    return cell.isascii() and cell == cell.strip() and not is_missing and not UNTIDY.search(cell)


def _mended(candidate: Candidate) -> Candidate | None:
    """These readings come last, so that a column which needs none keeps its plain code."""
    return (
        times.as_durations(candidate) or affixes.as_numbers(candidate) or times.as_dates(candidate)
    )


def _probe_holds_values(name: str, probe: list[str], declared: list[str]) -> bool:
    """Trying a few cells spares a large column of text the search for its distinct values."""
    distinct = list(dict.fromkeys(probe))
    if sum(bool(LIKE_A_VALUE.match(cell)) for cell in distinct) * 2 < len(distinct):
        return False
    candidate = _tidied(name, pd.Series(distinct, dtype="str"), declared)
    return not candidate.values.empty and _mended(candidate) is not None


def _may_be_typed(cell: str) -> bool:
    shape = re.sub(r"\d", "9", cell.strip())
    return shape.lower() in BOOLEANS or numbers.is_number_shape(shape) or kept.is_date_shape(shape)


def _note_codes(recipe: Recipe, name: str, values: pd.Series) -> None:
    recipe.note(name, "text", "codes_kept")
    if values.str.fullmatch(numbers.ROUNDED_CODE).any():
        recipe.note(name, "ambiguous", "codes_rounded")


def _in_one_unit(recipe: Recipe, candidate: Candidate) -> Candidate | None:
    name, style = candidate.name, candidate.number
    if style is None:
        return candidate
    if not numbers.are_one_unit(units := style.units | candidate.units):
        recipe.note(name, "ambiguous", "mixed_units", cells={"found": ", ".join(sorted(units))})
        return None
    if recipe.stored_marks.get(name) in style.marks:
        style.marks = {recipe.stored_marks[name]}
    return candidate
