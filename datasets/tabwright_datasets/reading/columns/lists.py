"""This module knows the answers to "tick all that apply", which look like decimal commas."""

import pandas as pd

from ..recipe import Recipe
from ..settings import FileSettings
from .candidate import Candidate, examples

# Few questions have thirty options, and many prices have more cents.
OPTION = r"(?:[12][0-9]|[1-9])"
OPTIONS = rf"{OPTION}(?:, ?{OPTION})*"


def ticked_options(values: pd.Series) -> list[list[int]]:
    """Give the lists among answers such as 1,3 and 2, or none unless all could be such answers."""
    if not values.str.fullmatch(OPTIONS).all():
        return []
    lists = [list(map(int, value.split(","))) for value in values if "," in value]
    return lists if all(len(set(ticks)) == len(ticks) for ticks in lists) else []


def without_lists(
    recipe: Recipe,
    candidates: list[Candidate],
    settings: FileSettings,
    sep: str | None,
    point_seen: bool,
) -> list[Candidate]:
    """Only the rest of the file tells the ticked options 1,3 from the decimal 1,3."""
    lists = {
        c.name: ticks
        for c in candidates
        if c.number
        and not settings.setting(c.name, "decimal")
        and settings.column(c.name).get("type") != "number"
        and (ticks := ticked_options(c.values))
    }
    rising = {name for name, ticks in lists.items() if all(one == sorted(one) for one in ticks)}
    marks = {c.number.proven_mark for c in candidates if c.number and c.name not in rising}
    has_points = point_seen or "." in marks
    if not lists or ("," in marks and not has_points):
        return candidates
    has_points |= sep is None and any(
        column.dtype.kind == "f" and (column % 1 > 0).any() for _, column in recipe.frame.items()
    )
    remaining = []
    for candidate in candidates:
        ticks = lists.get(candidate.name, [])
        in_order = candidate.name in rising
        shown = candidate.values[candidate.values.str.contains(",")] if ticks else candidate.values
        if in_order and has_points:
            # Decimals with one or two digits are rarely all in rising order.
            kind = "text" if len(ticks) > 3 else "ambiguous"
            recipe.note(
                candidate.name, kind, "lists_of_codes", may_be_numbers=True, cells=examples(shown)
            )
            continue
        if ticks and (has_points or (in_order and len(ticks) > 3 and sep != ";")):
            candidate = candidate.noted("ambiguous", "comma_may_list", cells=examples(shown))
        remaining.append(candidate)
    return remaining
