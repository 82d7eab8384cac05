from pathlib import Path
from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json, say
from tabwright_common.text import printable


@click.command("plan")
@click.argument("arguments", nargs=-1, metavar="FILE... GOAL", type=options.DATA)
@click.option("-o", "--output", type=options.FILE, metavar="PLAN", help="Save the plan as JSON.")
@options.json_flag
@options.force_flag
@options.yes_flag
@options.setting_options("model", "sandbox", "reading", names=("planner_model", "stepwise"))
def command(
    arguments: tuple[str, ...],
    output: Path | None,
    as_json: bool,
    force: bool,
    yes: bool,
    **given: Any,
) -> int:
    """Write a plan and stop. `ask` and `notebook` run it with --plan-file."""
    from tabwright.api.plans import save_plan, write_plan
    from tabwright.cli.dialogue import plan_text, user_at
    from tabwright.cli.progress import Reporter
    from tabwright.export.files import check_target
    from tabwright.views.wording import Words

    files, goal = options.files_and_text(arguments, "goal")
    if output:
        check_target(output, force=force)
    with Reporter(words=Words.like(goal)) as reporter:
        user = user_at(reporter, yes=yes, as_json=as_json)
        answer, plan = write_plan(files, goal, listener=reporter, user=user, **given)
    if plan and output:
        save_plan(plan, output, force=force)
    if as_json:
        print_json(answer.to_json() | (plan.to_json() if plan else {}))
    elif plan:
        click.echo(printable(plan_text(plan) + (f"\nSaved {output}" if output else "")))
    else:
        say(answer.reason)
    return 0 if plan else 1
