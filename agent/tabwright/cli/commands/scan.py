import sys
from dataclasses import asdict
from pathlib import Path

import click

from tabwright.cli import options
from tabwright.cli.output import print_json
from tabwright_sandbox.text import printable


def read_script(path: Path) -> str:
    from tabwright.api.questions import MAX_FILE_BYTES, decode_text, read_text

    if str(path) == "-":
        return decode_text(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "script on standard input")
    return read_text(path, "script")


@click.command("scan")
@click.argument("script", type=options.FILE)
@options.json_flag
@options.setting_options(names=("allow",))
def command(script: Path, as_json: bool, **given: object) -> int:
    """Check a script without running it: exit 0 if accepted, 1 if rejected."""
    from tabwright.api.previews import scan_script
    from tabwright.api.settings import resolve

    findings = scan_script(read_script(script), resolve(given))
    if as_json:
        print_json({"accepted": not findings, "findings": [asdict(f) for f in findings]})
    else:
        click.echo(printable("\n".join(map(str, findings))) or "Accepted.")
    return 1 if findings else 0
