"""This package follows the units of the data through an answer's code to its value.

It reads the code and runs none. Where it loses track a number gets no unit, rather than a guess.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.values.compare import is_number, is_table
from tabwright.values.format import CODE, FRACTION, QUANTITY
from tabwright.views.units.code import Tracer
from tabwright.views.units.rules import CHANGE, COUNT, HUNDREDFOLD, LOST, RATIO, TEST, TYPED
from tabwright_common.roles import name_suggests
from tabwright_sandbox.protocol.execution import Leader

Units = Mapping[str, str]
"""These are units by the label of a column, row or entry. That of a bare number is under ""."""

ROWS_SEEN, LONGEST_UNIT = 200, 6
GROWTH = re.compile(r"\b(grow(th|n)?|grew|change|yoy|mom|qoq)\b|同比|环比|增[长幅速]|[涨降]幅|变化")
_SHARE = re.compile(r"\b(share|margin|rate|pct|percent(age)?|proportion)\b|%|占比|比[例重]|率")


def units_of(run: Run, solution: Solution | None = None) -> Units:
    """Give the units in the value of a run, or of one of its steps."""
    solution = solution or run.solution
    if solution.value is None:
        return {}
    tracer, about = Tracer(_stated(run)), run.question
    for code in run.earlier_cells or ():
        tracer.follow(code)
    for done in (done for done in run.solution.steps if done.solution.answered):
        if done.solution is solution or (solution.steps and done is solution.steps[-1]):
            solution, about = done.solution, done.step.goal
            break
        tracer.variables[done.step.variable] = tracer.follow(done.solution.code)
    whole = LOST if (found := tracer.follow(solution.code)) and solution.is_chart else found
    form = solution.value.preview(ROWS_SEEN) if solution.value else None
    tree = solution.value.tree if solution.value and solution.value.type == "table" else None
    keys = form["columns"][: len(tree["index"]) * tree["show_index"]] if form and tree else ()
    units = {}
    for label, numbers in _labelled(form, tracer.named):
        is_winner = not label and len(numbers) == 1 and solution.receipt.leaders
        unit = CODE if label in keys or is_winner else tracer.unit_of(label, whole)
        units[label] = _shown(unit, label, about, numbers, is_named=label in tracer.named)
    return {label: unit for label, unit in units.items() if unit}


def ranking_unit(run: Run, solution: Solution, leaders: Sequence[Leader]) -> str:
    """Give the unit of the scores by which the value won."""
    tracer = Tracer(_stated(run))
    for code in (*(run.earlier_cells or ()), solution.code):
        tracer.follow(code)
    scores = [leader.score for leader in leaders]
    unit = _shown(tracer.ranked, leaders[0].measure, run.question, scores, is_named=False)
    return QUANTITY if unit in ("", CODE) else unit


def as_unit(stated: str) -> str:
    """Only a short unit is written beside each number. An answer lists the others once."""
    if stated.startswith("fraction"):
        return FRACTION
    return stated if 0 < len(stated) <= LONGEST_UNIT else QUANTITY


def _stated(run: Run) -> dict[str, str]:
    stated = {name: _by_name(name) for table in run.inputs.tables for name in table.columns}
    for given in run.solution.units:
        stated |= dict.fromkeys(given.columns, as_unit(given.unit))
    return stated


def _by_name(label: str) -> str:
    if any(name_suggests(role, label) for role in ("identifier", "year", "calendar")):
        return CODE
    if re.search(r"\b(pct|percent(age)?)\b|%", _words(label)):
        return LOST
    return COUNT if name_suggests("count", label) else ""


def _words(label: str) -> str:
    return label.replace("_", " ").lower()


def _labelled(
    form: Any, named: Container[str], label: str = ""
) -> Iterator[tuple[str, list[float]]]:
    """Give each label in a value with its numbers: a table's by column, and by `named` rows."""
    if is_table(form):
        for row in form["rows"]:
            if row and isinstance(row[0], str) and row[0] in named:
                yield row[0], list(filter(is_number, row))
        for name, *cells in zip(form["columns"], *form["rows"], strict=True):
            yield name, list(filter(is_number, cells))
    elif isinstance(form, dict):
        for key, item in form.items():
            yield from _labelled(item, named, key)
    elif isinstance(form, list) and any(isinstance(item, dict) for item in form):
        for item in form:
            yield from _labelled(item, named, label)
    else:
        yield label, list(filter(is_number, form if isinstance(form, list) else [form]))


def _shown(unit: str, label: str, about: str, numbers: list[float], is_named: bool) -> str:
    if unit in (RATIO, CHANGE):
        said = _words(label if is_named else f"{label} {about}")
        is_growth = GROWTH.search(said)
        limit = (
            100 if is_growth and unit == CHANGE else 1 if is_growth or _SHARE.search(said) else -1
        )
        return FRACTION if all(abs(number) <= limit for number in numbers) else QUANTITY
    if unit in ("", LOST, TEST, TYPED) or unit.startswith(HUNDREDFOLD):
        return CODE if _by_name(label) == CODE else ""
    return QUANTITY if unit == COUNT else unit
