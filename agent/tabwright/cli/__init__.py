"""Each command parses its arguments, calls the API and renders the result."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from tabwright.cli.output import prepare_streams, print_failure, say
from tabwright.errors import TabwrightError
from tabwright.version import VERSION

COMMANDS = (
    "ask",
    "run",
    "scan",
    "describe",
    "clean",
    "chat",
    "plan",
    "notebook",
    "revise",
    "why",
    "batch",
    "report",
    "compare",
    "log",
    "replay",
    "approve",
    "answers",
    "serve",
    "mcp",
    "doctor",
    "image",
)
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        from tabwright.cli.options import with_wildcards

        return with_wildcards(import_module(f"tabwright.cli.commands.{name}").command)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="tabwright")
def tabwright() -> None:
    """Answers about data files that you can defend: computed, checked, replayable and sandboxed.

    \b
    tabwright ask orders.csv "Which region sold most?"
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    try:
        status = tabwright.main(list(arguments), "tabwright", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        command = context.command_path if (context := getattr(error, "ctx", None)) else "tabwright"
        return _report(f"{error.format_message()} See `{command} --help`.", 2, arguments)
    except TabwrightError as error:
        return _report(str(error), error.exit_status, arguments, error.run_id)
    except (click.Abort, KeyboardInterrupt):
        return _report("Interrupted.", INTERRUPTED, arguments)
    return status if isinstance(status, int) else 0


def _report(message: str, status: int, arguments: Sequence[str], run_id: str | None = None) -> int:
    from tabwright_datasets.addresses import redacted

    message = " ".join(message.split("\n"))
    # A message may quote an argument, such as an address that was given in the wrong place.
    if any(redacted(argument) != argument for argument in arguments):
        message = redacted(message)
    with suppress(OSError):
        say(message if status == INTERRUPTED else f"Error: {message}")
        if "--json" in arguments:
            print_failure(message, run_id)
    return status


def _report_fault(error: Exception) -> int:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _report(f"The output is incomplete: {error.strerror}. Free some room.", 3, ())
    fault = f"tabwright itself failed ({type(error).__name__}: {error!s:.300})."
    return _report(f"{fault} TABWRIGHT_DEBUG=1 shows where, for a report.", 1, sys.argv)


def main() -> None:
    # Start-up is mostly imports, which make many objects and little garbage.
    gc.set_threshold(200_000, 20, 20)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    prepare_streams()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        status = 1
    except Exception as error:
        if os.environ.get("TABWRIGHT_DEBUG"):
            raise
        status = _report_fault(error)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if lease := sys.modules.get("tabwright.core.lease"):
        lease.close_sandboxes()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Everything is saved and closed. Taking pandas and an SDK apart would cost a third of a second.
    os._exit(status)
