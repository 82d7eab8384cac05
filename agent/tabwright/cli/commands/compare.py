from pathlib import Path

import click

from tabwright.cli import options
from tabwright.cli.output import print_json


@click.command("compare")
@click.argument("before", type=options.FILE)
@click.argument("after", type=options.FILE)
@options.json_flag
def command(before: Path, after: Path, as_json: bool) -> int:
    """Show what was fixed and what broke between two batches."""
    from tabwright.api.batch import compare_results, words_of_results
    from tabwright.cli.batch_summary import show_comparison

    comparison = compare_results(before, after)
    if as_json:
        print_json(comparison)
    else:
        show_comparison(comparison, before, after, words_of_results(after))
    return 0
