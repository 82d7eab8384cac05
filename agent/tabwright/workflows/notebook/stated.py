"""This module states what a value shows, with no model. It is true of whatever data gave it."""

import re
from typing import Any

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.values.breakdown import ROWS_READ, Breakdown, breakdowns
from tabwright.values.compare import is_table
from tabwright.values.format import FRACTION, QUANTITY, format_column, format_number
from tabwright.views.answer import leaders_line
from tabwright.views.blocks import ValueLayout, tabular
from tabwright.views.units import GROWTH, units_of
from tabwright.views.wording import Words
from tabwright_common.text import shorten

ITEMS_LISTED, MAX_TEXT, MAX_LABEL = 6, 300, 40
_ASKING = re.compile(
    r"^what(?:'s| is| was| are| were)(?: the| our)? (.+?)\?$|^(.+?)(?:是|有)?多少？?$", re.I
)
_CUT = re.compile(r"nlargest|nsmallest|\.head\(|\.tail\(|iloc\[-?\d*:|\bLIMIT\b", re.I)
_UNNAMED = ("", "value", "0", "y")


def stated(run: Run, solution: Solution, topic: str, words: Words) -> str:
    """Give a sentence without its full stop, or nothing where no short one would be true."""
    if solution.value is None:
        return ""
    form = solution.value.preview(ROWS_READ)
    layout = ValueLayout(words, ITEMS_LISTED, rounded=True, units=units_of(run, solution))
    topic = as_label(topic)
    if table := tabular(form):
        is_whole = len(table["rows"]) < ROWS_READ
        found = next(breakdowns(table), None) if is_whole else None
        said = _of_breakdown(found, solution.code, layout) if found else ""
        if said or solution.is_chart or len(table["rows"]) > 1:
            return _capital(said) if said[:1].isalpha() and not _is_label(said, found) else said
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
    return _capital(asking[1] or asking[2]) if asking else topic


def change_between(before: float, now: float, unit: str, words: Words) -> str:
    """Rates differ by points, and a change from zero or across it has no per cent."""
    if unit in (FRACTION, "%"):
        points = (now - before) * (100 if unit == FRACTION else 1)
        return words("points", n=f"{points:+.1f}")
    sign = "+" * (now > before)
    if before > 0 and now >= 0:
        return sign + format_number(now / before - 1, FRACTION, 1)
    return sign + format_number(now - before, unit or QUANTITY)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _is_label(text: str, table: Breakdown | None) -> bool:
    return bool(table) and any(
        text.startswith(label[0]) for label in (table.labels if table else ())
    )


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


def _of_breakdown(table: Breakdown, code: str, layout: ValueLayout) -> str:
    words = layout.words
    names = [shorten(" ".join(label), MAX_LABEL) for label in table.labels]
    moments = table.moments
    measure = _main_measure(table, is_over_time=bool(moments))
    rows = [(n, cell) for n, cell in enumerate(table.measures[measure]) if cell is not None]
    own_units = {layout.units.get(name) for name in names}
    if len(rows) < 2 or len(set(names)) < len(names) or len(own_units) > 1:
        return ""
    unit, is_period = layout.units.get(measure, ""), measure in table.period_columns
    what = "" if measure in _UNNAMED or is_period else measure.replace("_", " ")
    if moments and not _is_sorted([cell for _, cell in rows], code):
        (earlier, before), (later, now) = sorted(rows, key=lambda row: moments[row[0]])[-2:]
        texts = format_column([before, now], unit=unit or QUANTITY)
        fields = {"period": names[later], "earlier": names[earlier], "now": texts[1]}
        change = change_between(before, now, unit, words)
        return words("moved", what=what, change=change, before=texts[0], **fields)
    cells = [cell for _, cell in rows]
    # Of a few rows cut from one end of a ranking, the other end is not known.
    takes_low = bool(_CUT.search(code)) and cells == sorted(cells, reverse=".tail(" in code)
    ranked = sorted(rows, key=lambda row: row[1], reverse=not takes_low)
    texts = format_column([cell for _, cell in ranked[:2]], unit=unit or QUANTITY)
    level = [names[n] for n, cell in ranked if cell == ranked[0][1]]
    fields = {"what": what, "best": texts[0], "period": measure * is_period}
    end = "lowest" if takes_low else "highest"
    if level[1:]:
        return words(f"tied_{end}", names=words.listed(level, 3), **fields)
    return words(f"is_{end}", name=level[0], second=names[ranked[1][0]], next=texts[1], **fields)


def _is_sorted(cells: list[float], code: str) -> bool:
    """Periods that the code ranked are no series: the last two need not be neighbours."""
    return (
        bool(re.search(r"nlargest|nsmallest|sort_values", code))
        and cells
        in (
            sorted(cells),
            sorted(cells, reverse=True),
        )
        and bool(_CUT.search(code))
    )


def _main_measure(table: Breakdown, is_over_time: bool) -> str:
    """It is the one that the rows are sorted by, or else the latest period, or else the first."""
    for name, cells in table.measures.items() if len(table.labels) > 2 and not is_over_time else ():
        numbers = [cell for cell in cells if cell is not None]
        if len(set(numbers)) > 1 and numbers in (sorted(numbers), sorted(numbers, reverse=True)):
            return name
    levels = [name for name in table.measures if not GROWTH.search(name.lower().replace("_", " "))]
    return next(iter([*table.period_columns[-1:], *levels, *table.measures]))
