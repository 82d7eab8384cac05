"""This module shows approved answers in the terminal."""

from collections.abc import Sequence
from pathlib import Path

import click

from tabwright.api.answer import Answer, record_of
from tabwright.api.approved import Approved, parameters_in
from tabwright.cli.dialogue import at_terminal
from tabwright.cli.output import say
from tabwright.cli.screen import console, plain
from tabwright.views.blocks import ValueLayout
from tabwright.views.options import as_flags
from tabwright.views.units import units_of
from tabwright.views.wording import Words
from tabwright_common.text import printable, shorten

ROWS_SHOWN, LONGEST_VALUE = 12, 300


def warn_first(warnings: list[str], asks: bool, words: Words) -> bool:
    for text in warnings:
        say(words("labelled", label=words("warning_label"), text=text))
    return not (asks and at_terminal()) or click.confirm(words("dialogue.despite"), err=True)


def saved_text(path: Path, words: Words) -> str:
    said = words("dialogue.approved", names=list(parameters_in(path)))
    return printable(f"{words('saved_to', path=path)}\n{said}")


def show_approved(found: Sequence[Approved], tested: bool) -> None:
    screen, words = console(), Words.like(" ".join(one.question for one in found))
    for one in found:
        verdict = (
            "broken" if one.problem else "" if not tested else "holds" if one.holds else "doubtful"
        )
        screen.print(
            plain(one.name, "bold")
            + plain(
                verdict and f"  {words(f'approved.{verdict}')}", "green" if one.holds else "red"
            )
        )
        values = ", ".join(f"{name} = {value}" for name, value in one.parameters.items())
        lines = [(one.problem or one.question, "")]
        if one.answer:
            before = words("approved.last", value=_value(one.last)) if one.last else ""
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
        screen.print(plain("\n" + words("approved.held", held=held, n=len(found))))


def _value(answer: Answer) -> str:
    run = record_of(answer)
    if run.solution.value is None:
        return as_flags(Words.like(answer.question).translated(answer.reason))
    layout = ValueLayout(Words.like(answer.question), ROWS_SHOWN, units=units_of(run))
    return shorten(layout.text(run.solution.value.preview(ROWS_SHOWN)), LONGEST_VALUE)
