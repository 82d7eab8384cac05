"""This module turns text into numbers, dates and booleans, judging a column by all its values."""

import contextlib
import re
from collections import defaultdict
from typing import Any

import pandas as pd

from tabwright_common.missing import MISSING_WORDS, PANDAS_MISSING

from ...errors import DataError
from ..cells import kind_of
from ..months import names_a_day
from ..recipe import COLUMN, Recipe, column_code
from ..settings import FileSettings
from . import dates, numbers
from .conventions import Candidate, day_order, decimal_mark, note_short_years
from .numbers import IDENTIFIER

PROBE = 300
BOOLEANS = {"true": True, "false": False}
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
GUARDED = '="[^"]*"'
WITH_UNIT = re.compile(r"-?[9.,]*9 ?([^\W\d]{1,5}|°[CF]?)")


def convert_columns(
    recipe: Recipe, settings: FileSettings, sep: str | None = None, point_seen: bool = False
) -> None:
    """`sep` is None where the file has types of its own."""
    candidates = []
    for label, dtype in recipe.frame.dtypes.items():
        name = str(label)
        rules = settings.column(name)
        if dtype != "str" or rules.get("type") == "text":
            continue
        if not _convert_directly(recipe, name, rules):
            candidate = _examine(recipe, name, rules, stored_as_text=sep is None)
            candidates += [candidate] if candidate else []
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
        if candidate.number:
            mark = decimal_mark(recipe, candidate, candidate.number, settings, sep)
            expression = numbers.number_code(text, candidate.number, mark)
        elif candidate.date:
            first = day_order(recipe, candidate, candidate.date, settings, is_european)
            expression = dates.date_code(recipe, text, candidate.date, first)
        else:
            expression = f"{text}.str.lower().map({BOOLEANS!r})"
        expressions[expression].append(candidate.name)
        if markers := [marker for marker in candidate.markers if marker]:
            shown = ", ".join(map(repr, markers[:5]))
            recipe.note(candidate.name, "missing", f"Read as missing: {shown}.")
    for expression, names in expressions.items():
        recipe.assign_columns(names, expression)
    note_short_years(recipe, candidates)


def _convert_directly(recipe: Recipe, name: str, rules: dict[str, Any]) -> bool:
    column = recipe.frame[name]
    if form := rules.get("format"):
        text = f"{column_code(name)}{_without(_declared_markers(rules))}"
        try:
            recipe.assign_column(name, f"pd.to_datetime({text}, format={form!r})")
        except (ValueError, re.error) as error:
            raise DataError(
                f"Column {name!r} does not fit the format {form!r}. Correct it in the dictionary."
            ) from error
        return True
    if all(re.fullmatch(GUARDED, cell) for cell in column.iloc[:PROBE].dropna().tolist() or [""]):
        # Exports write ="007" to make spreadsheets keep the zeros.
        expression = r""".str.replace('^="(.*)"$', r'\1', regex=True)"""
        recipe.assign_column(name, column_code(name) + expression)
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


def _without(markers: list[str]) -> str:
    return f".mask(lambda text: text.isin({markers!r}))" if markers else ""


