"""This module settles the decimal mark and the order of dates, and notes any doubt."""

from ...table import Note
from ..recipe import Recipe
from ..settings import FileSettings
from . import dates, numbers
from .candidate import Candidate


def note_unit(recipe: Recipe, candidate: Candidate, style: numbers.NumberStyle) -> None:
    name = candidate.name
    if units := style.units | candidate.units:
        unit = min(units)
        # Units come from our own lists, so naming one gives no cell away.
        summary = "Percentages, without the sign: 12% is 12." if unit == "%" else f"In {unit}."
        recipe.notes.append(Note(name, "unit", unit, summary))
    if style.units == {"%"} and style.has_bare:
        recipe.note(name, "ambiguous", "some_percent_signs")
    if style.scales:
        recipe.note(name, "scale", "chinese_scales", scales=sorted(style.scales))


def decimal_mark(
    recipe: Recipe,
    candidate: Candidate,
    style: numbers.NumberStyle,
    settings: FileSettings,
    sep: str | None,
) -> str:
    name = candidate.name
    given = settings.setting(name, "decimal")
    if style.proven_mark:
        if given and given != style.proven_mark and name not in recipe.stored_marks:
            recipe.note(
                name, "ambiguous", "decimal_mark_overruled", mark=style.proven_mark, given=given
            )
        return style.proven_mark
    known = given or recipe.conventions.get("decimal") or settings.hints.get("decimal")
    if known or not style.is_ambiguous:
        return known or "."
    has_comma = "," in style.characters
    is_english = sep == "," or style.units & numbers.POINT_CURRENCIES
    if has_comma and is_english and "%" not in style.units:
        return "."
    is_plain = sep == "," and not has_comma and not style.units
    if is_plain and not numbers.hints_at_thousands(candidate.values):
        return "."
    mark = "," if sep == ";" else "."
    example = candidate.values[candidate.values.str.contains("[.,]")].iloc[0]
    recipe.note(
        name,
        "ambiguous",
        "decimal_mark_guessed",
        is_comma=has_comma,
        is_decimal=mark in example,
        other="." if mark == "," else ",",
        cells={"found": repr(example)},
    )
    return mark


def day_order(
    recipe: Recipe,
    candidate: Candidate,
    style: dates.DateStyle,
    settings: FileSettings,
    is_european: bool,
) -> bool:
    name = candidate.name
    if style.mixes_zones:
        recipe.note(name, "zone", "offsets_differ")
    given = settings.setting(name, "dayfirst")
    if len(style.orders) < 2:
        first = not style.orders or style.orders[0]
        if style.orders and given is not None and given != first:
            recipe.note(name, "ambiguous", "order_overruled", day_first=first)
        return first
    for known in (given, recipe.conventions.get("dayfirst"), settings.hints.get("dayfirst")):
        if known is not None:
            return bool(known)
    first = is_european or any(f"{dates.FIRST}/" not in form for form in style.formats)
    cells = {"found": repr(candidate.values.iloc[0])}
    recipe.note(
        name, "ambiguous", "order_guessed", day_first=first, other=str(not first), cells=cells
    )
    return first
