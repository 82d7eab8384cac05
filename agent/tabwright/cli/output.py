"""Plain output: JSON on standard output, remarks on standard error."""

import json
import re
import sys

from tabwright_sandbox.text import printable

# `json` escapes only the first 32 controls, and a terminal obeys these too.
UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def json_line(form: object) -> str:
    text = json.dumps(form, ensure_ascii=False, allow_nan=False)
    return UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match.group()):04x}", text) + "\n"


def print_json(form: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_line(form).encode())


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
