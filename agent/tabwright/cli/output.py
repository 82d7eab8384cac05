"""JSON goes to standard output, and remarks go to standard error."""

import io
import json
import os
import re
import stat
import sys
from contextlib import suppress

from tabwright.errors import TabwrightError
from tabwright.views.options import as_flags, respelt
from tabwright_common.text import printable

# `json` escapes only the first 32 controls, and a terminal obeys these too.
UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def prepare_streams() -> None:
    """No text may fail to print, and redirected text must stay readable in any language."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if _needs_utf8(stream) else stream.encoding
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _needs_utf8(stream: io.TextIOWrapper) -> bool:
    """Redirected output has the system's code page on Windows, and most of those lack Chinese.

    A pipe keeps a code page that has it, since PowerShell and `findstr` read the pipe in that one.
    """
    if stream.isatty() or os.environ.get("PYTHONIOENCODING"):
        return False
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            return True
    return not "中".encode(stream.encoding, errors="ignore")


def json_line(form: object) -> str:
    text = json.dumps(respelt(form), ensure_ascii=False, allow_nan=False)
    return UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match.group()):04x}", text) + "\n"


def print_json(form: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_line(form).encode())


def say(text: str) -> None:
    print(printable(as_flags(text)), file=sys.stderr, flush=True)


def print_failure(message: str, run_id: str | None, **about: object) -> None:
    """Print an error as JSON, with what the log holds of the run that it ended."""
    form = {**about, "status": "failed", "reason": message}
    if run_id:
        from tabwright.api.log import find_answer

        with suppress(TabwrightError):
            form = find_answer(run_id).to_json()
    print_json({**form, "error": message})
