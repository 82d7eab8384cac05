"""The common ending of the commands that give an answer."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabwright.cli.output import print_json, say
from tabwright.types.errors import InputError

if TYPE_CHECKING:
    from tabwright.types.run import Run


def prepare_out(out: Path | None, force: bool) -> bool:
    """Refuse a bad `--out` before any work. True when charts must be drawn as SVG too."""
    if out is None:
        return False
    from tabwright.api.saving import check_out

    check_out(out, force=force)
    return out.suffix.lower() == ".svg"


def save_out(run: "Run", out: Path | None, force: bool) -> tuple[list[Path], int]:
    """The files saved, and the exit status. The answer is shown even when it cannot be saved."""
    if out is None or not run.solution.answered:
        return [], 0 if run.solution.answered else 1
    from tabwright.api.saving import save_answer

    try:
        return save_answer(run, out, force=force), 0
    except InputError as error:
        say(f"Error: {error}")
        return [], error.exit_status


def finish(run: "Run", as_json: bool, out: Path | None, force: bool, *, code: bool = True) -> int:
    saved, status = save_out(run, out, force)
    if as_json:
        print_json(run.to_json() | ({"saved": list(map(str, saved))} if saved else {}))
    else:
        from tabwright.cli.answers import show_answer

        show_answer(run, saved, code=code)
    return status
