from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json


@click.command("ask")
@click.argument("arguments", nargs=-1, metavar="FILE... QUESTION", type=options.DATA)
@options.json_flag
@options.out_option
@options.force_flag
@click.option("--dry-run", is_flag=True, help="Show what would be sent to the model, and stop.")
@options.plan_file_option
@options.yes_flag
@options.setting_options("model", "method", "sandbox", "reading")
def command(
    arguments: tuple[str, ...],
    as_json: bool,
    out: Path | None,
    force: bool,
    dry_run: bool,
    plan_file: Path | None,
    yes: bool,
    **given: Any,
) -> int:
    """Answer one question about files.

    With --plan-file the question may be left out: the plan's goal stands in for it.
    """
    from tabwright.api.head_start import early_sandbox, read_ahead
    from tabwright.api.inputs import checked_question, read_plan
    from tabwright.cli.dialogue import user_at
    from tabwright.cli.progress import Reporter
    from tabwright.cli.results import finish, prepare_out
    from tabwright.config import resolve
    from tabwright.views.wording import Words

    plan = read_plan(plan_file) if plan_file else None
    files, question = options.files_and_text(arguments, "question", plan.goal if plan else None)
    question, settings = checked_question(question), resolve(given)
    if dry_run:
        return _dry_run(files, question, given, as_json)
    svg = prepare_out(out, force)
    # A saved plan may need no model.
    finish_reading = read_ahead(() if plan else files, settings, for_model=True)
    with Reporter(words=Words.like(question)) as reporter, early_sandbox(settings, reporter, files):
        from tabwright import ask

        finish_reading()
        user = user_at(reporter, yes=yes, as_json=as_json)
        answer = ask(
            files, question, plan_file=plan, listener=reporter, user=user, svg=svg, **given
        )
    return finish(answer, as_json, out, force)


def _dry_run(files: list[str], question: str, given: dict[str, Any], as_json: bool) -> int:
    from tabwright.api.previews import first_request
    from tabwright.cli.progress import Reporter
    from tabwright.cli.requests import show_request
    from tabwright.config import resolve

    with Reporter() as reporter:
        model, prompt = first_request(files, question, resolve(given), reporter)
    request = {"model": model, **asdict(prompt)}
    del request["lasting"]  # It repeats the start of the first message.
    if as_json:
        print_json(request)
    else:
        show_request(f"Would be sent to {model}", request)
    return 0
