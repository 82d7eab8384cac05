from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from tabwright.cli import options
from tabwright.cli.output import print_json
from tabwright_common.text import printable


@click.command("scan")
@click.argument("script", type=options.FILE)
@options.json_flag
@options.setting_options(names=("allow",))
def command(script: Path, as_json: bool, **given: Any) -> int:
    """Check a script or a query without running it: exit 0 if accepted, 1 if rejected."""
    from tabwright.api.previews import scan_script
    from tabwright.config import resolve

    findings = scan_script(options.script_text(script), resolve(given))
    if as_json:
        print_json({"accepted": not findings, "findings": [asdict(f) for f in findings]})
    else:
        click.echo(printable("\n".join(map(str, findings))) or "Accepted.")
    return 1 if findings else 0
