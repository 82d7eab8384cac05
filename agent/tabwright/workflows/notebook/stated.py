"""This module states what a value shows, with no model. It is true of whatever data gave it."""

import re
from datetime import date
from typing import Any

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.values.breakdown import ROWS_READ, Breakdown, breakdowns
from tabwright.values.compare import is_table
from tabwright.values.format import FRACTION, QUANTITY, format_column, format_number
from tabwright.views.answer import leaders_line
from tabwright.views.blocks import ValueLayout, tabular
from tabwright.views.language import capitalised
from tabwright.views.units import GROWTH, units_of
from tabwright.views.wording import Words
from tabwright_common.text import shorten

ITEMS_LISTED, MAX_TEXT, MAX_LABEL = 6, 300, 40
_ASKING = re.compile(
    r"^what(?:'s| is| was| are| were)(?: the| our)? (.+?)\?$|^(.+?)(?:是|有)?多少？?$", re.I
)
_CUT = re.compile(r"nlargest|nsmallest|\.head\(|\.tail\(|iloc\[-?\d*:|\bLIMIT\b", re.I)
_RANKS = re.compile(r"(?:nlargest|nsmallest|sort_values|value_counts|order by)([^)\n]*)", re.I)
_UNNAMED = ("", "index", "value", "0", "y")


def stated(run: Run, solution: Solution, topic: str, words: Words, ends: date | None = None) -> str:
    """Give a sentence without its full stop, or nothing where no short one would be true."""
    if solution.value is None:
        return ""
    form = solution.value.preview(ROWS_READ)
    layout = ValueLayout(words, ITEMS_LISTED, rounded=True, units=units_of(run, solution))
    topic = as_label(topic)
    if table := tabular(form):
        is_whole = len(table["rows"]) < ROWS_READ
        found = next(breakdowns(table), None) if is_whole else None
        said = _of_breakdown(found, solution.code, layout, ends) if found else ""
        if said or solution.is_chart or len(table["rows"]) > 1:
            return said
        form = dict(zip(table["columns"], *table["rows"], strict=False)) if table["rows"] else []
    elif solution.is_chart:
        return ""
    text = _listed(form, layout)
    if ranking := leaders_line(run, words, solution):
        return ranking.rstrip(".。")
    return labelled(topic, text, words) if text else ""


def labelled(topic: str, text: str, words: Words) -> str:
    if topic.endswith(("?", "？")):
        return words.sentences(topic, text)
    return words("labelled", label=topic, text=text)


def as_label(topic: str) -> str:
    """ "What is the revenue?" gives "Revenue"."""
    asking = _ASKING.fullmatch(topic)
    return capitalised(asking[1] or asking[2]) if asking else topic


def change_between(before: float, now: float, unit: str, words: Words) -> str:
    """Rates differ by points, and a change from zero or across it has no per cent."""
    sign = "+" * (now > before)
    if unit in (FRACTION, "%"):
        points = round((now - before) * (100 if unit == FRACTION else 1), 1)
        return words("points", n=sign + format_number(points, QUANTITY, 1))
    if before > 0 and now >= 0:
        return sign + format_number(now / before - 1, FRACTION, 1)
    return sign + format_number(now - before, unit or QUANTITY)


def _listed(form: Any, layout: ValueLayout) -> str:
    if isinstance(form, dict):
        plain = {k: v for k, v in form.items() if not (is_table(v) or isinstance(v, dict | list))}
        texts = [f"{key} {layout.text(item, key)}" for key, item in plain.items()]
    elif isinstance(form, list) and form:
        texts = [layout.text(item) for item in form if not is_table(item)]
    else:
        texts = [layout.text(form)]
    return shorten(" ".join(layout.words.listed(texts, ITEMS_LISTED).split()), MAX_TEXT).rstrip(
        ".。"
    )


def _of_breakdown(table: Breakdown, code: str, layout: ValueLayout, ends: date | None) -> str:
    names = [shorten(" ".join(label), MAX_LABEL) for label in table.labels]
    if len(set(names)) < len(names) or len({layout.units.get(name) for name in names}) > 1:
        return ""
    if all(name.isdigit() for name in names) and not table.moments and table.name not in _UNNAMED:
        names = [f"{table.name} {name}" for name in names]
    is_cut = bool(_CUT.search(code))
    ranked_by = _ranked_by(table, code) if is_cut or not table.moments else None
    if is_cut and not ranked_by and not (table.moments and _RANKS.search(code) is None):
        return ""  # Its rows are some of many, and it is not known by what they were chosen.
    levels = [name for name in table.measures if not GROWTH.search(name.lower().replace("_", " "))]
    measure = ranked_by or next(iter([*table.period_columns[-1:], *levels, *table.measures]))
    cells = {
        name: cell
        for name, cell in zip(names, table.measures[measure], strict=True)
        if cell is not None
    }
    words, unit, is_period = (
        layout.words,
        layout.units.get(measure) or QUANTITY,
        measure in table.period_columns,
    )
    what = "" if measure in _UNNAMED or is_period else measure.replace("_", " ")
    if table.moments and not ranked_by:
        whole = [names[row] for row in table.whole_periods(ends) if names[row] in cells]
        if len(whole) < 2:
            return ""
        before, now = (cells[name] for name in whole[-2:])
        fields = {
            "period": whole[-1],
            "earlier": whole[-2],
            "change": change_between(before, now, unit, words),
        }
        return capitalised(words("moved", what=what, now=format_number(now, unit), **fields))
    # Of a few rows cut from one end of a ranking, the other end is not known.
    numbers = list(cells.values())
    is_rising = numbers[:1] < numbers[-1:]
    takes_low = is_cut and (
        "nsmallest" in code or ("nlargest" not in code and is_rising != (".tail(" in code))
    )
    ranked = sorted(cells, key=cells.__getitem__, reverse=not takes_low)
    if len(ranked) < 2 or (is_cut and len(set(numbers)) < 2):
        return ""
    best, second = format_column([cells[name] for name in ranked[:2]], unit=unit)
    fields, end = (
        {"what": what, "best": best, "period": measure * is_period},
        "lowest" if takes_low else "highest",
    )
    if (level := [name for name in ranked if cells[name] == cells[ranked[0]]])[1:]:
        return words(f"tied_{end}", names=words.listed(level, 3), **fields)
    return words(f"is_{end}", name=ranked[0], second=ranked[1], next=second, **fields)


def _ranked_by(table: Breakdown, code: str) -> str | None:
    """Give the measure by which the code put the rows in order."""
    arguments = " ".join(_RANKS.findall(code))
    in_order = [
        name
        for name, cells in table.measures.items()
        if (numbers := [cell for cell in cells if cell is not None])
        in (sorted(numbers), sorted(numbers)[::-1])
    ]
    named = [name for name in in_order if name in arguments]
    return next(iter(named or in_order), None) if _RANKS.search(code) else None
