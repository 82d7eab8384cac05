"""Checks of what the user typed, made before any file is read or any model is called."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from tabwright.types.errors import InputError
from tabwright.types.plan import InvalidPlanError, Plan

MAX_QUESTION = 8_000
MAX_FILE_BYTES = 1 << 20


def checked_question(question: object) -> str:
    if not isinstance(question, str) or not question.strip():
        raise InputError('The question is empty. Ask one, such as "Which region sold most?".')
    if len(question) > MAX_QUESTION:
        raise InputError(f"The question is longer than {MAX_QUESTION:,} characters. Shorten it.")
    # Bytes that are not UTF-8 reach Python as lone surrogates, which no request can carry.
    return question.strip().encode(errors="replace").decode()


def read_text(path: Path, what: str) -> str:
    """A script or a plan, as editors on any system save them."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"The {what} {path} cannot be read: {error.strerror}.") from error
    return decode_text(content, f"{what} {path}")


def decode_text(content: bytes, what: str) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"The {what} is larger than 1 MB. Is it the right file?")
    wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    for encoding in ["utf-16"] if wide else ["utf-8-sig", "gb18030"]:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if not text.strip():
            raise InputError(f"The {what} is empty.")
        return text.replace("\r\n", "\n")
    raise InputError(f"The {what} is not text that can be read. Save it as UTF-8.")


def read_plan(plan: str | PathLike[str] | Mapping[str, object]) -> Plan:
    """From a file, or from its JSON."""
    try:
        if isinstance(plan, Mapping):
            return Plan.from_json(dict(plan))
        return Plan.from_json(json.loads(read_text(Path(plan), "plan")))
    except (InvalidPlanError, json.JSONDecodeError, RecursionError) as error:
        name = "" if isinstance(plan, Mapping) else f" {plan}"
        raise InputError(f"The plan{name} is not valid: {error}.") from error
