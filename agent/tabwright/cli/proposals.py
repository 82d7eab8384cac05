"""This module shows proposed fixes in the terminal, and the choice among them."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from tabwright.api.cleaning import Proposal
from tabwright.cli.dialogue import read_line
from tabwright.cli.profiles import table_title
from tabwright.cli.screen import console, counted, listing, plain

ROWS_NAMED = 8
CHOICES = {
    **dict.fromkeys(("y", "yes", "是", "好"), "yes"),
    **dict.fromkeys(("", "n", "no", "否", "不"), "no"),
    **dict.fromkeys(("a", "all"), "all"),
    **dict.fromkeys(("q", "quit"), "quit"),
}


def show_all(proposals: Sequence[Proposal]) -> None:
    screen = console()
    for place in range(len(proposals)):
        _show(screen, proposals, place)


def choose(proposals: Sequence[Proposal]) -> list[Proposal]:
    # On standard error, so that the user sees what they accept even when output is redirected.
    screen, chosen, choice = console(stderr=True), [], None
    for place, proposal in enumerate(proposals):
        _show(screen, proposals, place)
        if choice != "all":
            choice = _ask(f"Accept {proposal.number} of {len(proposals)}?")
        if choice == "quit":
            break
        if choice != "no":
            chosen.append(proposal)
    return chosen


def show_outcome(
    proposals: Sequence[Proposal], chosen: Sequence[Proposal], paths: Sequence[Path], *, asked: bool
) -> None:
    if not proposals:
        text = "Nothing to fix: no duplicate rows, other spellings, sentinels or stray spaces."
    elif chosen:
        numbers = ", ".join(str(proposal.number) for proposal in chosen)
        text = (
            f"\nSaved {'fix' if len(chosen) == 1 else 'fixes'} {numbers} in "
            f"{', '.join(map(str, paths))}\n"
            "The data file is unchanged. Every later question applies the fixes."
        )
    else:
        advice = "" if asked else " Accept all with --yes, or some with --accept NUMBERS."
        text = f"\nNothing was changed.{advice}"
    console().print(plain(text), soft_wrap=True)


def _ask(question: str) -> str:
    while (said := read_line(f"{question} y(es), N(o), a(ll the rest), q(uit): ")) is not None:
        if choice := CHOICES.get(said.lower()):
            return choice
    return "quit"


def _show(screen: Console, proposals: Sequence[Proposal], place: int) -> None:
    proposal = proposals[place]
    if place == 0 or proposals[place - 1].table is not proposal.table:
        screen.print(plain("\n" if place else "") + table_title(proposal.table))
    fix = proposal.fix
    numbers = ", ".join(map(str, fix.row_numbers[:ROWS_NAMED]))
    rows = f"{counted(fix.rows, 'row')}: {numbers}{', …' if fix.rows > ROWS_NAMED else ''}"
    rows = rows if numbers else counted(fix.rows, "row")
    examples = [example for example in fix.examples if example not in fix.description]
    text = plain("\n").join([plain(fix.description, "bold"), *map(plain, examples)])
    screen.print()
    screen.print(listing([(f"{proposal.number}.", text.append(f"\n{rows}", "dim"))]))
