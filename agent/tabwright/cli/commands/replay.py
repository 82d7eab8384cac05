from pathlib import Path
from typing import TYPE_CHECKING

import click

from tabwright.cli import options
from tabwright.cli.output import print_json

if TYPE_CHECKING:
    from tabwright.api.history import Replay


@click.command("replay")
@click.argument("run_id", metavar="ID")
@click.argument("files", nargs=-1, metavar="[FILE...]", type=options.DATA)
@options.json_flag
@options.out_option
@options.force_flag
@options.setting_options("sandbox", "reading")
def command(
    run_id: str,
    files: tuple[str, ...],
    as_json: bool,
    out: Path | None,
    force: bool,
    **given: object,
) -> int:
    """Rerun a logged answer with no model, on the same files or on others.

    Other files take the place of the original ones by position.
    """
    from tabwright.api.history import find_run, replay_run
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import prepare_out, save_out

    svg, original = prepare_out(out, force), find_run(run_id)
    with Reporter() as reporter:
        replay = replay_run(original, given, reporter, files or None, svg)
    saved, status = save_out(replay.run, out, force)
    if as_json:
        print_json(replay.to_json())
    else:
        _show(replay, saved)
    return status


def _show(replay: "Replay", saved: list[Path]) -> None:
    from tabwright.cli.answers import show_evidence, show_value
    from tabwright.cli.screen import console, plain, section, value_view

    screen, data = console(), "the same data" if replay.same_data else "other data"
    show_value(screen, replay.run)
    if replay.same:
        screen.print(plain(f"\nThe same value as before, from {data}.", "green"))
    else:
        title = f"Changed. On {replay.original.started[:10]}, from {data}, it was"
        section(screen, title, value_view(replay.original.solution.value), "yellow")
    show_evidence(screen, replay.run, saved)
