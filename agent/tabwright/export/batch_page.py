"""This module writes a batch's report as one HTML file that loads nothing and runs no script."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from tabwright.export import batch_words as figures
from tabwright.export.batch_answers import (
    Pictures,
    briefs,
    by_question,
    file_grid,
    layout_for,
    mark_of,
)
from tabwright.export.batch_words import Form, Lines
from tabwright.values.compare import is_number
from tabwright.views.blocks import Grid, Text, ValueLayout, tabular
from tabwright.views.html import template

ROWS_SHOWN, COLUMNS_SHOWN, GROUPS_SHOWN, MISSES_LINKED = 25, 20, 100, 100
MOST_IN_FULL, FULL_CHARACTERS = 500, 3_000_000


def save_page(path: Path, summary: Form, lines: Lines, mark: str) -> None:
    words, name = figures.words_for(lines()), Path(summary["results_file"]).name
    found = briefs(lines(), words)
    layout = ValueLayout(words, ROWS_SHOWN, COLUMNS_SHOWN, rounded=True, whole=name)
    full = _in_full(lines, len(found), layout)
    misses = [one for one in found if one.is_miss]
    page = template("export/batch_page.html.j2").generate(
        words=words,
        figures=figures,
        mark=mark,
        summary=summary,
        name=name,
        groups_shown=GROUPS_SHOWN,
        grid=file_grid(found, words),
        misses=misses[:MISSES_LINKED],
        has_more_misses=len(misses) > MISSES_LINKED,
        full=full,
        questions=by_question(one for one in found if one.answer.place in full),
        rest=[one for one in found if one.answer.place not in full],
        unlisted=summary["results"] - len(found),
    )
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(page)


def _in_full(lines: Lines, count: int, layout: ValueLayout) -> dict[int, Markup]:
    """Render as many of the first `count` results as there is room for, the misses first."""
    result, pictures = template("export/batch_result.html.j2"), Pictures()
    full: dict[int, Markup] = {}
    room = FULL_CHARACTERS
    for misses in (True, False):
        for place, line in zip(range(count), lines(), strict=False):
            if room < 0 or len(full) == MOST_IN_FULL:
                return full
            if figures.is_miss(line) == misses:
                charts, own = pictures.of(line), layout_for(line, layout)
                # Rounded, a near miss would look like the value that was expected.
                own = replace(own, rounded=False, units={}) if misses else own
                html = result.render(
                    line=line,
                    words=layout.words,
                    figures=figures,
                    mark=mark_of(line),
                    charts=charts,
                    value=_blocks(line.get("value"), own),
                    expected=_blocks(line["expected"], own)
                    if misses and "expected" in line
                    else (),
                )
                full[place] = Markup(html)
                room -= len(html) - sum(len(chart.png) * 4 // 3 for chart in charts)
    return full


def _blocks(form: Any, layout: ValueLayout) -> list[Text | Grid]:
    if is_number(form) and not layout.rounded:
        return [Text(str(form), "value")]
    items = table["rows"] if (table := tabular(form)) else form
    return layout.of_form(form, len(items) if isinstance(items, list | dict) else None)
