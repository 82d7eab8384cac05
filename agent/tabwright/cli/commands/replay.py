from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json

if TYPE_CHECKING:
    from tabwright import Replay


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
    **given: Any,
) -> int:
    """Rerun a logged answer with no model, on the same files or on others.

    Other files take the place of the original ones by position.
    """
    import tabwright
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import prepare_out, save_out

    svg = prepare_out(out, force)
    with Reporter() as reporter:
        replay = tabwright.replay(run_id, files or None, listener=reporter, svg=svg, **given)
    saved, status = save_out(replay, out, force)
    if as_json:
        print_json(replay.to_json())
    else:
        _show(replay, saved)
    return status


def _show(replay: "Replay", saved: list[Path]) -> None:
    from tabwright.api.answer import record_of
    from tabwright.cli.answers import show_answer, view_of
    from tabwright.views.answer import Part
    from tabwright.views.blocks import Text

    original, data = (
        record_of(replay.original),
        "the same data" if replay.same_data else "other data",
    )
    then = Part("replay", "", [Text(f"The same value as before, from {data}.")])
    if not replay.same and original.solution.value:
        title = f"Changed. On {original.started[:10]}, from {data}, it was"
        then = Part("replay", title, [original.solution.value])
    value, *rest = (part for part in view_of(replay) if not part.detail)
    show_answer(replay, [value, then, *rest], saved)
