"""The commands that give an answer or a notebook end with these functions."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tabwright.cli.output import print_json, say
from tabwright.errors import InputError
from tabwright.views.wording import Words
from tabwright_common.text import printable

if TYPE_CHECKING:
    from tabwright import Answer, Notebook


def prepare_out(out: Path | None, force: bool) -> bool:
    """Refuse a bad `--out` before any work, and tell whether charts must be drawn as SVG too."""
    if out is None:
        return False
    from tabwright.export.answers import check_out

    check_out(out, force=force)
    return out.suffix.lower() == ".svg"


def save_out(answer: "Answer", out: Path | None, force: bool) -> tuple[list[Path], int]:
    """Give the files saved and the exit status. An answer is shown even if it cannot be saved."""
    if out is None or answer.status != "answered":
        return [], int(answer.status != "answered")
    try:
        return answer.save(out, force=force), 0
    except InputError as error:
        say(f"Error: {error}")
        return [], error.exit_status


def finish(answer: "Answer", as_json: bool, out: Path | None, force: bool) -> int:
    saved, status = save_out(answer, out, force)
    if as_json:
        print_json(answer.to_json() | ({"saved": list(map(str, saved))} if saved else {}))
    else:
        from tabwright.cli.answers import show_answer

        show_answer(answer, saved=saved)
    return status


def show_written(written: "Notebook", as_json: bool) -> int:
    from tabwright import Answer

    run = written.run
    if as_json:
        print_json(Answer(run).to_json() | written.to_json())
    elif written.path is None:
        say(f"{run.solution.reason} No notebook was written.")
    else:
        for finding in written.findings:
            click.echo(printable(f"- {finding}"))
        words = Words.like(" ".join([run.question, *written.findings]))
        for step in written.not_done:
            say(words.sentences(words("not_done"), step))
        for difference in written.differences:
            say(words("labelled", label=words("warning_label"), text=difference))
        saved = ", ".join(
            map(str, filter(None, (written.path, *written.data_files, written.charts_folder)))
        )
        said = words("saved_report", paths=saved, sandbox=run.sandbox, matched=written.matched)
        click.echo(printable(f"\n{said}"))
    return 0 if written.runs and run.solution.answered else 1
