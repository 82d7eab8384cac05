"""This module shows approved answers in the terminal."""

from collections.abc import Sequence
from pathlib import Path

import click

from tabwright.api.answer import Answer, record_of
from tabwright.api.approved import Approved, parameters_in
from tabwright.cli.dialogue import at_terminal
from tabwright.cli.output import say
from tabwright.cli.screen import console, counted, plain
from tabwright.views.blocks import ValueLayout
from tabwright.views.options import as_flags
from tabwright.views.units import units_of
from tabwright.views.wording import Words
from tabwright_common.text import printable, shorten

ROWS_SHOWN, LONGEST_VALUE = 12, 300


def warn_first(warnings: list[str], asks: bool) -> bool:
    for text in warnings:
        say(f"Warning: {text}")
    question = "Approve it with these warnings?"
    return not (asks and at_terminal()) or click.confirm(question, err=True)


def saved_text(path: Path) -> str:
    named = ", ".join(parameters_in(path))
    more = f", also for other values of {named}" if named else ""
    return printable(f"Saved {path}\nIts question now needs no model{more}.")


def show_approved(found: Sequence[Approved], tested: bool) -> None:
    screen = console()
    for one in found:
        verdict = (
            "broken" if one.problem else "" if not tested else "holds" if one.holds else "doubtful"
        )
        screen.print(
            plain(one.name, "bold")
            + plain(f"  {verdict}".rstrip(), "green" if one.holds else "red")
        )
        values = ", ".join(f"{name} = {value}" for name, value in one.parameters.items())
        lines = [(one.problem or one.question, "")]
        if one.answer:
            before = f" (last: {_value(one.last)})" if one.last else ""
            lines.append((_value(one.answer) + before, "bold"))
            lines += [
                (f"! {as_flags(warning.message)}", "yellow") for warning in one.answer.warnings
            ]
        elif not one.problem:
            lines.append((" · ".join(filter(None, [values, one.approved[:10]])), "dim"))
        for text, style in lines:
            screen.print(plain(f"  {text}", style))
    if not found:
        say("There are no approved answers about this data. `tabwright approve last` saves one.")
    elif tested:
        held = sum(one.holds for one in found)
        screen.print(plain(f"\n{held:,} of {counted(len(found), 'approved answer')} held."))


def _value(answer: Answer) -> str:
    run = record_of(answer)
    if run.solution.value is None:
        return as_flags(answer.reason)
    layout = ValueLayout(Words.like(answer.question), ROWS_SHOWN, units=units_of(run))
    return shorten(layout.text(run.solution.value.preview(ROWS_SHOWN)), LONGEST_VALUE)
