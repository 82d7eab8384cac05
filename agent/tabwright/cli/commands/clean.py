import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json
from tabwright.errors import InputError

if TYPE_CHECKING:
    from tabwright.api.cleaning import Proposal


@click.command("clean")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=options.DATA)
@click.option("--yes", "-y", is_flag=True, help="Accept every fix.")
@click.option("--accept", "wanted", multiple=True, metavar="1,3", help="Accept these fixes.")
@click.option("--out", type=options.FILE, help="Save the cleaned table as .csv, .xlsx or .parquet.")
@options.force_flag
@options.json_flag
@options.setting_options("reading", names=("memory",))
def command(
    files: tuple[str, ...],
    yes: bool,
    wanted: tuple[str, ...],
    out: Path | None,
    force: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Propose fixes, and save the accepted ones.

    They go into the dictionary beside the data and apply to every later question. The file itself
    is never changed. With no terminal and no flag, nothing is accepted.
    """
    from tabwright import describe
    from tabwright.api.cleaning import accept, check_cleaned_target, propose, save_cleaned
    from tabwright.cli import proposals as view
    from tabwright.cli.dialogue import at_terminal
    from tabwright.cli.progress import Reporter
    from tabwright.cli.screen import console, plain

    if yes and wanted:
        raise InputError("--yes accepts every fix and --accept only some. Give one of them.")
    with Reporter() as reporter:
        dataset = describe(files, listener=reporter, **given)
        if out:
            check_cleaned_target(dataset, out, force=force)
        proposals = propose(dataset)
    chosen = proposals if yes else _numbered(proposals, ",".join(wanted)) if wanted else []
    asks = at_terminal() and not (yes or wanted or as_json)
    if asks:
        chosen = view.choose(proposals)
    elif not as_json:
        view.show_all(proposals)
    paths = accept(chosen)
    if out:
        with Reporter() as reporter:
            cleaned = describe(files, listener=reporter, **given) if chosen else dataset
            save_cleaned(cleaned, out, force=force)
    if as_json:
        numbers = {proposal.number for proposal in chosen}
        fixes = [p.to_json() | {"accepted": p.number in numbers} for p in proposals]
        print_json({"fixes": fixes, "dictionaries": list(map(str, paths)), "out": out and str(out)})
    else:
        view.show_outcome(proposals, chosen, paths, asked=asks)
        if out:
            console().print(plain(f"Saved the table as {out}"), soft_wrap=True)
    return 0


def _numbered(proposals: Sequence["Proposal"], text: str) -> list["Proposal"]:
    if not proposals:
        raise InputError("There is no fix to accept: nothing was found to mend.")
    numbers: set[int] = set()
    for part in re.split(r"[,，\s]+", text.strip(", ")):
        span = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= len(proposals):
            raise InputError(
                f"--accept takes numbers from 1 to {len(proposals)}, not {part!r}. "
                "Run `tabwright clean` without it to see the fixes."
            )
        numbers.update(range(first, last + 1))
    return [proposal for proposal in proposals if proposal.number in numbers]
