"""This module settles the decimal mark and the order of dates, and notes any doubt."""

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
        recipe.note(name, "unit", unit, summary)
    if style.units == {"%"} and style.has_bare:
        message = "Only some values have a percent sign; the others were taken as written."
        recipe.note(name, "ambiguous", message, message)
    if style.scales:
        shown = ", ".join(sorted(style.scales))
        message = f"Amounts written with {shown} were multiplied out: 1.2万 is 12000."
        recipe.note(name, "scale", message, message)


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
            message = f"Read with {style.proven_mark!r} as decimal mark, as {given!r} does not fit."
            recipe.note(name, "ambiguous", message, message)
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
    role = "a decimal mark" if mark in example else "a thousands mark"
    summary = f"The {'comma' if has_comma else 'point'} was read as {role}, which is a guess"
    other = "." if mark == "," else ","
    way_out = f"If that is wrong, give `decimal='{other}'`."
    recipe.note(name, "ambiguous", f"{summary} ({example!r}). {way_out}", f"{summary}.")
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
        message = "Its times have different offsets, so all were converted to UTC."
        recipe.note(name, "zone", message, message)
    given = settings.setting(name, "dayfirst")
    if len(style.orders) < 2:
        first = not style.orders or style.orders[0]
        if style.orders and given is not None and given != first:
            message = f"Read {'day' if first else 'month'} first, as the other order does not fit."
            recipe.note(name, "ambiguous", message, message)
        return first
    for known in (given, recipe.conventions.get("dayfirst"), settings.hints.get("dayfirst")):
        if known is not None:
            return bool(known)
    first = is_european or any(f"{dates.FIRST}/" not in form for form in style.formats)
    summary = f"Read {'day' if first else 'month'} first, which is a guess"
    way_out = f"If that is wrong, give `dayfirst={not first}`."
    example = candidate.values.iloc[0]
    recipe.note(name, "ambiguous", f"{summary} ({example!r}). {way_out}", f"{summary}.")
    return first