def _examine(
    recipe: Recipe, name: str, rules: dict[str, Any], stored_as_text: bool
) -> Candidate | None:
    column = recipe.frame[name]
    declared = _declared_markers(rules)
    # In stretches, since picking single cells would copy all of a large column.
    starts = range(0, len(column), max(PROBE // 3, len(column) // 3))
    probe = [cell for start in starts for cell in column.iloc[start : start + PROBE // 3].dropna()]
    words = [cell for cell in probe if cell not in declared and kind_of(cell) == "text"]
    if len(words) > max(3, len(probe) / 8) and not any(map(_may_be_typed, words[:3])):
        _note_unit(recipe, name, probe)
        if sum(kind_of(cell) == "number" for cell in probe) * 2 > len(probe):
            _note_mixed(recipe, name)
        return None
    distinct = pd.Series(column.dropna().unique(), dtype="str")
    cleaning = ""
    if distinct.str.contains(FULL_WIDTH).any():
        cleaning, distinct = ".str.normalize('NFKC')", distinct.str.normalize("NFKC")
    if not (stripped := distinct.str.strip()).equals(distinct):
        cleaning, distinct = cleaning + ".str.strip()", stripped
    for pattern, replacement in RESPELLINGS:
        if distinct.str.contains(pattern).any():
            cleaning += f".str.replace({pattern!r}, {replacement!r}, regex=True)"
            distinct = distinct.str.replace(pattern, replacement, regex=True)
    is_marker = distinct.str.lower().isin(MISSING_WORDS) | distinct.isin(declared)
    markers, values = sorted(set(distinct[is_marker])), distinct[~is_marker]
    candidate = Candidate(name, cleaning + _without(markers), values, markers)
    if values.empty:
        # As pd.read_csv reads a column with nothing in it.
        candidate.number = numbers.NumberStyle({".", ","})
        return candidate if set(markers) <= set(PANDAS_MISSING) else None
    if values.str.lower().isin(BOOLEANS).all():
        return candidate
    if style := numbers.number_style(values):
        has_gaps = bool(markers) or column.hasnans
        if rules.get("type") != "number" and _are_codes(name, values, has_gaps, stored_as_text):
            recipe.note(name, "text", "Kept as text, so that its codes keep every digit.")
            if values.str.fullmatch(numbers.ROUNDED_CODE).any():
                summary = (
                    "A spreadsheet has rounded some of its codes, so different ones look alike"
                )
                way_out = "Export it again with the column as text."
                recipe.note(name, "ambiguous", f"{summary}. {way_out}", f"{summary}.")
            return None
        if len({unit.replace("￥", "¥").replace("元", "¥") for unit in style.units}) > 1:
            summary = "Kept as text, since it mixes currencies or units"
            shown = ", ".join(sorted(style.units))
            recipe.note(name, "ambiguous", f"{summary}: {shown}.", f"{summary}.")
            return None
        if recipe.stored_marks.get(name) in style.marks:
            style.marks = {recipe.stored_marks[name]}
        candidate.number = style
        return candidate
    candidate.date = dates.date_style(values)
    if candidate.date:
        return candidate
    if kind_of(values.iloc[0]) == "date":
        code, english = dates.respelt(values)
        if code and (date := dates.date_style(english)):
            return Candidate(name, candidate.cleaning + code, english, markers, date=date)
    _note_unit(recipe, name, values.iloc[:PROBE].tolist())
    _note_near_miss(recipe, name, values)
    return None


def _may_be_typed(cell: str) -> bool:
    shape = re.sub(r"\d", "9", cell.strip())
    return shape.lower() in BOOLEANS or numbers.is_number_shape(shape) or _is_date_shape(shape)


def _is_date_shape(shape: str) -> bool:
    return dates.format_of_shape(shape) is not None or names_a_day(shape)


def _are_codes(name: str, values: pd.Series, has_gaps: bool, stored_as_text: bool) -> bool:
    if values.str.fullmatch(numbers.CODE).any() or numbers.holds_number_like_codes(name, values):
        return True
    if values.str.fullmatch(numbers.IP_ADDRESS).all():
        return True
    long = values[values.str.fullmatch(r"-?[0-9]{16,}")]
    if len(long):
        is_whole = values.str.fullmatch(r"-?[0-9]+").all()
        return bool(is_whole) and (has_gaps or any(abs(int(v)) >= 2**63 for v in long))
    if not IDENTIFIER.search(name):
        return False
    return bool(values.str.fullmatch(r"\d+" if stored_as_text else r"\d+(?: \d+)+").all())


def _note_unit(recipe: Recipe, name: str, probe: list[str]) -> None:
    if WITH_UNIT.fullmatch(re.sub(r"\d", "9", probe[0])):
        found = [WITH_UNIT.fullmatch(re.sub(r"\d", "9", cell)) for cell in probe]
        if len({match and match[1] for match in found}) == 1:
            summary = "Numbers followed by a unit; kept as text."
            recipe.note(name, "unit", summary, summary)


def _note_mixed(recipe: Recipe, name: str) -> None:
    summary = "Mostly numbers, but kept as text because of its other values."
    recipe.note(name, "mixed", summary, summary)


def _note_near_miss(recipe: Recipe, name: str, values: pd.Series) -> None:
    column = recipe.frame[name].str.strip()
    shapes = numbers.shapes_of(values)
    known = shapes.unique().tolist()
    if len(known) > 200:
        return
    for what, fits in (("numbers", numbers.is_number_shape), ("dates", _is_date_shape)):
        odd = values[~shapes.isin([shape for shape in known if fits(shape)])]
        odd_rows, rows = int(column.isin(odd).sum()), int(column.isin(values).sum())
        if odd.empty:
            summary = f"Kept as text: it looks like {what}, but no one way of writing fits them all"
            recipe.note(name, "ambiguous", f"{summary}.", f"{summary}.")
            return
        if odd_rows <= max(rows / 10, rows > 3) and not IDENTIFIER.search(name):
            summary = f"Kept as text: it holds {what}, except in {odd_rows:,} of its rows"
            shown = ", ".join(repr(value[:30]) for value in odd[:3])
            way_out = "List what means missing in the dictionary."
            recipe.note(name, "ambiguous", f"{summary} ({shown}). {way_out}", f"{summary}.")
            return
        if what == "numbers" and odd_rows * 2 < rows:
            _note_mixed(recipe, name)
